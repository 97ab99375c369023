package counterexamples_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/model"
)

func TestEachConfigurationHasItsOwnFile(t *testing.T) {
	type trace = counterexamples.Trace
	dir := filepath.Join(t.TempDir(), "new", "folder")
	cases := []struct {
		name   string // ? stands for a digit of a hash
		change func(*trace)
	}{
		{"voting-n2-deadlock", func(*trace) {}},
		{"voting-n2-starvation", func(t *trace) { t.Property = "starvation" }},
		{"voting-n2-rounds-2-1-deadlock", func(t *trace) { t.Settings.Rounds = model.Rounds{2, 1} }},
		{"voting-n2-p2p1-deadlock", func(t *trace) { t.Settings.Requesters = []model.Node{2, 1} }},
		{"voting-n2-net-causal-deadlock", func(t *trace) { t.Settings.Network, t.Needs = model.Causal, model.FIFO }},
		{"voting-n2-crashes1-drops2-deadlock", func(t *trace) {
			t.Settings.Faults = model.Faults{Crashes: 1, Drops: 2}
		}},
		{"voting-n2-a-b-c-deadlock", func(t *trace) { t.Options = map[string]string{"a": "b-c"} }},
		{"voting-n2-a-b-c-deadlock-2", func(t *trace) { t.Options = map[string]string{"a-b": "c"} }},
		{"voting-n2-sets-1-2-deadlock-????????", func(t *trace) { t.Options = map[string]string{"sets": "1/2"} }},
		{"voting-n2-find-????????", func(t *trace) { t.Property, t.Find = "find", "a" }},
		{"voting-n2-find-????????", func(t *trace) { t.Property, t.Find = "find", "b" }},
		{"voting-n2-deadlock-????????", func(t *trace) { t.Protocol = "Voting" }},
		{"voting-n2-run-????????", func(t *trace) { t.Property, t.ByHand = "", true }},
		{"voting-n2-run-????????", func(t *trace) {
			t.Property, t.ByHand = "", true
			t.Steps = t.Steps[:2]
		}},
		{"etc-x-n2-c-d-????????", func(t *trace) { t.Protocol, t.Property = "../../etc/x", `C:\d` }},
		{strings.Repeat("x", 100) + "-????????", func(t *trace) { t.Protocol = strings.Repeat("x", 300) }},
	}
	for range 2 {
		for _, c := range cases {
			saved := must(counterexamples.Parse(formatOne("deadlock")))
			saved.Settings.NoPrompts = false
			c.change(saved)
			path := must(saved.Save(dir))
			if filepath.Dir(path) != dir || !must(filepath.Match(c.name+".json", filepath.Base(path))) {
				t.Errorf("saved as %s, want %s", path, c.name)
			}
			if !bytes.Equal(must(os.ReadFile(path)), fileOf(saved)) {
				t.Errorf("%s does not hold the trace", path)
			}
		}
		if files := must(os.ReadDir(dir)); len(files) != len(cases) {
			t.Errorf("%d files for %d configurations", len(files), len(cases))
		}
	}
}

func TestSaveSparesOtherFiles(t *testing.T) {
	dir, trace := t.TempDir(), must(counterexamples.Parse(formatOne("deadlock")))
	notes := must(trace.Save(dir))
	must(notes, os.WriteFile(notes, []byte("my notes"), 0o666))
	folder := strings.Replace(notes, "deadlock.json", "deadlock-2.json", 1)
	must(folder, os.Mkdir(folder, 0o777))

	path := must(trace.Save(dir))
	if !strings.HasSuffix(path, "deadlock-3.json") || string(must(os.ReadFile(notes))) != "my notes" {
		t.Errorf("saved as %s", path)
	}
	if _, err := trace.Save(notes); err == nil {
		t.Error("saved into a file as if it were a folder")
	}
}
