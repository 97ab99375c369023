package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// readJSON reads an array of objects, or bare objects. It returns the offset of the event that an error is about.
func readJSON(text []byte, visit visitor) (int, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	next := func() int {
		return len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], ","+blanks))
	}
	inArray := text[next()] == '['
	if inArray {
		if _, err := decoder.Token(); err != nil {
			return 0, err
		}
	}
	var object json.RawMessage
	var fields []Value
	for decoder.More() {
		start := next()
		err := decoder.Decode(&object)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
			return start, errCutShort
		case err != nil:
			return start, fmt.Errorf("bad JSON: %w", err)
		case object[0] != '{':
			return start, errors.New("an event must be a JSON object")
		}
		s := scanner{text: object, syntax: jsonSyntax}
		fields, err = s.items(fields[:0])
		if err == nil {
			err = visit(start, fields)
		}
		if err != nil {
			return start, err
		}
	}
	if inArray {
		if _, err := decoder.Token(); err != nil {
			return next(), errors.New("the history lacks its closing ]")
		}
	}
	if next() < len(text) {
		return next(), errTrailing
	}
	return 0, nil
}
