package cli

import (
	"flag"
	"fmt"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
)

func replayLogCommand() command {
	return command{
		name: "replay-log", operands: "LOG...", summary: "turn the log of a real run into a trace",
		details: "A log comes from lock.Log or run -log. Give those of all the nodes; - is standard input.\n" +
			"The model takes the same steps, and judges mutex and deadlock.",
		define: func(s *session, flags *flag.FlagSet) action {
			out := outFlag(flags)
			return func(files []string) (status, error) { return s.replayLog(files, *out) }
		},
	}
}

func (s *session) replayLog(files []string, out string) (status, error) {
	var log steplog.Log
	for _, file := range files {
		if _, err := await(s.ctx, func() (bool, error) { return true, s.readLog(&log, file) }); err != nil {
			return 0, err
		}
	}
	p, err := s.protocol(log.Header.Protocol)
	if err != nil {
		return 0, fmt.Errorf("this program has no protocol %q; use the replay-log of one that gives it to cli.Main",
			log.Header.Protocol)
	}
	p, err = p.WithoutOptions().WithOptions(log.Header.Options)
	if err != nil {
		return 0, err
	}
	d, err := diagnose(s.ctx, p, &log, out)
	if err != nil {
		return 0, err
	}
	s.printf("%s, N=%d\n", printable.Line(log.Header.Protocol), log.Header.Nodes)
	s.writeDiagnosis(s.stdout, d)
	if d.violated {
		return exitViolated, nil
	}
	return exitOK, nil
}

func (s *session) readLog(log *steplog.Log, path string) error {
	input, name, err := s.openInput(path)
	if err != nil {
		return err
	}
	defer input.Close()
	return log.Read(name, input)
}
