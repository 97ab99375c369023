package cli

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/version"
)

func helpCommand() command {
	return command{
		name: "help", operands: "[COMMAND]", summary: "show the flags of a command",
		define: func(s *session, _ *flag.FlagSet) action {
			return func(operands []string) (_ status, err error) {
				c := checkCommand()
				if len(operands) > 0 {
					c, err = s.command(operands[0])
					if err != nil {
						return 0, err
					}
				}
				s.writeHelp(c)
				return exitOK, nil
			}
		},
	}
}

func versionCommand() command {
	return command{
		name: "version", summary: "print the release",
		define: func(s *session, _ *flag.FlagSet) action { return s.printVersion },
	}
}

func (s *session) printVersion([]string) (status, error) {
	s.printf("%s %s\n", toolName, version.Number)
	return exitOK, nil
}

func (s *session) usage(c command) string {
	words := []string{s.program, c.name, c.operands}
	if c.name == "" && len(s.Protocols) != 1 {
		words = append(words, "-proto NAME")
	}
	if len(s.flagsOf(c)) > 0 {
		words = append(words, "[flags]")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (s *session) flagsOf(c command) (all []*flag.Flag) {
	flags := newFlagSet()
	c.define(s, flags)
	flags.VisitAll(func(f *flag.Flag) { all = append(all, f) })
	return all
}

func (s *session) writeOverview(w io.Writer) {
	fmt.Fprintf(w, "%s checks a mutual exclusion protocol under every ordering of its events.\n\nUsage:\n", toolName)
	table := prose.NewTable(w)
	for _, c := range append([]command{checkCommand()}, s.commands()...) {
		fmt.Fprintf(table, "  %s\t%s\n", s.usage(c), c.summary)
	}
	table.Flush()
}

func (s *session) writeHelp(c command) {
	if c.name == "" {
		s.writeOverview(s.stdout)
	} else {
		summary := []rune(c.summary)
		summary[0] = unicode.ToUpper(summary[0])
		s.printf("Usage: %s\n\n%s.\n", s.usage(c), string(summary))
	}
	var settings, others []*flag.Flag
	for _, f := range s.flagsOf(c) {
		if slices.Contains(settingNames, f.Name) {
			settings = append(settings, f)
		} else {
			others = append(others, f)
		}
	}
	slices.SortFunc(settings, func(a, b *flag.Flag) int {
		return slices.Index(settingNames, a.Name) - slices.Index(settingNames, b.Name)
	})
	s.writeFlags("What runs, and what is assumed:", settings)
	s.writeFlags("Flags:", others)
	if c.details != "" {
		s.printf("\n%s\n", c.details)
	}
}

func (s *session) writeFlags(title string, flags []*flag.Flag) {
	if len(flags) > 0 {
		s.printf("\n%s\n", title)
	}
	for _, f := range flags {
		value, usage := flag.UnquoteUsage(f)
		s.paragraph(fmt.Sprintf("  %-19s ", "-"+f.Name+" "+value), usage)
	}
}
