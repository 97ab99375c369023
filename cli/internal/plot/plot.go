// Package plot draws line charts side by side, as one SVG image.
package plot

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// A Figure is some charts of the same series, over the same whole numbers.
type Figure struct {
	Title, XLabel string
	// Series are the names in the legend.
	Series []string
	X      []int
	Charts []Chart
	// Note, if any, stands below the legend.
	Note string
}

// A Chart has a line for each series.
type Chart struct {
	Title string
	// Y[series][i] is the value at X[i], or NaN for a gap.
	Y [][]float64
}

// The layout, in pixels.
const (
	chartWidth, chartHeight = 280.0, 240.0
	// The room to the left of each chart, above them all, and between them and the legend.
	left, top, below = 72.0, 76.0, 64.0
	margin           = 24.0
	legendRow        = 20.0
	legendColumn     = 200.0
)

// The colours are those of Okabe and Ito, which the colour-blind can tell apart. Series
// of the same colour differ in their dashes.
var (
	colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"}
	dashes  = []string{"none", "7 3", "2 3", "9 3 2 3"}
)

func stroke(series int) string {
	dash := dashes[series/len(colours)%len(dashes)]
	return fmt.Sprintf(`stroke="%s" stroke-dasharray="%s" stroke-width="2"`, colours[series%len(colours)], dash)
}

type canvas struct{ bytes.Buffer }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) text(x, y float64, attributes, text string) {
	c.printf(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, html.EscapeString(text))
}

// SVG draws the figure.
func (f Figure) SVG() []byte {
	width := float64(len(f.Charts))*(left+chartWidth) + margin
	columns := max(int((width-left)/legendColumn), 1)
	legendTop := top + chartHeight + below
	noteTop := legendTop + float64((len(f.Series)+columns-1)/columns)*legendRow
	var c canvas
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="sans-serif" font-size="12" fill="#222">`, width, noteTop+margin)
	c.printf(`<title>%s</title><rect width="100%%" height="100%%" fill="white"/>`, html.EscapeString(f.Title))
	c.text(margin, 28, `font-size="15" font-weight="bold"`, f.Title)
	for i, chart := range f.Charts {
		c.printf(`<g transform="translate(%.0f %.0f)">`, left+float64(i)*(left+chartWidth), top)
		f.drawChart(&c, chart)
		c.printf(`</g>`)
	}
	for i, name := range f.Series {
		x := left + float64(i%columns)*legendColumn
		y := legendTop + float64(i/columns)*legendRow
		c.printf(`<path d="M%.0f %.0f h28" %s/>`, x, y-4, stroke(i))
		c.text(x+36, y, "", name)
	}
	c.text(left, noteTop+4, `fill="#666"`, f.Note)
	c.printf(`</svg>`)
	return c.Bytes()
}

func (f Figure) drawChart(c *canvas, chart Chart) {
	axis := axisFor(slices.Concat(chart.Y...))
	toY := func(value float64) float64 { return chartHeight * (1 - axis.share(value)) }
	for _, tick := range axis.ticks {
		c.printf(`<path d="M0 %.1f h%.0f" stroke="#ddd"/>`, toY(tick), chartWidth)
		c.text(-8, toY(tick)+4, `text-anchor="end"`, humanize.Commaf(math.Round(tick*1e9)/1e9))
	}
	if axis.logarithmic {
		chart.Title += ", log scale"
	}
	for _, x := range f.X {
		c.printf(`<path d="M%.1f %.0f v4" stroke="#666"/>`, f.toX(x), chartHeight)
	}
	f.labelX(c)
	c.printf(`<path d="M0 0 V%.0f H%.0f" fill="none" stroke="#666"/>`, chartHeight, chartWidth)
	c.text(chartWidth/2, -14, `text-anchor="middle" font-weight="bold"`, chart.Title)
	c.text(chartWidth/2, chartHeight+38, `text-anchor="middle"`, f.XLabel)

	for series, values := range chart.Y {
		var path strings.Builder
		move := "M"
		for i, value := range values {
			if math.IsNaN(value) {
				move = "M"
				continue
			}
			x, y := f.toX(f.X[i]), toY(value)
			fmt.Fprintf(&path, "%s%.1f %.1f ", move, x, y)
			move = "L"
			c.printf(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x, y, colours[series%len(colours)])
		}
		c.printf(`<path d="%s" fill="none" %s/>`, &path, stroke(series))
	}
}

// toX leaves a little room at both ends of the axis.
func (f Figure) toX(x int) float64 {
	const inset = 14
	least, most := f.X[0], f.X[len(f.X)-1]
	if least == most {
		return chartWidth / 2
	}
	return inset + (chartWidth-2*inset)*float64(x-least)/float64(most-least)
}

// labelX leaves out a label that would touch the one before it.
func (f Figure) labelX(c *canvas) {
	const room = 20
	last := math.Inf(-1)
	for _, x := range f.X {
		if at := f.toX(x); at-last >= room {
			c.text(at, chartHeight+18, `text-anchor="middle"`, fmt.Sprint(x))
			last = at
		}
	}
}
