// Package words fits text into columns, as a terminal counts them.
package words

import (
	"regexp"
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

// Pack joins parts into as few lines as fit in the columns. It breaks no part.
func Pack(parts []string, separator string, columns int) (lines []string) {
	used := 0
	for _, part := range parts {
		used += len(separator) + Width(part)
		if lines != nil && used <= columns {
			lines[len(lines)-1] += separator + part
		} else {
			lines, used = append(lines, part), Width(part)
		}
	}
	return lines
}

// Wrap breaks one line into several, inside a word only if it must.
func Wrap(text string, columns int) (lines []string) {
	for line := range strings.SplitSeq(wordwrap.WrapString(text, uint(columns)), "\n") {
		lines = append(lines, strings.Split(ruler.Wrap(line, columns), "\n")...)
	}
	return lines
}

// item is a word of a value, such as P12 or "(1,P2)", with what follows it up to the next.
var item = regexp.MustCompile(`\([^()]*\)[ ,]*|[^ ,(]+[ ,]*|.`)

// Difference returns the items of now that were not so before, with one item on each side.
// An ellipsis stands for the rest: "…P7,P8,P9,…".
func Difference(before, now string) string {
	old, items := item.FindAllString(before, -1), item.FindAllString(now, -1)
	shorter := min(len(old), len(items))
	sameFirst := 0
	for sameFirst < shorter && old[sameFirst] == items[sameFirst] {
		sameFirst++
	}
	sameLast := 0
	for sameFirst+sameLast < shorter && old[len(old)-1-sameLast] == items[len(items)-1-sameLast] {
		sameLast++
	}
	if sameLast > 1 {
		items = append(items[:len(items)-sameLast+1], "…")
	}
	if sameFirst > 1 {
		items = append([]string{"…"}, items[sameFirst-1:]...)
	}
	return strings.Join(items, "")
}
