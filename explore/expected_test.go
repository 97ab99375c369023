package explore

import (
	"encoding/csv"
	"flag"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

var builtIn = []system.Protocol{
	system.Of(protocols.Central{}), system.Of(protocols.Ring{}), system.Of(protocols.FairRing{}),
	system.Of(protocols.Lamport{}), system.Of(protocols.RicartAgrawala{}),
	system.Of(protocols.Voting{}), system.Of(protocols.Voting{Rescind: true}),
	system.Of(protocols.Maekawa{}), system.Of(protocols.Maekawa{Rescind: true}),
}

// configuration reads flags as they stand in testdata/expected.tsv.
func configuration(t testing.TB, line string) (p system.Protocol, s model.Settings) {
	t.Helper()
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.Func("proto", "", func(name string) error {
		for _, p = range builtIn {
			if p.About().Name == name {
				return nil
			}
		}
		return os.ErrNotExist
	})
	flags.Func("opt", "", func(option string) (err error) {
		name, value, _ := strings.Cut(option, "=")
		p, err = p.WithOption(name, value)
		return err
	})
	flags.Func("requesters", "", func(list string) error {
		for _, digit := range strings.ReplaceAll(list, ",", "") {
			s.Requesters = append(s.Requesters, model.Node(digit-'0'))
		}
		return nil
	})
	flags.IntVar(&s.Nodes, "n", 3, "")
	flags.TextVar(&s.Rounds, "rounds", model.Rounds{1}, "")
	flags.Func("net", "", func(name string) error { return s.Network.UnmarshalText([]byte(name)) })
	flags.IntVar(&s.Faults.Crashes, "crashes", 0, "")
	flags.IntVar(&s.Faults.Drops, "drops", 0, "")
	flags.IntVar(&s.Faults.Duplicates, "dups", 0, "")
	flags.IntVar(&s.Faults.Restarts, "restarts", 0, "")
	flags.IntVar(&s.Faults.Joins, "joins", 0, "")
	flags.IntVar(&s.Faults.Leaves, "leaves", 0, "")
	when, prompts := flags.String("crash-when", "", ""), flags.Bool("prompts", true, "")
	if err := flags.Parse(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	s.CrashIdleOnly, s.NoPrompts = *when == "idle", !*prompts
	return p, s
}

func run(t testing.TB, line string, options ...Option) *Report {
	t.Helper()
	p, settings := configuration(t, line)
	report, err := Run(t.Context(), p, append([]Option{Settings(settings)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// expectations come from an independent checker.
func expectations(t *testing.T) [][]string {
	t.Helper()
	file, err := os.Open("testdata/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func TestExpected(t *testing.T) {
	for _, row := range expectations(t) {
		line, property := row[0], row[1]
		verdict := Verdict(row[2])
		steps, states := row[3], row[4]
		t.Run(line+" "+property, func(t *testing.T) {
			r := run(t, line, Properties(property)).Results[0]
			if r.Verdict != verdict {
				t.Fatalf("verdict %s (%s), want %s", r.Verdict, r.Stopped, verdict)
			}
			if steps != "-" && (strconv.Itoa(len(r.Trace.Steps)) != steps || !r.Trace.Shortest) {
				t.Errorf("%d steps, shortest %v; want the shortest, of %s", len(r.Trace.Steps), r.Trace.Shortest, steps)
			}
			if states != "-" {
				r = run(t, line, Properties(property), Unreduced()).Results[0]
				if r.Verdict != verdict || strconv.FormatInt(r.States, 10) != states {
					t.Errorf("unreduced: %s with %d states, want %s with %s", r.Verdict, r.States, verdict, states)
				}
			}
		})
	}
}
