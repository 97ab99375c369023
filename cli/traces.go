package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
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

// readRun reads a saved trace or, if that is nil, typed steps. The path - is standard input.
func (s *session) readRun(path string) (trace *counterexamples.Trace, typed tracing.Script, err error) {
	input, name, err := s.openInput(path)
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

// saveAll returns the path of each trace that could be saved, and complains once of the others.
func (s *session) saveAll(dir string, traces ...*counterexamples.Trace) map[*counterexamples.Trace]string {
	paths := map[*counterexamples.Trace]string{}
	var failure error
	for _, t := range traces {
		if t != nil {
			path, err := save(t, dir)
			paths[t] = path
			failure = cmp.Or(err, failure)
		}
	}
	if failure != nil {
		s.complain(failure)
	}
	return paths
}

// showMistake saves and prints the trace of an error, if that is a mistake in the protocol's code.
func (s *session) showMistake(err error, dir string, asJSON bool) {
	mistake, ok := errors.AsType[*explore.MistakeError](err)
	if !ok {
		return
	}
	path := s.saveAll(dir, mistake.Trace)[mistake.Trace]
	if asJSON {
		s.writeJSON(mistakeJSON{[]resultJSON{}, mistake.Error(), traceAsJSON(mistake.Trace, path)})
	} else {
		s.writeTrace(mistake.Trace, path)
	}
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
