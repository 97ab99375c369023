// Package events splits a Jepsen history into its events. It reads EDN, JSON and Jepsen's text form.
package events

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// Raw is an event as the file has it. It is valid only during the visit.
type Raw struct {
	Line   int
	fields []Value // names and values in turn
}

// Get follows a path of field names and list positions. Names match whatever their case.
func (r Raw) Get(path []string) (Value, error) {
	if len(path) == 0 {
		return Value{}, nil
	}
	var found Value
	for i := 0; i < len(r.fields); i += 2 {
		if !r.fields[i].isNamed(path[0]) {
			continue
		}
		if found.text != nil {
			return Value{}, fmt.Errorf("the event has %s twice", r.fields[i].text)
		}
		found = r.fields[i+1]
	}
	for _, step := range path[1:] {
		found = found.Get(step)
	}
	return found, nil
}

// A visitor gets an event's offset and its fields.
type visitor func(offset int, fields []Value) error

var (
	errCutShort = errors.New("the file ends in the middle of an event")
	errTrailing = errors.New("text after the end of the history")
)

// Each calls visit on every event of text, in order. Errors name their line. If the writer died in the middle of the
// last line, that line is left out and its number returned.
func Each(text []byte, visit func(Raw) error) (cutLine int, _ error) {
	lines := &lineCounter{text: text}
	start := bytes.TrimLeft(text, blanks)
	read := readEDN
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(start, "[{"+blanks), []byte(`"`)): // JSON has its field names in quotes
		read = readJSON
	case len(start) > 0 && strings.IndexByte(":0123456789", start[0]) >= 0:
		read = readText
	}
	offset, err := read(text, func(offset int, fields []Value) error {
		return visit(Raw{lines.at(offset), fields})
	})
	if err == nil {
		return 0, nil
	}
	// A list without its end may lack any number of events.
	isList := start[0] == '[' || start[0] == '('
	if errors.Is(err, errCutShort) && !isList && !bytes.ContainsAny(text[offset:], "\r\n") {
		return lines.at(offset), nil
	}
	return 0, fmt.Errorf("line %d: %w", lines.at(offset), err)
}

const blanks = " \t\r\n"

// lineCounter turns offsets, which must not decrease, into line numbers.
type lineCounter struct {
	text           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	passed := c.text[c.offset:offset]
	count := func(ending string) int { return bytes.Count(passed, []byte(ending)) }
	c.breaks += count("\n") + count("\r") - count("\r\n")
	c.offset = offset
	return c.breaks + 1
}
