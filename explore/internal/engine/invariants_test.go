package engine

import (
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// An invariant costs the reduction only the deliveries that change what it reads.
func TestAnInvariantKeepsTheReductionForWhatItDoesNotRead(t *testing.T) {
	reads := map[string]func(v system.View, node model.Node){
		"phases":      func(v system.View, node model.Node) { v.Phase(node) },
		"one node":    func(v system.View, _ model.Node) { v.Local(1) },
		"every node":  func(v system.View, node model.Node) { v.Local(node) },
		"every inbox": func(v system.View, node model.Node) { v.Inbox(node) },
	}
	const all = 4522
	for name, read := range reads {
		rule := system.Rule{Name: name, Role: system.Invariant, Broken: func(o system.Observation) bool {
			for _, node := range o.System.Nodes() {
				read(o.After, node)
			}
			return false
		}}
		e := build(t, system.Of(protocols.RicartAgrawala{}).WithRules(rule), model.Settings{Nodes: 3})
		o := e.Reduced(Query{Goals: goal(t, e.sys, name), Allowance: 40_000})
		wantFewer := !strings.HasPrefix(name, "every")
		if !o.Complete || o.Reduced != wantFewer || o.States < all != wantFewer {
			t.Errorf("reading %s: %+v of %d states", name, o, all)
		}
	}
}

// Each invariant is broken only while T is on its way, which the reduction would hide.
func TestAnInvariantSeesWhatItReads(t *testing.T) {
	const lines = letIn + "P2 a GO: become b, BYE S1\nP2 b T: enter, become c\nS2 a init: U S3\nS1 a BYE: become done"
	type view = model.View[string, string]
	served := func(v view) bool { return v.Vars(model.Helper(1)) == "done" }
	for name, broken := range map[string]func(view) bool{
		"phase": func(v view) bool { return served(v) && v.Phase(2) == model.Waiting },
		"state": func(v view) bool { return served(v) && v.Vars(2) == "b" },
		"inbox": func(v view) bool { return served(v) && len(v.InFlight(2)) > 0 },
	} {
		rule := model.Rule[string, string]{Name: name, Always: func(v view) bool { return !broken(v) }}
		e := build(t, system.Of(script{lines, 3}).WithRules(system.RuleOf(rule)), model.Settings{Nodes: 2})
		if !finds(t, e, e.Reduced, name) {
			t.Errorf("the reduction hides the %s", name)
		}
	}
}
