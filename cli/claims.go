package cli

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/version"
)

// A Claim is a statement that searches bear out or refute. It holds if it is true in
// each of its cases, fails if it is in none, and otherwise depends.
type Claim struct {
	// Topic is one word, by which the claims command chooses claims.
	Topic, Says string
	Cases       []Case
}

// A Case is one set of assumptions. The claim is true there if all its tests pass.
type Case struct {
	When  string
	Tests []Test
}

// A Test is one search, and the outcome that a claim predicts.
type Test struct {
	// Flags are as in a [Check]. The claim is that all their properties hold.
	Flags string
	// Violated turns that round: the claim is that one is violated.
	Violated bool
	// CheaperThan, if set, makes it and Flags those of the costs command. The claim is
	// that a lone first request always takes fewer messages under Flags.
	CheaperThan string
}

// A ruling is the verdict on a claim, a case or a test.
type ruling string

const (
	upheld    ruling = "holds"
	refuted   ruling = "fails"
	depends   ruling = "depends"
	unsettled ruling = "incomplete"
)

// The names in these types are promises to scripts.

type claimsJSON struct {
	Version string        `json:"version"`
	Claims  []judgedClaim `json:"claims"`
}

type judgedClaim struct {
	Topic   string       `json:"topic"`
	Says    string       `json:"claim"`
	Verdict ruling       `json:"verdict"`
	Cases   []judgedCase `json:"cases"`
}

type judgedCase struct {
	When     string        `json:"when,omitempty"`
	Verdict  ruling        `json:"verdict"`
	Searches []shownSearch `json:"searches"`
}

// A shownSearch is a command, and what it finds.
type shownSearch struct {
	Command string `json:"command"`
	Bounds  string `json:"bounds"`
	Finding string `json:"finding"`
	// Verdicts has one for each property, and Messages is for the costs command.
	Verdicts map[string]explore.Verdict `json:"verdicts,omitempty"`
	Messages *costJSON                  `json:"messages_first,omitempty"`
}

func claimsCommand() command {
	return command{
		name: "claims", operands: "[TOPIC]", summary: "judge what is commonly taught, claim by claim",
		details: "Without a topic, every claim is judged. The verdicts are computed on each run.",
		offered: func(a App) bool { return len(a.Claims) > 0 },
		define: func(s *session, flags *flag.FlagSet) action {
			limits := limitFlags(flags)
			var asJSON bool
			jsonFlag(flags, &asJSON)
			return func(topics []string) (status, error) { return s.claims(topics, limits, asJSON) }
		},
	}
}

func (s *session) claims(topics []string, l *limits, asJSON bool) (worst status, err error) {
	chosen, err := namedOrAll("topic", topics, s.Claims, func(c Claim) string { return c.Topic })
	if err != nil {
		return 0, err
	}
	ctx, cancel := within(s.ctx, l.timeout)
	defer cancel()
	all := claimsJSON{Version: version.Number}
	for _, c := range chosen {
		judged, err := s.judgeClaim(ctx, c, l)
		if err != nil {
			return 0, err
		}
		all.Claims = append(all.Claims, judged)
		if !asJSON {
			s.writeClaim(judged)
		}
		if judged.Verdict == unsettled {
			worst = exitStopped
		}
	}
	if asJSON {
		s.writeJSON(all)
	} else {
		s.printf("A claim that holds is proved for the bounds shown, and for no others.\n")
	}
	return worst, nil
}

func (s *session) judgeClaim(ctx context.Context, c Claim, l *limits) (judgedClaim, error) {
	judged := judgedClaim{Topic: c.Topic, Says: c.Says}
	var rulings []ruling
	for _, one := range c.Cases {
		result, err := s.judgeCase(ctx, one, l)
		if err != nil {
			return judged, fmt.Errorf("claim %q: %w", c.Says, err)
		}
		judged.Cases, rulings = append(judged.Cases, result), append(rulings, result.Verdict)
	}
	switch {
	case slices.Contains(rulings, upheld) && slices.Contains(rulings, refuted):
		judged.Verdict = depends
	case len(rulings) == 0 || slices.Contains(rulings, unsettled):
		judged.Verdict = unsettled
	default:
		judged.Verdict = rulings[0]
	}
	return judged, nil
}

