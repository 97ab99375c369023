package main

import (
	"bytes"
	"encoding/json"
	"maps"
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
		Cases   []struct{ Searches []printedSearch }
	}
}

type printedSearch struct {
	Command  string
	Verdicts map[string]string
	Messages struct{ Most float64 } `json:"messages_first"`
}

func TestClaimsAndTheirCommands(t *testing.T) {
	t.Chdir(t.TempDir())
	for topic, want := range map[string]string{
		"central":         "holds depends holds depends",
		"ring":            "depends holds",
		"lamport":         "depends fails",
		"ricart-agrawala": "holds holds holds",
		"voting":          "holds holds holds fails depends depends",
		"maekawa":         "holds holds",
		"ft-ring":         "depends",
		"quiz":            "depends depends",
	} {
		var got []string
		for _, c := range decodeOutput[printedClaims](t, "claims", topic).Claims {
			got = append(got, c.Verdict)
			for _, one := range c.Cases {
				for _, search := range one.Searches {
					repeatSearch(t, search)
				}
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %v, want %s", topic, got, want)
		}
	}
}

func repeatSearch(t *testing.T, printed printedSearch) {
	t.Helper()
	again := decodeOutput[struct {
		Results   []struct{ Property, Verdict string }
		Protocols []struct {
			Costs map[string]struct{ Most float64 }
		}
	}](t, strings.Fields(printed.Command)[1:]...)
	verdicts := map[string]string{}
	for _, r := range again.Results {
		verdicts[r.Property] = r.Verdict
	}
	sameCost := again.Protocols == nil || again.Protocols[0].Costs["messages_first"] == printed.Messages
	if !maps.Equal(verdicts, printed.Verdicts) || !sameCost {
		t.Errorf("%s gives %+v, but claims printed %+v", printed.Command, again, printed)
	}
}
