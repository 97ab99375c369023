// Package events splits a Jepsen history, in EDN or JSON, into its events.
package events

import (
	"bytes"
	"fmt"
)

// Raw is an event as the file has it. A field that is absent, nil or null is
// empty; strings and keywords have lost their quotes and colon.
type Raw struct {
	Line                                int
	Process, Type, F, Key, Fence, Index string
}

// field returns where the value of the named field goes, or nil to skip it.
func (r *Raw) field(name string) *string {
	switch name {
	case "process":
		return &r.Process
	case "type":
		return &r.Type
	case "f":
		return &r.F
	case "key":
		return &r.Key
	case "fence":
		return &r.Fence
	case "index":
		return &r.Index
	}
	return nil
}

// Each calls visit on every event of text, in order. Errors name their line.
func Each(text []byte, visit func(Raw) error) error {
	lines := &lineCounter{text: text}
	located := func(offset int, event Raw) error {
		event.Line = lines.at(offset)
		return visit(event)
	}
	// The first field's name tells the formats apart: JSON has it in quotes.
	read := readEDN
	if bytes.HasPrefix(bytes.TrimLeft(text, "[{"+blanks), []byte(`"`)) {
		read = readJSON
	}
	if offset, err := read(text, located); err != nil {
		return fmt.Errorf("line %d: %w", lines.at(offset), err)
	}
	return nil
}

const blanks = " \t\r\n"

// lineCounter turns offsets, which must not decrease, into line numbers.
type lineCounter struct {
	text           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	for ; c.offset < min(offset, len(c.text)); c.offset++ {
		rest := c.text[c.offset:]
		if rest[0] == '\n' || rest[0] == '\r' && !bytes.HasPrefix(rest, []byte("\r\n")) {
			c.breaks++
		}
	}
	return c.breaks + 1
}
