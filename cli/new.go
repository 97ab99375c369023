package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dmxcheck/dmxcheck/cli/internal/scaffold"
	"github.com/dmxcheck/dmxcheck/internal/printable"
)

func newCommand() command {
	return command{
		name: "new", operands: "DIR", summary: "start a module for your own protocol",
		details: "DIR is made if need be. If it already has one of the module's files, nothing is written.",
		offered: func(a App) bool { return a.Source != nil },
		define: func(s *session, flags *flag.FlagSet) action {
			blank := flags.Bool(
				"blank",
				false,
				"start from an empty protocol, as for an assignment, and not a correct one",
			)
			return func(operands []string) (status, error) { return s.startModule(operands, *blank) }
		},
	}
}

func (s *session) startModule(operands []string, blank bool) (status, error) {
	if operands[0] == "" {
		return 0, errors.New("DIR is empty; for the present folder, write a dot")
	}
	dir := filepath.Clean(operands[0])
	if err := scaffold.Write(dir, s.Source, blank); err != nil {
		return 0, err
	}
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	protocol := "a correct protocol, to change into your own"
	if blank {
		protocol = "an empty protocol, to fill in"
	}
	s.printf(`Wrote a module:
  lock.go               %s
  lock_test.go          its tests
  main.go               the whole command line, for this protocol
  %-20s  a copy of the library

Next:
  cd %s
%s  go test ./...
  go run . -n 3
`, protocol, scaffold.Library, printable.Line(shellWord(dir)), s.leaveWorkspace(dir))
	return exitOK, nil
}

// leaveWorkspace is the line to type if dir lies under a go.work, where Go refuses a
// module that is not listed. To list it would hand its copy of the library to the others.
func (s *session) leaveWorkspace(dir string) string {
	ask := exec.CommandContext(s.ctx, "go", "env", "GOWORK")
	ask.Dir, ask.Env = dir, append(os.Environ(), "GOTOOLCHAIN=local")
	answer, _ := ask.Output() // without Go there is no workspace
	if work := strings.TrimSpace(string(answer)); work != "" && work != "off" {
		return "  export GOWORK=off  # the module is no part of " + printable.Line(work) + "\n"
	}
	return ""
}
