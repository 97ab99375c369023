// Package printable makes text from a protocol or a file safe to show.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Line spells out, as Go would in a string, whatever in text could break a line,
// move a terminal's cursor or reorder what it shows. It leaves its own results alone.
func Line(text string) string {
	if isPrintableASCII(text) {
		return text
	}
	text = strings.ToValidUTF8(text, string(unicode.ReplacementChar))
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var line strings.Builder
	for _, r := range text {
		if hidden(r) {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// isPrintableASCII is a quick test that most text passes.
func isPrintableASCII(text string) bool {
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' {
			return false
		}
	}
	return true
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }
