// Package system hands protocols to the command line, which takes them in one list
// whatever their types of state and message are.
package system

import (
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Protocol is a [model.Protocol] without its type parameters.
type Protocol = system.Protocol

// Of wraps a protocol.
func Of[S, M any](p model.Protocol[S, M]) Protocol { return system.Of(p) }
