// Package dmxcheck holds the project's own source, which "dmxcheck new" copies into
// each module that it starts. To write a protocol, begin with package model.
package dmxcheck

import "embed"

// Source has the library, and the starter that a new module is made from.
//
//go:embed go.mod go.sum cli counterexamples explore internal model properties protocols examples/starter
var Source embed.FS
