package system_test

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

func TestBadSettingsAreRefused(t *testing.T) {
	for want, settings := range map[string]model.Settings{
		"N must be from 1 to 100, not 0":  {},
		"not 101":                         {Nodes: 101},
		"there is no network":             {Nodes: 2, Network: 9},
		"requester P3 is not one of":      {Nodes: 2, Requesters: []model.Node{3}},
		"requester P1 is listed twice":    {Nodes: 2, Requesters: []model.Node{1, 1}},
		"2 numbers of rounds for 3":       {Nodes: 3, Rounds: model.Rounds{1, 2}},
		"rounds must be from 1 to 1000":   {Nodes: 2, Rounds: model.Rounds{0}},
		"drop steps must be from 0 to 15": {Nodes: 2, Faults: model.Faults{Drops: 16}},
		"only a crashed node restarts":    {Nodes: 2, Faults: model.Faults{Restarts: 1}},
		"at least one must be there":      {Nodes: 2, Faults: model.Faults{Joins: 2}},
		"has no failure detector":         {Nodes: 2, Faults: model.Faults{Suspicions: 1}},
		"no effect without crashes":       {Nodes: 2, CrashIdleOnly: true},
	} {
		if _, err := system.New(system.Of(puppet{}), settings); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type inert struct{}

func (inert) Step(s model.Ticket, _ model.Event[int], _ model.Effects[int]) model.Ticket { return s }

type tunedLock struct {
	inert
	Order  string       `opt:"order" choices:"arrival,lowest"`
	Eager  bool         `opt:"eager"`
	Quorum int8         `opt:"quorum"`
	Turns  model.Rounds `opt:"turns"`
}

func TestAboutHasDefaults(t *testing.T) {
	want := model.About{Name: "tuned-lock", Network: model.Unordered, Clocked: true,
		Permits: 1, Promises: []string{"mutex", "deadlock", "starvation", "fifo"},
	}
	if got := system.Of(&tunedLock{}).About(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOptionsAreSetOnACopy(t *testing.T) {
	for _, original := range []system.Protocol{system.Of(tunedLock{Quorum: 1}), system.Of(&tunedLock{Quorum: 1})} {
		p, want := original, map[string]string{"order": "lowest", "eager": "true", "quorum": "-3", "turns": "2,inf"}
		for name, value := range want {
			var err error
			p, err = p.WithOption(name, value)
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := p.ChangedOptions(); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if got := p.WithoutOptions().ChangedOptions(); got != nil {
			t.Errorf("%v were not cleared", got)
		}
		if got := original.ChangedOptions(); !maps.Equal(got, map[string]string{"quorum": "1"}) {
			t.Errorf("the original became %v", got)
		}
	}
}

func TestTheFirstChoiceIsTheEmptyString(t *testing.T) {
	p, err := system.Of(tunedLock{Order: "lowest"}).WithOption("order", "arrival")
	if got := p.Value().Interface().(tunedLock).Order; err != nil || got != "" {
		t.Errorf("got %q, error %v", got, err)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for option, want := range map[string]string{
		"oder=lowest": "order", "order=lowset": "lowest", "eager=yes": "true",
		"quorum=200": "not a whole number in range", "turns=0": "not a number of rounds",
	} {
		name, value, _ := strings.Cut(option, "=")
		if _, err := system.Of(tunedLock{}).WithOption(name, value); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", option, err, want)
		}
	}
	type hidden struct {
		inert
		secret bool `opt:"secret"`
	}
	type pointed struct{ *tunedLock }
	for want, p := range map[string]system.Protocol{
		"option order":                        system.Of(tunedLock{Order: "random"}),
		"must be an exported field":           system.Of(hidden{secret: true}),
		"order is behind an embedded pointer": system.Of(pointed{}),
	} {
		if _, err := system.New(p, model.Settings{Nodes: 1}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSqueezeKeepsOrderBelowTheSlowestClockAndDistancesAbove(t *testing.T) {
	inUse := []int{3, 7, 10, 12, 15}
	squeeze := system.Squeeze(inUse, 10)
	for value, want := range map[int]int{0: 0, 3: 1, 7: 2, 10: 3, 12: 5, 15: 8} {
		if got := squeeze(value); got != want {
			t.Errorf("%d becomes %d, want %d", value, got, want)
		}
	}
}
