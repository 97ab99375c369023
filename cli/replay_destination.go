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
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

const (
	textFormat    = "text"
	diagramFormat = "diagram"
	goFormat      = "go"
	jsonFormat    = "json"
)

var pictures = map[string]func(draw.Figure, io.Writer, *counterexamples.Trace) error{
	"mermaid": draw.Figure.Mermaid, "svg": draw.Figure.SVG, "html": draw.Figure.HTML, "shiviz": draw.Figure.ShiViz,
}

var formatOfExtension = map[string]string{
	".txt": textFormat, ".html": "html", ".svg": "svg", ".mmd": "mermaid", ".log": "shiviz",
	".go": goFormat, ".json": jsonFormat,
}

// A destination is where a command writes its trace, and in what form.
type destination struct {
	*session
	flags    *flag.FlagSet
	format   *string
	file     string
	figure   draw.Figure
	captions *bool
	// properties, unless nil, are those that were named to be judged.
	properties []string
}

// destinationFlags declares -format, -o and the flags of a picture.
func (s *session) destinationFlags(flags *flag.FlagSet) *destination {
	d := &destination{session: s, flags: flags}
	formats := slices.Concat(
		[]string{textFormat, diagramFormat}, slices.Sorted(maps.Keys(pictures)), []string{goFormat, jsonFormat})
	d.format = choiceFlag(flags, "format", "write the trace in this `FORMAT`: "+
		english.OxfordWordSeries(formats, "or")+" (default: by the extension of -o, or else text)", formats...)
	textFlag(flags, &d.file, "o", "write the trace to `FILE`, such as run.html, run.svg or bug_test.go")
	textFlag(flags, &d.figure.Title, "title", "head a picture with this `TEXT`")
	listFlag(flags, "vars", "write these `VARIABLES` beside a picture's lanes where they change, as in queue,clock",
		func(name string) error {
			d.figure.Variables = append(d.figure.Variables, name)
			return nil
		})
	d.captions = flags.Bool("captions", true, "-captions=false leaves the column of words out of an SVG")
	return d
}

// resolve chooses the format, and refuses flags that it has no use for. Input is the file that is read, if any.
func (d *destination) resolve(input string) error {
	if d.file != "" {
		if err := d.resolveFile(input); err != nil {
			return err
		}
	}
	d.figure.NoCaptions = !*d.captions
	unused := []string{"title", "vars", "captions"}
	switch *d.format {
	case "svg":
		unused = nil
	case "html", "mermaid", diagramFormat:
		unused = []string{"captions"}
	case "shiviz":
		unused = []string{"title", "captions"}
	}
	return refuse(d.flags, "in the format "+*d.format+"; try -o figure.svg", unused...)
}

// resolveFile goes by the extension of -o, and refuses a file that should not be written.
func (d *destination) resolveFile(input string) error {
	extension := strings.ToLower(filepath.Ext(d.file))
	if given(d.flags, "format") == "" {
		*d.format = formatOfExtension[extension]
	}
	_, absent := os.Stat(d.file)
	switch {
	case d.file == "-":
		return errors.New("-o takes a file; without it, the trace goes to standard output")
	case *d.format == "":
		extensions := english.WordSeries(slices.Sorted(maps.Keys(formatOfExtension)), "or")
		return fmt.Errorf("-o %s: give -format, or end the name in %s", d.file, extensions)
	case d.isInput(d.file, input):
		return fmt.Errorf("-o %s would overwrite the trace", d.file)
	case extension == ".go" && absent == nil:
		return fmt.Errorf("-o %s would overwrite Go code; remove it, or choose another name", d.file)
	case extension == ".go" && !strings.HasSuffix(d.file, "_test.go"):
		return fmt.Errorf("-o %s: Go runs a test only from a file whose name ends in _test.go", d.file)
	}
	return nil
}

// deliver sends what is written to standard output or, whole or not at all, to the file of -o.
func (d *destination) deliver(write func(to *output) error) error {
	if d.file == "" {
		return write(d.stdout)
	}
	var content bytes.Buffer
	if err := cmp.Or(write(&output{Writer: &content}), d.ctx.Err()); err != nil {
		return err
	}
	if err := atomicfile.Write(d.file, content.Bytes()); err != nil {
		return err
	}
	d.printf("Wrote %s.\n", printable.Line(d.file))
	return nil
}

// write writes a trace in the chosen format. Its protocol is nil if this program lacks it.
func (d *destination) write(to *output, t *counterexamples.Trace, p *system.Protocol) error {
	switch *d.format {
	case goFormat:
		return gotest.Write(to, t, p, d.properties...)
	case jsonFormat:
		return t.WriteJSON(to)
	case textFormat:
		defer fmt.Fprintln(to)
		return t.WriteText(to)
	case diagramFormat:
		columns, isTerminal := terminalWidth(to)
		color := isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if err := d.figure.Terminal(to, t, draw.Screen{Columns: columns, Color: color}); err != nil {
			return err
		}
		fmt.Fprintln(to)
		return nil
	}
	return pictures[*d.format](d.figure, to, t)
}

// forPeople reports whether the output is read as it is, and not by another program.
func (d *destination) forPeople() bool { return *d.format == textFormat || *d.format == diagramFormat }

// remark keeps out of the way of a trace that another program reads from standard output.
func (d *destination) remark(text string) {
	if d.forPeople() || d.file != "" {
		d.paragraph("", text)
	} else {
		fmt.Fprintln(d.stderr, prose.Hang("", printable.Line(text)))
	}
}
