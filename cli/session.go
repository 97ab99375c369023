package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// A status is that with which the process exits.
type status int

const (
	exitOK status = iota
	exitViolated
	exitBadInput
	exitStopped
)

// A session is one run of the command line.
type session struct {
	App
	ctx context.Context
	// program is what to type to run this program again.
	program string
	stdin   io.Reader
	stdout  *output
	stderr  io.Writer
}

// printf writes to standard output. Text from a protocol or a file must go through
// [printable.Line] first.
func (s *session) printf(format string, args ...any) { fmt.Fprintf(s.stdout, format, args...) }

// paragraph prints any text, wrapped, to the right of a label.
func (s *session) paragraph(label, text string) {
	s.printf("%s\n", prose.Hang(label, printable.Line(text)))
}

// printDivider sets a part of the output off from the one before.
func (s *session) printDivider() { s.printf("\n%s\n", strings.Repeat("-", prose.PageWidth)) }

// writeJSON prints the one object of -json.
func (s *session) writeJSON(object any) {
	err := encodeJSON(s.stdout, object)
	s.stdout.err = cmp.Or(s.stdout.err, err)
}

func encodeJSON(w io.Writer, object any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object)
}

// complain writes to standard error. The lines of an error after the first must be indented.
func (s *session) complain(err error) {
	lines := strings.Split(err.Error(), "\n  ")
	for i, line := range lines {
		lines[i] = printable.Line(line)
	}
	fmt.Fprintf(s.stderr, "%s: %s\n", toolName, strings.Join(lines, "\n  "))
}

// protocol finds one by name. The only one there is needs no name.
func (s *session) protocol(name string) (system.Protocol, error) {
	var names []string
	for _, p := range s.Protocols {
		if p.About().Name == name || name == "" && len(s.Protocols) == 1 {
			return p, nil
		}
		names = append(names, p.About().Name)
	}
	if name == "" {
		return system.Protocol{}, fmt.Errorf("choose a protocol with -proto: %s", strings.Join(names, ", "))
	}
	return system.Protocol{}, suggest.Unknown("protocol", name, names)
}

// namedOrAll returns the items that have the name, if one is given, and otherwise all of them.
func namedOrAll[T any](thing string, operands []string, all []T, nameOf func(T) string) (chosen []T, _ error) {
	if len(operands) == 0 {
		return all, nil
	}
	var known []string
	for _, item := range all {
		known = append(known, nameOf(item))
		if nameOf(item) == operands[0] {
			chosen = append(chosen, item)
		}
	}
	if chosen == nil {
		return nil, suggest.Unknown(thing, operands[0], slices.Compact(known))
	}
	return chosen, nil
}

// await gives up when ctx ends, which a read of a terminal or a pipe would not.
func await[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}

// openInput opens a file or, for -, standard input. The name is what errors call it.
func (s *session) openInput(path string) (input io.ReadCloser, name string, err error) {
	if path == "-" {
		return io.NopCloser(s.stdin), "standard input", nil
	}
	input, err = os.Open(path)
	return input, path, err
}

// isInput reports whether output names the file that input, or - for standard input, does.
func (s *session) isInput(output, input string) bool {
	source, _ := os.Stat(input)
	if file, ok := s.stdin.(*os.File); ok && input == "-" {
		source, _ = file.Stat()
	}
	target, err := os.Stat(output)
	return err == nil && target.Mode().IsRegular() && os.SameFile(source, target)
}

// terminalWidth reports whether a stream is a terminal, and its columns if it says.
func terminalWidth(stream any) (columns int, isTerminal bool) {
	if o, ok := stream.(*output); ok {
		stream = o.Writer
	}
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	columns, _, _ = term.GetSize(int(file.Fd()))
	return columns, true
}
