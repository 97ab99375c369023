package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
)

func decodeOutput[T any](t *testing.T, args ...string) (object T) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := app.Run(t.Context(), append(args, "-json"), nil, &stdout, &stderr); status > 1 {
		t.Fatalf("%v: exit %d: %s", args, status, &stderr)
	}
	if err := json.Unmarshal(stdout.Bytes(), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

type printedClaims struct {
	Claims []struct {
		Verdict string
		Cases   []struct {
			Verdict  string
			Searches []printedSearch
		}
	}
}

type printedSearch struct {
	Command  string
	Verdicts map[string]string
	Messages struct{ Most float64 } `json:"messages_first"`
}

// A claim that depends is given as the verdicts of its cases.
func TestClaimsAndTheirCommands(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		topic, want string
		long        bool
	}{
		{"central", "holds holds/fails holds fails/holds/fails", false},
		{"ring", "holds/fails holds", false},
		{"lamport", "holds/fails/holds fails", true},
		{"ricart-agrawala", "holds holds holds", true},
		{"voting", "holds holds holds fails holds/fails/fails holds/fails", false},
		{"maekawa", "holds holds holds", true},
		{"ft-ring", "fails/fails/holds/fails holds/fails", false},
		{"quiz", "holds/fails holds/fails/fails", false},
		{"lease", "holds/fails/fails holds", false},
		{"leader-election", "holds/fails", false},
		{"zookeeper", "holds/fails", false},
		{"redlock", "holds/fails/fails/holds", true},
	} {
		t.Run(c.topic, func(t *testing.T) {
			if c.long && os.Getenv("DMXCHECK_LONG") != "1" {
				t.Skip("set DMXCHECK_LONG=1")
			}
			if got := verdictsOn(t, c.topic); got != c.want {
				t.Errorf("%s, want %s", got, c.want)
			}
		})
	}
}

func verdictsOn(t *testing.T, topic string) string {
	t.Helper()
	var verdicts []string
	for _, c := range decodeOutput[printedClaims](t, "claims", topic).Claims {
		var cases []string
		for _, one := range c.Cases {
			cases = append(cases, one.Verdict)
			for _, search := range one.Searches {
				repeatSearch(t, search)
			}
		}
		if c.Verdict == "depends" {
			c.Verdict = strings.Join(cases, "/")
		}
		verdicts = append(verdicts, c.Verdict)
	}
	return strings.Join(verdicts, " ")
}

func repeatSearch(t *testing.T, printed printedSearch) {
	t.Helper()
	again := decodeOutput[struct {
		Results   []struct{ Property, Verdict string }
		Protocols []struct {
			Costs map[string]struct{ Most float64 }
		}
	}](t, strings.Fields(strings.ReplaceAll(printed.Command, "'", ""))[1:]...)
	verdicts := map[string]string{}
	for _, r := range again.Results {
		verdicts[r.Property] = r.Verdict
	}
	sameCost := again.Protocols == nil || again.Protocols[0].Costs["messages_first"] == printed.Messages
	if !maps.Equal(verdicts, printed.Verdicts) || !sameCost {
		t.Errorf("%s gives %+v, but claims printed %+v", printed.Command, again, printed)
	}
}
