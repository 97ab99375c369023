package playground

import (
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Catalog is all that the page offers to choose from.
type Catalog struct {
	Version   string     `json:"version"`
	Protocols []protocol `json:"protocols"`
	Puzzles   []Puzzle   `json:"puzzles"`
}

type protocol struct {
	Name       string        `json:"name"`
	Idea       string        `json:"idea"`
	Network    model.Network `json:"network"`
	Timed      bool          `json:"timed"`
	Options    []option      `json:"options"`
	Faults     []described   `json:"faults"`
	Properties []described   `json:"properties"`
}

type option struct {
	described
	Choices []string `json:"choices"`
	Default string   `json:"default"`
}

type described struct {
	Name string `json:"name"`
	Help string `json:"help"`
}

func (p *Program) catalog() Catalog {
	c := Catalog{Version: version.Number, Puzzles: p.Puzzles}
	for _, each := range p.Protocols {
		c.Protocols = append(c.Protocols, describe(each))
	}
	return c
}

func describe(p system.Protocol) protocol {
	about := p.About()
	d := protocol{Name: about.Name, Idea: about.Idea, Network: about.Network, Timed: about.Timed}
	for _, o := range p.Options() {
		value := o.Value
		if value == "" {
			value = o.Default
		}
		d.Options = append(d.Options, option{described{o.Name, o.Help}, o.Choices, value})
	}
	for _, fault := range system.AllFaults {
		if fault.Kind == model.FalseAlarm && !about.Detector || fault.Kind == model.Cancel && !about.Cancellable {
			continue
		}
		d.Faults = append(d.Faults, described{fault.Flag, strings.ReplaceAll(fault.Help, "`K`", "so many")})
	}
	all, _ := properties.All(p) // choosing the protocol shows the error
	for _, property := range all {
		d.Properties = append(d.Properties, described{property.Name, property.Says})
	}
	return d
}