func (s *session) judgeCase(ctx context.Context, c Case, l *limits) (judgedCase, error) {
	judged := judgedCase{When: c.When, Verdict: unsettled}
	var rulings []ruling
	for _, t := range c.Tests {
		run := s.testProperties
		if t.CheaperThan != "" {
			run = s.testCosts
		}
		verdict, shown, err := run(ctx, t, l)
		if err != nil {
			return judged, err
		}
		judged.Searches, rulings = append(judged.Searches, shown...), append(rulings, verdict)
	}
	if slices.Contains(rulings, refuted) {
		judged.Verdict = refuted
	} else if len(rulings) > 0 && !slices.Contains(rulings, unsettled) {
		judged.Verdict = upheld
	}
	return judged, nil
}

func rule(asClaimed bool) ruling {
	if asClaimed {
		return upheld
	}
	return refuted
}

func (s *session) testProperties(ctx context.Context, t Test, l *limits) (ruling, []shownSearch, error) {
	report, err := s.ask(ctx, t.Flags, l)
	if err != nil {
		return "", nil, err
	}
	shown := shownSearch{
		Command:  s.commandLine(strings.Fields(t.Flags)...),
		Bounds:   report.Assumptions(),
		Verdicts: map[string]explore.Verdict{},
	}
	var findings []string
	for _, r := range report.Results {
		finding := r.Property + " " + string(r.Verdict)
		if r.Trace != nil {
			finding += " in " + prose.Count(int64(len(r.Trace.Steps)), "step")
		}
		if len(report.Settings.Rounds) == 0 {
			finding += " (" + r.Rounds.String() + ")"
		}
		findings, shown.Verdicts[r.Property] = append(findings, finding), r.Verdict
	}
	shown.Finding = strings.Join(findings, ", ")
	if !report.Has(explore.Violated) && report.Has(explore.Incomplete) {
		return unsettled, []shownSearch{shown}, nil
	}
	return rule(report.Has(explore.Violated) == t.Violated), []shownSearch{shown}, nil
}

func (s *session) testCosts(ctx context.Context, t Test, l *limits) (_ ruling, shown []shownSearch, _ error) {
	var costs []explore.Cost
	for _, line := range []string{t.Flags, t.CheaperThan} {
		flags := newFlagSet()
		q := s.costFlags(flags)
		if err := parseLine(flags, line); err != nil {
			return "", nil, err
		}
		rows, err := q.measure(ctx, l)
		if err != nil {
			return "", nil, err
		} else if len(rows) > 1 {
			return "", nil, fmt.Errorf("-proto is missing from %q", line)
		}
		cost := rows[0].First.Messages
		costs, shown = append(costs, cost), append(shown, shownSearch{
			Command: s.commandLine(strings.Fields("costs " + line)...), Bounds: rows[0].Verdicts.Assumptions(),
			Finding: costText(cost) + " messages for a lone request", Messages: new(costAsJSON(cost)),
		})
	}
	if slices.ContainsFunc(costs, func(c explore.Cost) bool { return c.Partial || !c.Found }) {
		return unsettled, shown, nil
	}
	return rule(!costs[0].Unbounded && costs[0].Most < costs[1].Least), shown, nil
}

func (s *session) writeClaim(c judgedClaim) {
	const margin = "         "
	s.paragraph(fmt.Sprintf("%-8s ", strings.ToUpper(string(c.Verdict))), c.Says)
	for _, one := range c.Cases {
		indent := margin
		if one.When != "" {
			s.paragraph(margin+string(one.Verdict)+" ", one.When+":")
			indent += "  "
		}
		for _, shown := range one.Searches {
			s.printf("%s$ %s\n", indent, shown.Command)
			for bounds := range strings.SplitSeq(shown.Bounds, "\n") {
				s.printf("%s  %s\n", indent, printable.Line(bounds))
			}
			s.paragraph(indent+"  ", shown.Finding)
		}
	}
	s.printf("\n")
}
