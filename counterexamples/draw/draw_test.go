package draw_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestPicturesAreAsReviewed(t *testing.T) {
	for _, file := range []string{
		"every-step.txt", "every-step.mmd", "every-step.log", "every-step.svg", "lasso.txt", "lasso.mmd",
		"timed.txt", "timed.mmd", "timed.log", "timed.svg",
	} {
		name, extension, _ := strings.Cut(file, ".")
		got, path := formats[extension].of(saved(name)), "testdata/"+file
		if update {
			must(0, os.WriteFile(path, []byte(got), 0o666))
		} else if want := strings.ReplaceAll(string(must(os.ReadFile(path))), "\r\n", "\n"); got != want {
			t.Errorf("%s differs (DMXCHECK_UPDATE=1 rewrites it):\n%s", path, got)
		}
	}
}

func TestAFigureHasItsTitleAndChosenVariables(t *testing.T) {
	figure := draw.Figure{Title: "Tally <b>", Variables: []string{"Granted"}}
	terminal := func(w io.Writer, t *counterexamples.Trace) error { return figure.Terminal(w, t, draw.Screen{}) }
	for title, f := range map[string]format{
		"Tally <b>\n": terminal, "Tally #60;b#62;": figure.Mermaid, "Tally &lt;b&gt;</text>": figure.SVG,
		"<h1>Tally &lt;b&gt;": figure.HTML, "": figure.ShiViz,
	} {
		got := f.of(saved("timed"))
		if !strings.Contains(got, title) || !strings.Contains(got, "tally.granted=4") ||
			strings.Contains(got, "asked=2") {
			t.Errorf("want %q and tally.granted alone:\n%s", title, got)
		}
	}
	err := draw.Figure{Variables: []string{"clocks"}}.SVG(io.Discard, saved("timed"))
	if err == nil || !strings.Contains(err.Error(), `unknown variable "clocks"`) {
		t.Errorf("got %v", err)
	}
}

func TestScreen(t *testing.T) {
	on := func(screen draw.Screen) string {
		return format(func(w io.Writer, t *counterexamples.Trace) error {
			return draw.Terminal(w, t, screen)
		}).of(saved("every-step"))
	}
	colored, uncolored := on(draw.Screen{Color: true}), on(draw.Screen{})
	if colored == uncolored || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, "") != uncolored {
		t.Errorf("colour is not the one difference:\n%s", colored)
	}
	rows := strings.Split(on(draw.Screen{Columns: 64}), "\n\n")[1]
	for row := range strings.SplitSeq(rows, "\n") {
		if utf8.RuneCountInString(row) > 64 {
			t.Errorf("too wide for 64 columns: %s", row)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	tame := withText("x")
	check := func(t rapid.TB, text string) {
		trace := withText(text)
		for extension, f := range formats {
			if strings.ContainsFunc(f.of(trace),
				func(r rune) bool { return r != '\n' && r != '\r' && !unicode.IsGraphic(r) }) {
				t.Errorf("%s has a control character", extension)
			}
		}
		for _, f := range []format{plain, draw.ShiViz, draw.Mermaid} {
			if got := f.of(trace); strings.Count(got, "\n") != strings.Count(f.of(tame), "\n") ||
				strings.Contains(got, "\r") {
				t.Errorf("the text breaks a line:\n%s", got)
			}
		}
		for line := range strings.SplitSeq(strings.TrimSpace(format(draw.Mermaid).of(trace)), "\n") {
			if !mermaidLine.MatchString(line) {
				t.Errorf("Mermaid could misread %q", line)
			}
		}
		elements, words := parseSVG(trace)
		if want, _ := parseSVG(tame); !slices.Equal(elements, want) {
			t.Errorf("the SVG has the elements and attributes %v, want %v", elements, want)
		}
		if want := strings.Join(strings.Fields(printable.Line(text)),
			""); !strings.Contains(strings.Join(strings.Fields(words), ""), want) {
			t.Errorf("the SVG does not show %s", want)
		}
	}
	check(t, hostile)
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom(strings.Split(hostile, "")))
	for seed := range 10 {
		check(t, "x"+strings.Join(rapid.SliceOf(pieces).Example(seed), ""))
	}
}

var mermaidLine = regexp.MustCompile(`^ *(sequenceDiagram|(activate|deactivate) [PS]\d+|` +
	`participant [PS]\d+( as ([\pL\d\p{Nd} .,'=()-]|#\d+;)+)?|` +
	`(Note over [PS\d,]+|[PS]\d+(->>|-->>|-x|--x|--\))[PS]\d+): ([\pL\d\p{Nd} .,'=()-]|#\d+;|<br>)+)$`)

