package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonText is any JSON value, as text.
type jsonText string

func (t *jsonText) UnmarshalJSON(value []byte) error {
	switch {
	case value[0] == '"':
		return json.Unmarshal(value, (*string)(t))
	case value[0] == '[' || value[0] == '{':
		var compact bytes.Buffer
		err := json.Compact(&compact, value)
		*t = jsonText(compact.String())
		return err
	case string(value) != "null":
		*t = jsonText(value)
	}
	return nil
}

// readJSON reads an array of objects, or bare objects. It returns the offset
// of the event that an error is about.
func readJSON(text []byte, visit func(int, Raw) error) (int, error) {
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
	for decoder.More() {
		start := next()
		var e struct{ Process, Type, F, Key, Fence, Index jsonText }
		err := decoder.Decode(&e)
		if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
			return start, errors.New("an event must be a JSON object")
		} else if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
			return start, errCutShort
		} else if err != nil {
			return start, fmt.Errorf("bad JSON: %w", err)
		}
		if err := visit(start, Raw{
			Process: string(e.Process), Type: string(e.Type), F: string(e.F),
			Key: string(e.Key), Fence: string(e.Fence), Index: string(e.Index),
		}); err != nil {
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
