// Package playground answers the questions of the playground's page: what there is to choose
// from, what a run looks like and how it can go on, and what a check finds. It keeps no state.
// The page names a system by the flags of the command line, and a run by its steps in words.
package playground

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// A Program is what the playground needs of the command line.
type Program struct {
	Protocols []system.Protocol
	Puzzles   []Puzzle
	// Plan reads the flags of the main command.
	Plan func(ctx context.Context, flags []string) (Search, error)
	// Progress is told about a check under way.
	Progress func(explore.Progress)
}

// A Search is what some flags ask for.
type Search struct {
	Protocol system.Protocol
	Options  []explore.Option
	// Doubts are worth showing if nothing is found.
	Doubts []string
}

// A Puzzle is a quiz's scenario under one reading, to be reached by hand.
type Puzzle struct {
	Quiz     string   `json:"quiz"`
	Question string   `json:"question"`
	Reading  string   `json:"reading"`
	Flags    []string `json:"flags"`
	// IfPossible and IfImpossible are the answers.
	IfPossible   string `json:"ifPossible"`
	IfImpossible string `json:"ifImpossible"`
}

// A Run is a system and some steps in it, or else a trace that today's code cannot take.
type Run struct {
	Flags []string `json:"flags"`
	Steps []string `json:"steps"`
	// Cycle is how many of the last steps repeat for ever.
	Cycle int `json:"cycle"`
	// Property, unless empty, is judged besides those that the flags ask for.
	Property string `json:"property"`
	// Saved is the text of a trace file that is only shown.
	Saved string `json:"saved,omitempty"`
}

// A Request is one question of the page's.
type Request struct {
	// Do is catalog, position, check, open or export.
	Do string `json:"do"`
	Run
	// At is how many of the steps have been taken.
	At int `json:"at"`
	// File is the content of the one to open.
	File []byte `json:"file"`
	// Format is that of an export: json, svg or html.
	Format string `json:"format"`
}

// Answer takes a [Request] in JSON, and returns an object with an "answer" or an "error".
func (p *Program) Answer(ctx context.Context, request []byte) []byte {
	answer, err := p.answer(ctx, request)
	if err == nil {
		var reply []byte
		reply, err = json.Marshal(map[string]any{"answer": answer})
		if err == nil {
			return reply
		}
	}
	reply, _ := json.Marshal(map[string]string{"error": err.Error()}) // which cannot fail
	return reply
}

func (p *Program) answer(ctx context.Context, request []byte) (any, error) {
	var r Request
	if err := json.Unmarshal(request, &r); err != nil {
		return nil, err
	}
	switch r.Do {
	case "catalog":
		return p.catalog(), nil
	case "position":
		return p.position(ctx, r.Run, r.At)
	case "check":
		return p.check(ctx, r.Flags)
	case "open":
		return p.open(ctx, r.File)
	case "export":
		return p.export(ctx, r.Run, r.At, r.Format)
	}
	return nil, fmt.Errorf("there is no request %q", r.Do)
}