// parseSVG returns the names that the markup uses, and all its text.
func parseSVG(trace *counterexamples.Trace) (names []string, text string) {
	decoder, used := xml.NewDecoder(strings.NewReader(format(draw.SVG).of(trace))), map[string]bool{}
	var words strings.Builder
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return slices.Sorted(maps.Keys(used)), words.String()
		}
		switch token := must(token, err).(type) {
		case xml.CharData:
			words.Write(token)
		case xml.StartElement:
			used[token.Name.Local] = true
			for _, attribute := range token.Attr {
				used[token.Name.Local+" "+attribute.Name.Local] = true
			}
		}
	}
}

// The log is read as ShiViz reads it, by the pattern in its first line. The clocks
// must order requests as the model's own record of causality does.
func TestShiVizClocksAreHappenedBefore(t *testing.T) {
	settings := model.Settings{
		Nodes: 4, Rounds: model.Rounds{2}, Faults: model.Faults{Crashes: 1, Drops: 1, Duplicates: 1},
	}
	ordered := 0
	rapid.Check(t, func(t *rapid.T) {
		trace, w := wander(system.Of(protocols.RicartAgrawala{}), settings, rapid.IntRange(0, 40).Draw(t, "length"),
			rapid.Uint64().Draw(t, "seed"))
		pattern, log, _ := strings.Cut(format(draw.ShiViz).of(trace), "\n\n")
		events := regexp.MustCompile(pattern).FindAllStringSubmatch(log, -1)
		if len(events) != len(trace.Nodes)+len(trace.Steps) {
			t.Fatalf("%d events in\n%s", len(events), log)
		}
		counts, requests := map[string]int{}, map[string]map[string]int{}
		for _, event := range events {
			var clock map[string]int
			host := must(event[1], json.Unmarshal([]byte(event[2]), &clock))
			counts[host]++
			if clock[host] != counts[host] {
				t.Fatalf("the clock skips: %s", event[0])
			}
			if strings.Contains(event[3], host+" requests") {
				requests[host] = clock
			}
		}
		for later := range w.In(model.Waiting).All() {
			for earlier := range w.In(model.Waiting).Minus(model.SetOf(later)).All() {
				name := earlier.String()
				if got := requests[later.String()][name] >= requests[name][name]; got != w.Ahead(later).Has(earlier) {
					t.Fatalf("%v's request is before %v's: %v in\n%s", earlier, later, got, log)
				} else if got {
					ordered++
				}
			}
		}
	})
	if ordered == 0 {
		t.Error("no run had one request before another")
	}
}

func TestCostGrowsWithTheFile(t *testing.T) {
	for name, sized := range map[string]func(int) *counterexamples.Trace{"steps": crowd, "echo": echo} {
		small, large := sized(250), sized(1000)
		for extension, f := range formats {
			if few, many := allocated(f, small), allocated(f, large); many > 6*few {
				t.Errorf("%s as %s: %d bytes allocated, and %d for four times as much", name, extension, few, many)
			}
		}
	}
}

// echo duplicates, n times, one message of n marks that take no room.
func echo(n int) *counterexamples.Trace {
	trace := saved("every-step")
	trace.Sends[0].Text = "a" + strings.Repeat("\u0301", 20*n)
	trace.Steps = slices.Repeat(trace.Steps[1:2], n)
	return reloaded(trace)
}

func allocated(f format, trace *counterexamples.Trace) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f.of(trace)
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for extension, f := range formats {
		if err := f(closed, saved("deadlock")); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", extension, err)
		}
	}
}

// Whatever loads can be drawn.
func FuzzDraw(f *testing.F) {
	for _, name := range []string{"deadlock", "every-step", "find", "lasso", "run"} {
		f.Add(must(os.ReadFile("../testdata/format1/" + name + ".json")))
	}
	f.Add(must(os.ReadFile("../testdata/format2/timed.json")))
	lone, _ := wander(system.Of(protocols.Lamport{}), model.Settings{Nodes: 1}, 2, 1)
	for _, trace := range []*counterexamples.Trace{lone, crowd(0)} {
		f.Add(must(json.Marshal(trace)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		trace, err := counterexamples.Parse(file)
		if err != nil {
			t.Skip()
		}
		parseSVG(trace)
		for extension, f := range formats {
			picture := f.of(trace)
			if !utf8.ValidString(picture) || strings.Contains(picture, "NaN") &&
				!strings.Contains(string(file), "NaN") {
				t.Errorf("%s is damaged:\n%s", extension, picture)
			}
		}
	})
}

func BenchmarkDraw(b *testing.B) {
	for _, length := range []int{300, 30_000} {
		trace := crowd(length)
		for _, extension := range slices.Sorted(maps.Keys(formats)) {
			b.Run(extension+"/"+strconv.Itoa(length), func(b *testing.B) {
				for b.Loop() {
					formats[extension].of(trace)
				}
			})
		}
	}
}
