package counterexamples_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// The files in testdata/format1 are as the first release wrote them. Never rewrite them.
func formatOne(name string) []byte {
	return must(os.ReadFile(filepath.Join("testdata", "format1", name+".json")))
}

var formatOneHeadings = map[string]string{
	"deadlock":   "deadlock violated in 4 steps (shortest)",
	"every-step": "a mistake in the protocol's code, reached in 15 steps",
	"find":       `found in 2 steps (shortest): P1.phase == "critical"`,
	"lasso":      "starvation violated in 4 steps and a cycle of 10",
	"run":        "a run of 2 steps",
}

func TestFormatOneKeepsOpening(t *testing.T) {
	for name, heading := range formatOneHeadings {
		trace := must(counterexamples.Parse(formatOne(name)))
		if trace.Heading() != heading {
			t.Errorf("%s reads as %q", name, trace.Heading())
		}
	}
}

func TestEveryFieldIsKeptInAFile(t *testing.T) {
	var all []byte
	for _, path := range must(filepath.Glob("testdata/format*/*.json")) {
		file := must(os.ReadFile(path))
		if again := fileOf(must(counterexamples.Load(path))); !bytes.Equal(again, file) {
			t.Errorf("%s is written back as\n%s", path, again)
		}
		all = append(all, file...)
	}
	for _, value := range []any{
		counterexamples.Trace{}, counterexamples.Step{}, counterexamples.NodeState{}, counterexamples.Variable{},
		counterexamples.Message{}, counterexamples.Timer{}, model.Settings{}, model.Faults{},
	} {
		for field := range reflect.TypeOf(value).Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !bytes.Contains(all, []byte(`"`+name+`":`)) {
				t.Errorf("no file in testdata has the field %s: add one, in a new format if the last is released",
					field.Name)
			}
		}
	}
}

func TestLoadReadsWhatEditorsSave(t *testing.T) {
	clean := formatOne("deadlock")
	windows := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
	for name, data := range map[string][]byte{
		"CRLF":      windows,
		"BOM":       must(unicode.UTF8BOM.NewEncoder().Bytes(clean)),
		"UTF-16 LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)),
		"UTF-16 BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(clean)),
	} {
		path := filepath.Join(t.TempDir(), "trace.json")
		must(path, os.WriteFile(path, data, 0o666))
		if trace, err := counterexamples.Load(path); err != nil || !bytes.Equal(fileOf(trace), clean) {
			t.Errorf("%s reads differently: %v", name, err)
		}
	}
}

func TestParseNamesTheDamage(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"deadlock", `{`, `[`, "not a saved trace"},
		{"deadlock", `"format": 1`, `"version": 1`, `no "format" version`},
		{"deadlock", `"format": 1`, `"format": 3, "steps": 7`, "has format 3, and this release reads up to 2"},
		{"deadlock", `"tool":`, `"tool"`, "damaged at line 3"},
		{"deadlock", `"shortest": true`, `"shortest": 1`, "shortest cannot be a JSON number (line 9)"},
		{"deadlock", `"no_prompts"`, `"partitions"`, `unknown field "partitions"`},
		{"deadlock", `"protocol": "voting"`, `"protocol": ""`, "names no protocol"},
		{"deadlock", `,"network":"fifo"`, ``, "lack the network"},
		{"deadlock", `"nodes":2`, `"nodes":2000`, "N must be from 1 to 100"},
		{"deadlock", `"nodes":2`, `"nodes":3`, "nodes are not P1..P3"},
		{"deadlock", `"phase":"idle"`, `"phase":"critical"`, "P1 cannot start in"},
		{"deadlock", `"kind":"request"`, `"kind":"dance"`, `step 1: there is no kind of step "dance"`},
		{"deadlock", `"kind":"request"`, `"kind":"exit"`, "step 1: no exit step takes P1 from idle to waiting"},
		{"deadlock", `"kind":"request","node":"P1"`, `"kind":"request","node":"P9"`, "there is no node P9"},
		{"deadlock", `"kind":"request","node":"P1"`, `"kind":"request","node":"P2"`, "has the state of P1"},
		{"deadlock", `"kind":"request"`, `"kind":"request","message":1`, "takes no message"},
		{"deadlock", `"kind":"request"`, `"kind":"request","failed":true`, "only the last step of a mistake"},
		{"deadlock", `"phase":"waiting"`, `"phase":"bored"`, `no phase "bored"`},
		{"deadlock", `"peer":"P2"`, `"peer":"S1"`, "step 3: its peer cannot be S1"},
		{"deadlock", `"message":2`, `"message":1`, "message 1 is not in flight from P2 to P1"},
		{"deadlock", `"id":2`, `"id":1`, "message 1 is out of order"},
		{"deadlock", `"to":"P2"`, `"to":"P7"`, "cannot go from P1 to P7"},
		{"deadlock", `"from":"P1"`, `"from":"P2"`, "message 1 is from P2"},
		{"deadlock", `"shortest": true`, `"cycle": 1`, "not about starvation"},
		{"lasso", `"cycle": 10`, `"cycle": 15`, "a cycle of 15 steps, among 14"},
		{"every-step", `"kind":"duplicate"`, `"kind":"deliver"`, "step 3: message 1 is not in flight"},
	} {
		_, err := counterexamples.Parse(bytes.Replace(formatOne(c.file), []byte(c.old), []byte(c.new), 1))
		wantError(t, err, c.want)
	}
}

