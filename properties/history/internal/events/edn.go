package events

import (
	"errors"
	"fmt"
)

var errNoEvent = errors.New(`expected an event, such as {:process 0 :type :invoke :f :acquire} ` +
	`or {"process":0,"type":"invoke","f":"acquire"}`)

// readEDN reads maps, bare or in one vector or list. It returns the offset of
// the event that an error is about.
func readEDN(text []byte, visit visitor) (int, error) {
	s := &scanner{text: text}
	if err := s.skipBlanks(0); err != nil {
		return s.at, err
	}
	var closer byte
	if s.sees("[") || s.sees("(") {
		closer = closers[text[s.at]]
		s.at++
	}
	var fields []Value
	for closed := false; ; {
		err := s.skipBlanks(0)
		start := s.at
		switch {
		case err != nil:
			return start, err
		case start == len(text) && closer != 0 && !closed:
			return start, fmt.Errorf("the history lacks its closing %c", closer)
		case start == len(text):
			return 0, nil
		case closed:
			return start, errTrailing
		case closer != 0 && text[start] == closer:
			closed = true
			s.at++
			continue
		}
		fields, err = s.event(fields[:0])
		if err == nil {
			err = visit(start, fields)
		}
		if err != nil {
			return start, err
		}
	}
}

// event appends the names and values of the map that starts here.
func (s *scanner) event(fields []Value) ([]Value, error) {
	if s.sees("#") { // a record, as in #jepsen.history.Op{...}
		s.skipToken()
		if err := s.skipBlanks(0); err != nil {
			return nil, err
		}
	}
	if s.at == len(s.text) {
		return nil, errCutShort
	}
	if !s.sees("{") {
		return nil, errNoEvent
	}
	fields, err := s.items(fields)
	if len(fields)%2 == 1 {
		return nil, errors.New("found } where a value should be")
	}
	return fields, err
}
