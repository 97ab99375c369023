package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// maxDepth is the deepest nesting read, the same as in encoding/json.
const maxDepth = 10000

var (
	errCutShort = errors.New("the file ends in the middle of an event")
	errTrailing = errors.New("text after the end of the history")
	errTooDeep  = fmt.Errorf("values are nested more than %d deep", maxDepth)

	closers   = [256]byte{'(': ')', '[': ']', '{': '}'}
	endsToken = func() (set [256]bool) {
		for _, c := range []byte(blanks + `,;"()[]{}`) {
			set[c] = true
		}
		return set
	}()
)

// ednScanner finds where EDN values start and end without building them: most
// of a history is skipped, and a decoder would not say on which line it is.
type ednScanner struct {
	text []byte
	at   int
}

// readEDN reads maps, bare or in one vector or list. It returns the offset of
// the event that an error is about.
func readEDN(text []byte, visit func(int, Raw) error) (int, error) {
	s := &ednScanner{text: text}
	if err := s.skipBlanks(0); err != nil {
		return s.at, err
	}
	var closer byte
	if s.sees("[") || s.sees("(") {
		closer = closers[text[s.at]]
		s.at++
	}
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
		event, err := s.event()
		if err == nil {
			err = visit(start, event)
		}
		if err != nil {
			return start, err
		}
	}
}

func (s *ednScanner) sees(prefix string) bool {
	return len(s.text)-s.at >= len(prefix) && string(s.text[s.at:s.at+len(prefix)]) == prefix
}

func (s *ednScanner) event() (event Raw, err error) {
	if s.sees("#") { // a record, as in #jepsen.history.Op{...}
		s.skipToken()
		if err := s.skipBlanks(0); err != nil {
			return event, err
		}
	}
	if !s.sees("{") {
		return event, errors.New(`expected an event, such as {:process 0 :type :invoke :f :acquire} or {"process":0,"type":"invoke","f":"acquire"}`)
	}
	s.at++
	for {
		if err := s.skipBlanks(1); err != nil {
			return event, err
		}
		if s.sees("}") {
			s.at++
			return event, nil
		}
		name, err := s.value(1)
		if err != nil {
			return event, err
		}
		value, err := s.value(1)
		if err != nil {
			return event, err
		}
		field := event.field(string(bytes.TrimPrefix(name, []byte(":"))))
		if field == nil {
			continue
		}
		if *field != "" {
			return event, fmt.Errorf("the event has %s twice", name)
		}
		if *field, err = ednText(value); err != nil {
			return event, err
		}
	}
}

func ednText(value []byte) (string, error) {
	switch {
	case string(value) == "nil":
		return "", nil
	case value[0] == '"':
		// EDN's escapes are JSON's, but its strings may hold raw line breaks.
		var text string
		if json.Unmarshal([]byte(escapeBreaks.Replace(string(value))), &text) != nil {
			return "", fmt.Errorf("bad string %.40q", value)
		}
		return text, nil
	case closers[value[0]] != 0: // [a, b] and [a b] are one name
		return strings.Join(strings.FieldsFunc(string(value), func(r rune) bool {
			return strings.ContainsRune(","+blanks, r)
		}), " "), nil
	}
	return string(bytes.TrimPrefix(value, []byte(":"))), nil
}

var escapeBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// skipBlanks skips white space, commas, comments and values discarded by #_.
func (s *ednScanner) skipBlanks(depth int) error {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == ' ' || c == ',' || c == '\n' || c == '\r' || c == '\t':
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
func (s *ednScanner) skipToken() {
	for s.at++; s.at < len(s.text) && !endsToken[s.text[s.at]]; {
		s.at++
	}
}

// value returns the text of the next value, without its tag.
func (s *ednScanner) value(depth int) ([]byte, error) {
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
	case c == '#' && !s.sees("##"): // a tag or a set, but not ##Inf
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

func (s *ednScanner) skipCollection(depth int) error {
	closer := closers[s.text[s.at]]
	for s.at++; ; {
		if err := s.skipBlanks(depth); err != nil {
			return err
		}
		if s.at < len(s.text) && s.text[s.at] == closer {
			s.at++
			return nil
		}
		if _, err := s.value(depth + 1); err != nil {
			return err
		}
	}
}

func (s *ednScanner) skipString() error {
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
