package model_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/model"
)

func TestValuesSurviveJSON(t *testing.T) {
	type message struct {
		model.Ticket
		Nobody model.Node
		Voters model.Set
		Since  map[model.Stamp]model.Set
		Next   map[model.Node]model.Ticket
	}
	rapid.Check(t, func(t *rapid.T) {
		stamp := model.Stamp(clock.At(rapid.IntRange(0, math.MaxInt).Draw(t, "stamp")))
		node := anyNode.Draw(t, "node")
		set := model.SetOf(rapid.SliceOf(anyNode).Draw(t, "set")...)
		sent := message{
			Ticket: model.Ticket{TS: stamp, Node: node},
			Voters: set,
			Since:  map[model.Stamp]model.Set{stamp: set},
			Next:   map[model.Node]model.Ticket{node: {}, 0: {TS: stamp}},
		}
		text, err := json.Marshal(sent)
		if err != nil {
			t.Fatal(err)
		}
		var got message
		if err := json.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("%s is read as %#v, error %v", text, got, err)
		}
	})
}

func TestBadStampsAndSetsAreRefused(t *testing.T) {
	for _, text := range []string{"", "-1", "1.5", "9223372036854775808", "P1"} {
		if new(model.Stamp).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q passes for a stamp", text)
		}
	}
	for _, text := range []string{"{", "{P1", "P1,", "{none}", "P1 P2", "{{}}"} {
		if new(model.Set).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q passes for a set", text)
		}
	}
}

func TestAStampPrintsAsItsNumber(t *testing.T) {
	got := fmt.Sprintf("%v %[1]s %[1]q %03[1]d %#[1]v", model.Stamp(clock.At(12)))
	if want := `12 12 "12" 012 12`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzSetText(f *testing.F) {
	for _, seed := range []string{"{}", "{P1,S2}", " 1, 2 ", "{,}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var set, again model.Set
		if set.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := again.UnmarshalText([]byte(set.String())); err != nil || again != set {
			t.Errorf("%q is %v, which is read as %v, error %v", text, set, again, err)
		}
	})
}
