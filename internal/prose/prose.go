// Package prose lays out the text of reports.
package prose

import (
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mitchellh/go-wordwrap"
)

// PageWidth is where text is wrapped.
const PageWidth = 96

// Hang wraps text to the right of a label.
func Hang(label, text string) string {
	wrapped := wordwrap.WrapString(text, uint(max(PageWidth-len(label), PageWidth/2)))
	return label + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", len(label)))
}

// NewTable aligns the cells, which tabs separate, of all lines written before its Flush.
func NewTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// Count is "1 state" or "1,505 states".
func Count(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}

// Group puts together the items that are alike, so that they are spoken of once. It keeps
// the order in which each group is first met.
func Group[T any](items []T, alike func(a, b T) bool) (groups [][]T) {
	for _, item := range items {
		if i := slices.IndexFunc(groups, func(group []T) bool { return alike(group[0], item) }); i >= 0 {
			groups[i] = append(groups[i], item)
		} else {
			groups = append(groups, []T{item})
		}
	}
	return groups
}

// FirstFew lists three items, and counts the rest by a noun: "a, b, c and 2 other messages".
func FirstFew(items []string, noun, conjunction string) string {
	const most = 3
	if len(items) > most {
		items = append(items[:most:most], english.Plural(len(items)-most, noun, ""))
	}
	return english.WordSeries(items, conjunction)
}
