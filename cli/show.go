package cli

import (
	"cmp"
	"errors"
	"flag"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

func showCommand() command {
	return command{
		name: "show", summary: "print or draw a complete run in which nothing goes wrong",
		details: `Every requester asks for the lock, enters and exits. They compete for it, unless the protocol
would then go wrong. Messages arrive in the order sent, and timers fire only when all else waits.
One good run proves nothing about the others. To choose the steps, type them for replay.`,
		define: func(s *session, flags *flag.FlagSet) action {
			settings, to := s.settingsFlags(flags, "1"), s.destinationFlags(flags)
			return func([]string) (status, error) { return exitOK, show(settings, to) }
		},
	}
}

func show(settings *settingsFlags, to *destination) error {
	unused := append(faultFlags(), "crash-when", "crash-who", "prompts")
	if err := cmp.Or(refuse(to.flags, "on a run in which nothing goes wrong", unused...), to.resolve("")); err != nil {
		return err
	}
	sys, err := settings.system()
	if err != nil {
		return err
	}
	if sys.Unbounded() {
		return errors.New("a complete run needs a number of rounds, not inf")
	}
	p := sys.Protocol()
	judged, err := properties.Select(p)
	if err != nil {
		return err
	}
	run, err := tracing.Example(to.ctx, sys, judged)
	if err != nil {
		return err
	}
	if run.Property == counterexamples.Mistake {
		return &explore.MistakeError{Trace: run}
	}
	to.figure.Title = cmp.Or(to.figure.Title, "a run of "+run.Protocol)
	return to.deliver(func(w *output) error { return to.write(w, run, &p) })
}
