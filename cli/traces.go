package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// outFlag declares the folder for traces.
func outFlag(flags *flag.FlagSet) *string {
	dir := "dmxcheck-traces"
	textFlag(flags, &dir, "out", "save traces in `DIR`, which is made only if there is one (default "+dir+")")
	return &dir
}

// readRun reads a saved trace or, if that is nil, typed steps. The name - is standard input.
func (s *session) readRun(name string) (trace *counterexamples.Trace, typed tracing.Script, err error) {
	input := io.NopCloser(s.stdin)
	if name == "-" {
		name = "standard input"
	} else {
		input, err = os.Open(name)
	}
	if _, unknown := s.protocol(name); err != nil && unknown == nil && name != "" {
		return nil, typed, fmt.Errorf("%w; to choose a protocol, write -proto %s", err, name)
	}
	if err != nil {
		return nil, typed, err
	}
	defer input.Close()
	text, err := await(s.ctx, func() ([]byte, error) { return tracefile.ReadText(input) })
	switch {
	case err != nil:
	case steplog.IsLog(text):
		err = fmt.Errorf("this is the log of a real run; try: %s", s.commandLine("replay-log", name))
	case tracefile.IsSaved(text):
		trace, err = counterexamples.Parse(text)
	default:
		typed, err = tracing.ParseScript(text)
	}
	if err != nil && !errors.As(err, new(*os.PathError)) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return trace, typed, err
}

// save returns a path that no command takes for a flag, or "" and the reason.
func save(t *counterexamples.Trace, dir string) (string, error) {
	path, err := t.Save(dir)
	if err != nil {
		return "", fmt.Errorf("could not save the trace (-out chooses another folder): %w", err)
	}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return filepath.ToSlash(path), nil
}

// writeTrace prints a trace and, unless path is empty, where it is and how to draw it.
func (s *session) writeTrace(t *counterexamples.Trace, path string) {
	_ = t.WriteText(s.stdout) // the output remembers its own errors
	if path != "" {
		s.printf("\n")
		s.writeSaved(path)
	}
}

func (s *session) writeSaved(path string) { s.printf("%s", s.savedAs(path)) }

// savedAs says where a trace is, and how to draw it.
func (s *session) savedAs(path string) string {
	page := strings.TrimSuffix(filepath.Base(path), ".json") + ".html"
	draw := s.commandLine("replay", path, "-o", page)
	return fmt.Sprintf("Saved as %s. To draw it:\n  %s\n", printable.Line(path), draw)
}
