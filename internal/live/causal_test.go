package live

import (
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestAPacketWaitsForThoseThatCausedIt(t *testing.T) {
	sys, err := system.New(system.Of(protocols.Ring{}), model.Settings{Nodes: 3})
	if err != nil {
		t.Fatal(err)
	}
	body := sys.Initial(3).Sends[0].Body
	releaseAll := func(c *causalOrder) (senders []model.Node) {
		for p, ok := c.release(); ok; p, ok = c.release() {
			senders = append(senders, p.From)
		}
		return senders
	}
	// P1 writes to P2 and P3 in one step, and P2 then writes to P3.
	sends := []system.Message{{From: 1, To: 2, Body: body}, {From: 1, To: 3, Body: body}, {From: 2, To: 3, Body: body}}
	past := newCausalOrder(sys, 1).count(sends[:2])
	second := newCausalOrder(sys, 2)
	second.hold(Packet{Message: sends[0], Note: past})
	releaseAll(second)
	effect := Packet{Message: sends[2], Note: second.count(sends[2:])}

	// The effect is free once its cause has arrived, or never will.
	loss := Packet{Message: system.Message{From: 1}, Note: &Note{Lost: ErrLeft}}
	for _, cause := range []Packet{{Message: sends[1], Note: past}, loss} {
		third := newCausalOrder(sys, 3)
		third.hold(effect)
		if early := releaseAll(third); early != nil {
			t.Fatal("the effect was released before its cause")
		}
		third.hold(cause)
		if order := releaseAll(third); !slices.Equal(order, []model.Node{1, 2}) {
			t.Errorf("released the packets of %v", order)
		}
	}
}
