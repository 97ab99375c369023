package events

import "fmt"

// maxDepth is the deepest nesting read, the same as in encoding/json.
const maxDepth = 10000

var (
	errTooDeep = fmt.Errorf("values are nested more than %d deep", maxDepth)

	closers   = [256]byte{'(': ')', '[': ']', '{': '}'}
	endsToken = func() (set [256]bool) {
		for _, c := range []byte(blanks + `,;"()[]{}`) {
			set[c] = true
		}
		return set
	}()
)

// A scanner finds where values start and end without building them: most of a history is skipped, and a decoder
// would not say on which line it is. It reads EDN, and JSON that is known to be valid.
type scanner struct {
	text   []byte
	at     int
	syntax syntax
}

func (s *scanner) sees(prefix string) bool {
	return len(s.text)-s.at >= len(prefix) && string(s.text[s.at:s.at+len(prefix)]) == prefix
}

// items appends the members of the collection that starts here.
func (s *scanner) items(items []Value) ([]Value, error) {
	err := s.collection(0, func(text []byte) { items = append(items, Value{text, s.syntax}) })
	if err != nil {
		return nil, err
	}
	return items, nil
}

// skipBlanks skips white space, commas, comments and values discarded by #_.
func (s *scanner) skipBlanks(depth int) error {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == ' ' || c == ',' || c == '\n' || c == '\r' || c == '\t' || c == ':' && s.syntax == jsonSyntax:
			s.at++
		case c == ';':
			for s.at < len(s.text) && !s.sees("\n") && !s.sees("\r") {
				s.at++
			}
		case s.sees("#_"):
			s.at += 2
			if _, err := s.value(depth + 1); err != nil {
				return err
			}
		default:
			return nil
		}
	}
	return nil
}

// skipToken skips one byte, and then all up to a delimiter.
func (s *scanner) skipToken() {
	s.at++
	for s.at < len(s.text) && !endsToken[s.text[s.at]] {
		s.at++
	}
}

// value returns the text of the next value, without its tag.
func (s *scanner) value(depth int) ([]byte, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if err := s.skipBlanks(depth); err != nil {
		return nil, err
	}
	if s.at == len(s.text) {
		return nil, errCutShort
	}
	start := s.at
	var err error
	switch c := s.text[start]; {
	case closers[c] != 0:
		err = s.skipCollection(depth)
	case c == ')' || c == ']' || c == '}':
		err = fmt.Errorf("found %c where a value should be", c)
	case c == '"':
		err = s.skipString()
	case s.sees("#{"): // a set
		s.at++
		err = s.skipCollection(depth)
	case c == '#' && !s.sees("##"): // a tag, but not ##Inf
		s.skipToken()
		return s.value(depth + 1)
	case c == '\\' && start+1 < len(s.text): // a character, perhaps a delimiter
		s.at++
		s.skipToken()
	default:
		s.skipToken()
	}
	return s.text[start:s.at], err
}

func (s *scanner) skipCollection(depth int) error { return s.collection(depth, func([]byte) {}) }

// collection visits the members of the one that starts here.
func (s *scanner) collection(depth int, visit func(text []byte)) error {
	closer := closers[s.text[s.at]]
	s.at++
	for {
		if err := s.skipBlanks(depth); err != nil {
			return err
		}
		if s.at < len(s.text) && s.text[s.at] == closer {
			s.at++
			return nil
		}
		text, err := s.value(depth + 1)
		if err != nil {
			return err
		}
		visit(text)
	}
}

func (s *scanner) skipString() error {
	for i := s.at + 1; i < len(s.text); i++ {
		switch s.text[i] {
		case '\\':
			i++
		case '"':
			s.at = i + 1
			return nil
		}
	}
	return errCutShort
}
