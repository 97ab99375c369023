package events

import (
	"bytes"
	"errors"
)

var errShortLine = errors.New("a line of Jepsen's text form has a process, a type, an operation and a value")

// readText reads Jepsen's history.txt. Each line has a process, a type, an operation and a value, as EDN, and then
// perhaps an error, as plain text. It returns the offset of the line that an error is about.
func readText(text []byte, visit visitor) (int, error) {
	for start := 0; start < len(text); {
		length := bytes.IndexAny(text[start:], "\r\n")
		ended := length >= 0
		if !ended {
			length = len(text) - start
		}
		fields, err := textFields(text[start : start+length])
		if ended && errors.Is(err, errCutShort) {
			err = errShortLine
		}
		if err == nil && fields != nil {
			err = visit(start, fields)
		}
		if err != nil {
			return start, err
		}
		start += length + 1
	}
	return 0, nil
}

func textFields(line []byte) (fields []Value, _ error) {
	s := scanner{text: line}
	for _, name := range []string{"process", "type", "f", "value"} {
		if err := s.skipBlanks(0); err != nil {
			return nil, err
		}
		if s.at == len(line) && (name == "process" || name == "value") {
			return fields, nil
		}
		value, err := s.value(0)
		if err != nil {
			return nil, err
		}
		fields = append(fields, Value{text: []byte(name)}, Value{text: value})
	}
	return append(fields, Value{text: []byte("error")}, Value{bytes.TrimSpace(line[s.at:]), plainSyntax}), nil
}
