package events

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type syntax uint8

const (
	ednSyntax syntax = iota
	jsonSyntax
	plainSyntax // text that stands for itself
)

// maxCollection is the length of the longest collection that [Value.Text] takes.
const maxCollection = 1024

// A Value is the text of one well-formed value. The zero Value is absent.
type Value struct {
	text   []byte
	syntax syntax
}

// Absent reports whether v is missing, nil or null.
func (v Value) Absent() bool {
	return len(v.text) == 0 || string(v.text) == "nil" || v.syntax == jsonSyntax && string(v.text) == "null"
}

// IsKeyword reports whether v is an EDN keyword, such as :db.
func (v Value) IsKeyword() bool { return v.startsWith(":") }

// IsPair reports whether v is a list of two.
func (v Value) IsPair() bool { return v.startsWith("[") && len(v.items()) == 2 }

func (v Value) startsWith(prefix string) bool {
	return v.syntax != plainSyntax && bytes.HasPrefix(v.text, []byte(prefix))
}

func (v Value) isCollection() bool {
	return v.startsWith("[") || v.startsWith("(") || v.startsWith("{") || v.startsWith("#{")
}

func (v Value) isNamed(name string) bool {
	text := v.text
	switch text[0] {
	case ':':
		text = text[1:]
	case '"':
		text = text[1 : len(text)-1]
	}
	return len(text) == len(name) && strings.EqualFold(string(text), name)
}

func (v Value) items() []Value {
	if !v.isCollection() {
		return nil
	}
	s := scanner{text: bytes.TrimPrefix(v.text, []byte("#")), syntax: v.syntax}
	items, _ := s.items(nil) // it has been scanned before
	return items
}

// Get returns a field of a map by its name, or an item of a list by its position from 0.
func (v Value) Get(step string) Value {
	items := v.items()
	if v.startsWith("{") {
		for i := 0; i+1 < len(items); i += 2 {
			if items[i].isNamed(step) {
				return items[i+1]
			}
		}
	} else if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(items) {
		return items[i]
	}
	return Value{}
}

// Prose returns v for a person to read.
func (v Value) Prose() string {
	text, err := v.Text()
	if err != nil {
		return string(v.text)
	}
	return text
}

// Text spells v in one way, however the file does. Strings and keywords lose their quotes and colon.
func (v Value) Text() (string, error) {
	switch {
	case v.Absent():
		return "", nil
	case v.startsWith(`"`):
		return v.unquoted()
	case v.IsKeyword():
		return string(v.text[1:]), nil
	case v.isCollection() && len(v.text) > maxCollection:
		return "", fmt.Errorf("%.40q... is longer than %d bytes", v.text, maxCollection)
	}
	return v.canonical()
}

func (v Value) unquoted() (string, error) {
	if bytes.IndexByte(v.text, '\\') < 0 && utf8.Valid(v.text) {
		return string(v.text[1 : len(v.text)-1]), nil
	}
	// EDN's escapes are JSON's, but its strings may hold raw line breaks.
	var text string
	if json.Unmarshal([]byte(escapeBreaks.Replace(string(v.text))), &text) != nil {
		return "", fmt.Errorf("bad string %.40q", v.text)
	}
	return text, nil
}

var (
	escapeBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)
	wholeNumber  = regexp.MustCompile(`^\+?(-?\d+)(?:N|\.0+)?$`)
)

// canonical writes v as EDN, with sets and maps sorted.
func (v Value) canonical() (string, error) {
	switch {
	case v.Absent():
		return "nil", nil
	case v.startsWith(`"`):
		text, err := v.unquoted()
		return strconv.Quote(text), err
	case !v.isCollection() && bytes.ContainsAny(v.text, "+N."):
		return wholeNumber.ReplaceAllString(string(v.text), "$1"), nil
	case !v.isCollection():
		return string(v.text), nil
	}
	var parts []string
	for i, item := range v.items() {
		part, err := item.canonical()
		if err != nil {
			return "", err
		}
		if v.startsWith("{") && i%2 == 1 {
			parts[len(parts)-1] += " " + part
		} else {
			parts = append(parts, part)
		}
	}
	if v.startsWith("[") || v.startsWith("(") {
		return "[" + strings.Join(parts, " ") + "]", nil
	}
	slices.Sort(parts)
	opener, _, _ := bytes.Cut(v.text, []byte("{"))
	return string(opener) + "{" + strings.Join(parts, " ") + "}", nil
}
