// Package words fits text into columns, as a terminal counts them.
package words

import (
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/mitchellh/go-wordwrap"
)

// ruler ignores the locale, so that a picture is the same everywhere.
var ruler = &runewidth.Condition{StrictEmojiNeutral: true}

// Width is the number of columns that text takes.
func Width(text string) int { return ruler.StringWidth(text) }

// Clip cuts text short, with an ellipsis, if it is wider than columns.
func Clip(text string, columns int) string {
	// Any number of combining marks fit in a column, so bytes have a limit too.
	if most := 16 * columns; len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return ruler.Truncate(text, columns, "…")
}

// Pad adds spaces to text that is narrower than columns.
func Pad(text string, columns int) string { return ruler.FillRight(text, columns) }

// Wrap breaks one line into several, inside a word only if it must.
func Wrap(text string, columns int) (lines []string) {
	for line := range strings.SplitSeq(wordwrap.WrapString(text, uint(columns)), "\n") {
		lines = append(lines, strings.Split(ruler.Wrap(line, columns), "\n")...)
	}
	return lines
}
