package cli

import (
	"cmp"
	"flag"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

func listCommand() command {
	return command{
		name: "list", operands: "[NAME]", summary: "show each protocol's idea, network, options and rules",
		define: func(s *session, _ *flag.FlagSet) action { return s.list },
	}
}

func (s *session) list(operands []string) (status, error) {
	listed := s.Protocols
	if len(operands) > 0 {
		p, err := s.protocol(operands[0])
		if err != nil {
			return 0, err
		}
		listed = []system.Protocol{p}
	}
	for i, p := range listed {
		if i > 0 {
			s.printf("\n")
		}
		about := p.About()
		s.printf("%s (%v network)\n", printable.Line(about.Name), about.Network)
		if about.Idea != "" {
			s.paragraph("  ", about.Idea)
		}
		if traits := traitsOf(about); traits != nil {
			s.paragraph("  ", strings.Join(traits, "; "))
		}
		for _, option := range p.Options() {
			s.writeEntry(optionUsage(option), option.Help)
		}
		for _, rule := range p.Rules() {
			s.writeEntry(ruleUsage(rule), rule.Says)
		}
	}
	return exitOK, nil
}

// traitsOf lists how a protocol differs from a plain lock that promises everything.
func traitsOf(about model.About) (traits []string) {
	if len(about.Promises) > 0 {
		traits = append(traits, "promises "+english.WordSeries(about.Promises, "and"))
	}
	if about.Permits > 1 {
		traits = append(traits, fmt.Sprintf("has %d permits", about.Permits))
	}
	if about.Shared {
		traits = append(traits, "has shared and exclusive requests")
	}
	if about.Timed {
		traits = append(traits, "takes -delay, -drift and -pause")
	}
	if about.Cancellable {
		traits = append(traits, "takes -cancels")
	}
	return traits
}

func (s *session) writeEntry(head, text string) {
	s.paragraph("  ", head)
	if text != "" {
		s.paragraph("      ", text)
	}
}

func optionUsage(o system.Option) string {
	usage, value := "-opt "+o.Name+"=VALUE", cmp.Or(o.Value, o.Default)
	if o.Default != "" {
		usage = "-opt " + o.Name + "=DURATION"
	}
	if len(o.Choices) > 0 {
		usage, value = "-opt "+o.Name+"="+strings.Join(o.Choices, "|"), cmp.Or(value, o.Choices[0])
	}
	if value != "" {
		usage += fmt.Sprintf(" (default %s)", value)
	}
	return usage
}

func ruleUsage(r system.Rule) string {
	switch {
	case r.Role == system.Bound:
		return "bound " + r.Name + " (every search stays within it)"
	case r.ByDefault:
		return "-props " + r.Name + " (checked by default)"
	}
	return "-props " + r.Name + " (a scenario, checked only when named)"
}
