package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
)

// commands lists those that the program offers, in the order of its help.
func (s *session) commands() []command {
	all := []command{
		listCommand(),
		quizCommand(),
		claimsCommand(),
		costsCommand(),
		marginsCommand(),
		showCommand(),
		replayCommand(),
		stepCommand(),
		playCommand(),
		runCommand(),
		replayLogCommand(),
		historyCommand(),
		newCommand(),
		versionCommand(),
		helpCommand(),
	}
	return slices.DeleteFunc(all, func(c command) bool { return c.offered != nil && !c.offered(s.App) })
}

// A command is one job of the command line. The main one has no name.
type command struct {
	name string
	// operands, such as "FILE" or "[NAME]", has a word for each that may be given.
	// A last one such as "FILE..." stands for any number.
	operands string
	// summary is one line. Details, if any, follow it in the command's own help.
	summary, details string
	// offered, unless nil, says whether an App has the command.
	offered func(App) bool
	// define declares the flags, and returns what to do once they are parsed.
	define func(s *session, flags *flag.FlagSet) action
}

// An action is handed as many operands as its command allows. If it fails, the
// error is printed and the status is exitBadInput.
type action func(operands []string) (status, error)

func (s *session) dispatch(args []string) (status, error) {
	if len(args) == 0 && len(s.Protocols) != 1 {
		s.writeOverview(s.stderr)
		return exitBadInput, nil
	}
	c := checkCommand()
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		var err error
		c, err = s.command(args[0])
		if err != nil {
			return 0, err
		}
		args = args[1:]
	}
	flags := newFlagSet()
	act := c.define(s, flags)
	operands, err := parseFlags(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		s.writeHelp(c)
		return exitOK, nil
	}
	if unknown, ok := errors.AsType[unknownFlagError](err); ok {
		err = cmp.Or(s.foreignFlag(c, unknown.typed), err)
	}
	if err == nil {
		err = s.checkOperands(c, operands)
	}
	if err != nil {
		return 0, err
	}
	return act(operands)
}

func (s *session) command(name string) (command, error) {
	var names []string
	for _, c := range s.commands() {
		if c.name == name {
			return c, nil
		}
		names = append(names, c.name)
	}
	if name == "check" {
		return command{}, fmt.Errorf("checking needs no command; usage: %s", s.usage(checkCommand()))
	}
	return command{}, cmp.Or(s.strayWord(checkCommand(), name), suggest.Unknown("command", name, names))
}

func (s *session) checkOperands(c command, operands []string) error {
	allowed := strings.Fields(c.operands)
	switch given := len(operands); {
	case given < len(allowed) && !strings.HasPrefix(allowed[given], "["):
		return fmt.Errorf("%s is missing; usage: %s", strings.TrimSuffix(allowed[given], "..."), s.usage(c))
	case given <= len(allowed) || strings.HasSuffix(c.operands, "..."):
		return nil
	}
	extra := operands[len(allowed)]
	if _, err := s.command(extra); err == nil && c.name == "" {
		return fmt.Errorf("the command %s must come before the flags", extra)
	}
	return cmp.Or(s.strayWord(c, extra), fmt.Errorf("unexpected argument %q; usage: %s", extra, s.usage(c)))
}
