package cli

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/cli/internal/gotest"
	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/atomicfile"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

const (
	textFormat    = "text"
	diagramFormat = "diagram"
	goFormat      = "go"
	jsonFormat    = "json"
)

var pictures = map[string]func(io.Writer, *counterexamples.Trace) error{
	"mermaid": draw.Mermaid, "svg": draw.SVG, "html": draw.HTML, "shiviz": draw.ShiViz,
}

var formatOfExtension = map[string]string{
	".txt": textFormat, ".html": "html", ".svg": "svg", ".mmd": "mermaid", ".log": "shiviz", ".go": goFormat, ".json": jsonFormat,
}

// destinationFlags declares -format and -o.
func (r *replay) destinationFlags(flags *flag.FlagSet) {
	formats := slices.Concat([]string{textFormat, diagramFormat}, slices.Sorted(maps.Keys(pictures)), []string{goFormat, jsonFormat})
	r.format = choiceFlag(flags, "format",
		"write the trace in this `FORMAT`: "+english.OxfordWordSeries(formats, "or")+" (default: by the extension of -o, or else text)", formats...)
	textFlag(flags, &r.file, "o", "write the trace to `FILE`, such as run.html, run.svg or bug_test.go")
}

// settleDestination chooses the format for -o, and refuses a file that should not be written.
func (r *replay) settleDestination(input string) error {
	if r.file == "" {
		return nil
	}
	extension := strings.ToLower(filepath.Ext(r.file))
	if given(r.settings.flags, "format") == "" {
		*r.format = formatOfExtension[extension]
	}
	_, absent := os.Stat(r.file)
	switch {
	case r.file == "-":
		return errors.New("-o takes a file; without it, the trace goes to standard output")
	case *r.format == "":
		return fmt.Errorf("-o %s: give -format, or end the name in %s", r.file, english.WordSeries(slices.Sorted(maps.Keys(formatOfExtension)), "or"))
	case r.isInput(r.file, input):
		return fmt.Errorf("-o %s would overwrite the trace", r.file)
	case extension == ".go" && absent == nil:
		return fmt.Errorf("-o %s would overwrite Go code; remove it, or choose another name", r.file)
	case extension == ".go" && !strings.HasSuffix(r.file, "_test.go"):
		return fmt.Errorf("-o %s: Go runs a test only from a file whose name ends in _test.go", r.file)
	}
	return nil
}

// deliver sends what is written to standard output or, whole or not at all, to the file of -o.
func (r *replay) deliver(write func(to *output) error) error {
	if r.file == "" {
		return write(r.stdout)
	}
	var content bytes.Buffer
	if err := cmp.Or(write(&output{Writer: &content}), r.ctx.Err()); err != nil {
		return err
	}
	if err := atomicfile.Write(r.file, content.Bytes()); err != nil {
		return err
	}
	r.printf("Wrote %s.\n", printable.Line(r.file))
	return nil
}

// write writes a trace in the chosen format. Its protocol is nil if this program lacks it.
func (r *replay) write(to *output, t *counterexamples.Trace, p *system.Protocol) error {
	switch *r.format {
	case goFormat:
		return gotest.Write(to, t, p, r.properties...)
	case jsonFormat:
		return t.WriteJSON(to)
	case textFormat:
		defer fmt.Fprintln(to)
		return t.WriteText(to)
	case diagramFormat:
		defer fmt.Fprintln(to)
		columns, isTerminal := terminalWidth(to)
		return draw.Terminal(to, t, draw.Screen{Columns: columns, Color: isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"})
	}
	return pictures[*r.format](to, t)
}

// forPeople reports whether the output is read as it is, and not by another program.
func (r *replay) forPeople() bool { return *r.format == textFormat || *r.format == diagramFormat }

// remark keeps out of the way of a trace that another program reads from standard output.
func (r *replay) remark(text string) {
	if r.forPeople() || r.file != "" {
		r.paragraph("", text)
	} else {
		fmt.Fprintln(r.stderr, hang("", printable.Line(text)))
	}
}
