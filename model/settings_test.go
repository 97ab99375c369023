package model_test

import (
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/model"
)

func TestRoundsText(t *testing.T) {
	for text, want := range map[string]model.Rounds{
		"2": {2}, "2, 1": {2, 1}, "INF": {model.Unbounded}, "inf,3": {model.Unbounded, 3},
		"": nil, "0": nil, "-1": nil, "2,": nil, "1.5": nil, "99999999999999999999": nil,
	} {
		var got model.Rounds
		if err := got.UnmarshalText([]byte(text)); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %v, error %v; want %v", text, got, err, want)
		}
	}
}

func FuzzRoundsText(f *testing.F) {
	for _, seed := range []string{"1", "2,inf", " +3 , Inf", ",", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var rounds, again model.Rounds
		if rounds.UnmarshalText([]byte(text)) != nil {
			return
		}
		written, _ := rounds.MarshalText()
		if err := again.UnmarshalText(written); err != nil || !slices.Equal(again, rounds) {
			t.Errorf("%q is %v, which is read as %v, error %v", text, rounds, again, err)
		}
	})
}

func TestNetworkText(t *testing.T) {
	for text, want := range map[string]model.Network{
		"fifo": model.FIFO, "Unordered": model.Unordered, "CAUSAL": model.Causal, "default": 0, "": 0, "tcp": 0,
	} {
		var got model.Network
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, error %v; want %v", text, got, err, want)
		}
	}
}

func TestSettingsSayAllThatIsAssumed(t *testing.T) {
	for want, settings := range map[string]model.Settings{
		"N=2, 1 round, fifo network, no faults": {
			Nodes: 2, Requesters: []model.Node{1, 2}, Rounds: model.Rounds{1}, Network: model.FIFO,
		},
		"N=2, requesters P2 P1, 2,inf rounds, causal network, no faults, no prompts": {
			Nodes: 2, Requesters: []model.Node{2, 1}, Rounds: model.Rounds{2, model.Unbounded},
			Network: model.Causal, NoPrompts: true,
		},
		"N=3, unordered network, up to 1 crash and 2 lost messages (only nodes that never requested crash)": {
			Nodes: 3, Network: model.Unordered, Faults: model.Faults{Crashes: 1, Drops: 2}, CrashIdleOnly: true,
		},
	} {
		if got := settings.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