func TestParseNamesTheDamageToARealLock(t *testing.T) {
	file := must(os.ReadFile("testdata/format2/timed.json"))
	for _, c := range []struct{ old, new, want string }{
		{`"at":"1.5s"`, `"at":"soon"`, `"soon" is not a time`},
		{`"at":"1.5s"`, `"at":"2s"`, "step 6: time goes back, from 2s to 1.5s"},
		{`"cut":true`, `"cut":false`, "only a partition cuts P2 off"},
		{`"stepped_down":true`, `"gave_up":true`, "no timer step takes P1 from critical to idle"},
		{`"peer":"P1","message":1`, `"peer":"P2","message":2`, "message 2 is not in flight"},
	} {
		_, err := counterexamples.Parse(bytes.Replace(file, []byte(c.old), []byte(c.new), 1))
		wantError(t, err, c.want)
	}
}

func TestTextBeforeASavedTrace(t *testing.T) {
	fenced := append([]byte("```json\n"), formatOne("run")...)
	if !tracefile.IsSaved(fenced) {
		t.Error("it is taken for typed steps")
	}
	_, err := counterexamples.Parse(fenced)
	wantError(t, err, "has nothing before that")
}

func TestEveryCutIsNoticed(t *testing.T) {
	file := bytes.TrimSpace(formatOne("run"))
	for length := 1; length < len(file); length++ {
		_, err := counterexamples.Parse(file[:length])
		wantError(t, err, "cut off")
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestLimits(t *testing.T) {
	_, err := tracefile.ReadText(endless{})
	wantError(t, err, "limit of 128 MiB")
	_, err = counterexamples.Parse([]byte(`{"format":1,"steps":[` + strings.Repeat("{},",
		counterexamples.MaxSteps) + "{}]}"))
	wantError(t, err, "limit of 200,000 steps")
	_, err = tracing.ParseScript(bytes.Repeat([]byte("P1 exits\n"), counterexamples.MaxSteps+1))
	wantError(t, err, "limit of 200,000 steps")
}

func FuzzParse(f *testing.F) {
	for name := range formatOneHeadings {
		f.Add(formatOne(name))
	}
	f.Add(must(os.ReadFile("testdata/format2/timed.json")))
	f.Fuzz(func(t *testing.T, data []byte) {
		trace, err := counterexamples.Parse(data)
		if err != nil {
			return
		}
		_ = trace.WriteText(io.Discard)
		if again := fileOf(must(counterexamples.Parse(fileOf(trace)))); !bytes.Equal(again, fileOf(trace)) {
			t.Errorf("the file is not stable:\n%s", again)
		}
		if sys, err := tracing.SystemOf(t.Context(), trace, voting); err == nil && trace.Settings.Nodes < 10 {
			_, _ = tracing.ScriptOf(trace).Follow(sys)
		}
	})
}
