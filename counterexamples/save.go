package counterexamples

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/atomicfile"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Save writes the trace into dir, which it makes if need be, under a name such as
// voting-n3-deadlock.json. It replaces nothing but a trace of the same protocol,
// settings and property.
func (t *Trace) Save(dir string) (path string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	name := filepath.Join(dir, t.fileName())
	path = name + ".json"
	for n := 2; ; n++ {
		if free, err := t.mayReplace(path); err != nil {
			return "", err
		} else if free {
			break
		}
		path = fmt.Sprintf("%s-%d.json", name, n)
	}
	var data bytes.Buffer
	if err := t.WriteJSON(&data); err != nil {
		return "", err
	}
	if err := atomicfile.Write(path, data.Bytes()); err != nil {
		return "", err
	}
	return path, nil
}

func (t *Trace) mayReplace(path string) (bool, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	old, err := Load(path)
	return err == nil && bytes.Equal(old.identity(), t.identity()), nil
}

// identity is equal for two traces if the same command makes both.
func (t *Trace) identity() []byte {
	same := Trace{
		Protocol: t.Protocol, Package: t.Package, Options: t.Options, Settings: t.Settings,
		Bounds: t.Bounds, IgnoresBounds: t.IgnoresBounds, Property: t.Property,
		Find: t.Find, Then: t.Then, Whenever: t.Whenever, Eventually: t.Eventually,
	}
	if t.ByHand {
		same.Cycle = t.Cycle
		for _, step := range t.Steps {
			same.Steps = append(same.Steps, Step{Text: step.Text, At: step.At})
		}
	}
	identity, _ := json.Marshal(same) // it holds nothing that JSON cannot
	return identity
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// fileName differs between configurations, so that runs side by side do not
// compete for a name. What it cannot spell out, it stands for by a hash.
func (t *Trace) fileName() string {
	const longest = 100
	words := append(append([]string{t.Protocol}, t.settingWords()...), cmp.Or(t.Property, "run"))
	spelled := strings.Join(words, "-")
	name := unsafeInName.ReplaceAllString(strings.ToLower(spelled), "-")
	name = strings.Trim(name[:min(len(name), longest)], "-")
	if name != spelled || t.Find != "" || t.Whenever != "" || t.ByHand || len(t.Bounds) > 0 || t.IgnoresBounds {
		name += fmt.Sprintf("-%.4x", sha256.Sum256(t.identity()))
	}
	return name
}

func (t *Trace) settingWords() []string {
	s, f := t.Settings, t.Settings.Faults
	words := []string{fmt.Sprint("n", s.Nodes)}
	add := func(unusual bool, word ...any) {
		if unusual {
			words = append(words, strings.ReplaceAll(fmt.Sprint(word...), ",", "-"))
		}
	}
	requesters := strings.NewReplacer("P", "p", " ", "", "[", "", "]", "").Replace(fmt.Sprint(s.Requesters))
	add(len(s.Requesters) < s.Nodes || !slices.IsSorted(s.Requesters), requesters)
	rounds, _ := s.Rounds.MarshalText()
	add(!slices.Equal(s.Rounds, model.Rounds{1}), "rounds-", string(rounds))
	add(t.Needs != 0, "net-", s.Network)
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		words = append(words, name, t.Options[name])
	}
	for _, fault := range system.AllFaults {
		count := *f.Of(fault.Kind)
		add(count > 0, fault.Flag, count)
		if fault.Kind == model.Crash {
			add(s.CrashIdleOnly, "idle")
			add(s.CrashWho != "", strings.ToLower(string(s.CrashWho)))
		}
	}
	add(s.Timing.Delay != 0 && s.Timing.Delay != model.Forever, "delay", s.Timing.Delay)
	add(s.Timing.Drift != 0, "drift", strings.Replace(s.Timing.Drift.String(), "%", "pct", 1))
	add(s.Timing.Pause != 0, "pause", model.FormatBound(s.Timing.Pause))
	add(s.NoPrompts, "noprompts")
	return words
}
