package gallery_test

import (
	"encoding/json"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"text/template"

	"github.com/dmxcheck/dmxcheck/cli"
	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

const regenerate = "DMXCHECK_UPDATE=1 go test -count=1 ./counterexamples/gallery"

var update = os.Getenv("DMXCHECK_UPDATE") == "1"

var app = cli.App{Protocols: []system.Protocol{
	system.Of(protocols.Central{}), system.Of(protocols.Ring{}), system.Of(protocols.Lamport{}),
	system.Of(protocols.Voting{}), system.Of(protocols.Maekawa{}),
}}

func TestExhibits(t *testing.T) {
	for _, e := range exhibits {
		t.Run(e.Name, func(t *testing.T) {
			found, file := search(t, e.Flags), e.Name+".json"
			if update {
				expectFile(t, file, written(t, found.WriteJSON))
			}
			saved := parse(t, read(t, file))
			// The search may come to prefer another trace, but not one of another length.
			if saved.Heading() != found.Heading() || saved.Assumptions() != found.Assumptions() {
				t.Errorf("the search now finds: %s, %s; run %s", found.Heading(), found.Assumptions(), regenerate)
			}
			if replayed := parse(t,
				violating(t, "replay", file, "-format", "json")); replayed.Property != saved.Property ||
				!reflect.DeepEqual(replayed.Steps, saved.Steps) {
				t.Errorf("%s now replays as\n%s\nrun %s", file, written(t, replayed.WriteText), regenerate)
			}
			expectFile(t, e.Name+".svg", written(t, func(w io.Writer) error { return draw.SVG(w, saved) }))
		})
	}
}

func TestReadme(t *testing.T) {
	page := written(t, func(w io.Writer) error {
		return template.Must(template.New("").Parse(readme)).Execute(w, exhibits)
	})
	expectFile(t, "README.md", strings.ReplaceAll(page, "~~~", "```"))
}

// violating returns the output of a command, which must end in a violation.
func violating(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := app.Run(t.Context(), args, nil, &stdout, &stderr); status != 1 {
		t.Fatalf("dmxcheck %s: exit status %d, want 1\n%s", strings.Join(args, " "), status, &stderr)
	}
	return stdout.String()
}

func search(t *testing.T, flags string) *counterexamples.Trace {
	t.Helper()
	var report struct {
		Results []struct {
			Trace    string
			Shortest bool
		}
	}
	output := violating(t, append(strings.Fields(flags), "-json", "-out", t.TempDir())...)
	if err := json.Unmarshal([]byte(output), &report); err != nil || len(report.Results) != 1 ||
		!report.Results[0].Shortest {
		t.Fatalf("want one shortest trace (%v):\n%s", err, output)
	}
	return parse(t, read(t, report.Results[0].Trace))
}

func parse(t *testing.T, text string) *counterexamples.Trace {
	t.Helper()
	trace, err := counterexamples.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func expectFile(t *testing.T, name, want string) {
	t.Helper()
	if update {
		if err := os.WriteFile(name, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if read(t, name) != want {
		t.Errorf("%s is out of date; run %s", name, regenerate)
	}
}
