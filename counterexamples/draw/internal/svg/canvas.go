package svg

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
)

type point struct{ x, y float64 }

// toward returns the point at a distance from p on the way to q.
func (p point) toward(q point, distance float64) point {
	part := distance / math.Hypot(q.x-p.x, q.y-p.y)
	// The conversions forbid fused arithmetic, which would round differently on some machines.
	return point{p.x + float64((q.x-p.x)*part), p.y + float64((q.y-p.y)*part)}
}

func (p point) plus(x, y float64) point { return point{p.x + x, p.y + y} }

func (p point) String() string { return number(p.x) + " " + number(p.y) }

func number(x float64) string {
	if whole := int(x); float64(whole) == x {
		return strconv.Itoa(whole) // most are, and this is several times as fast
	}
	return strings.TrimSuffix(strconv.FormatFloat(x, 'f', 1, 64), ".0")
}

// A pen draws lines; dashes is a stroke-dasharray, or empty.
type pen struct {
	color  string
	width  float64
	dashes string
}

func (p pen) String() string {
	attributes := fmt.Sprintf(`stroke="%s" stroke-width="%g"`, p.color, p.width)
	if p.dashes != "" {
		attributes += ` stroke-dasharray="` + p.dashes + `"`
	}
	return attributes
}

// A font writes text; anchor is a text-anchor, or empty.
type font struct {
	size   float64
	color  string
	bold   bool
	anchor string
}

// width is room enough in the widest typeface that a viewer is likely to choose:
// DejaVu Sans, which stands in for Helvetica on many Linux machines.
func (f font) width(text string) float64 {
	hundredths := 0
	for _, r := range text {
		hundredths += advance(r)
	}
	if f.bold {
		hundredths += hundredths / 6
	}
	return math.Ceil(float64(hundredths) * f.size / 100)
}

// advance is a character's width, in hundredths of the font's size.
func advance(r rune) int {
	switch {
	case strings.ContainsRune(" .,'ijlIJ", r):
		return 32
	case strings.ContainsRune(":;()[]-/!tfr", r):
		return 41
	case strings.ContainsRune("MWm@%", r) || r > unicode.MaxASCII:
		return 100
	case strings.ContainsRune("DGHNOQUw&<>=+#~^", r):
		return 84
	case unicode.IsUpper(r):
		return 70
	}
	return 64
}

// wrap starts with lines that narrow letters would fill, and shortens them until all fit.
func (f font) wrap(text string, width float64) []string {
	for columns := int(width / f.size * 2.3); ; columns -= 1 + columns/16 {
		lines := words.Wrap(text, columns)
		if columns < 10 || !slices.ContainsFunc(lines, func(line string) bool { return f.width(line) > width }) {
			return lines
		}
	}
}

// A canvas has only plain shapes with their own attributes: programs for slides
// differ in what they make of style sheets and markers.
type canvas struct{ bytes.Buffer }

func (c *canvas) printf(format string, args ...any) {
	fmt.Fprintf(c, format, args...)
	c.WriteByte('\n')
}

func (c *canvas) line(from, to point, p pen) { c.printf(`<path d="M%v L%v" %v/>`, from, to, p) }

func (c *canvas) box(corner point, width, height, radius float64, fill string) {
	c.printf(`<rect x="%s" y="%s" width="%s" height="%s" rx="%g" fill="%s"/>`,
		number(corner.x), number(corner.y), number(width), number(height), radius, fill)
}

func (c *canvas) dot(at point, radius float64, fill, rim string) {
	c.printf(`<circle cx="%s" cy="%s" r="%g" fill="%s" %v/>`,
		number(at.x), number(at.y), radius, fill, pen{color: rim, width: 1.5})
}

func (c *canvas) cross(at point, arm float64) {
	c.printf(`<path d="M%v L%v M%v L%v" %v stroke-linecap="round"/>`,
		at.plus(-arm, -arm), at.plus(arm, arm), at.plus(-arm, arm), at.plus(arm, -arm), pen{color: red, width: 2.5})
}

// shifted draws lower down.
func (c *canvas) shifted(by float64, draw func(*canvas)) {
	c.printf(`<g transform="translate(0 %s)">`, number(by))
	draw(c)
	c.printf(`</g>`)
}

// curve bends toward via. It is straight if via is from.
func (c *canvas) curve(from, via, to point, p pen) {
	if via == from {
		c.line(from, to, p)
	} else {
		c.printf(`<path d="M%v Q%v %v" fill="none" %v/>`, from, via, to, p)
	}
}

func (c *canvas) arrow(from, via, tip point, p pen, fill string) {
	base := tip.toward(via, 8)
	dx, dy := (tip.y-base.y)*3/8, (base.x-tip.x)*3/8
	c.curve(from, via, base, p)
	c.printf(`<path d="M%v L%v L%vZ" fill="%s" stroke="%s"/>`,
		tip, base.plus(dx, dy), base.plus(-dx, -dy), fill, p.color)
}

// text is the one way for words to get into a picture. They are centred on at.y.
func (c *canvas) text(at point, f font, text string) {
	attributes := ""
	if f.bold {
		attributes += ` font-weight="bold"`
	}
	if f.anchor != "" {
		attributes += ` text-anchor="` + f.anchor + `"`
	}
	c.printf(`<text x="%s" y="%s" font-size="%g" fill="%s"%s>%s</text>`,
		number(at.x), number(at.y+math.Round(f.size/3)), f.size, f.color, attributes, html.EscapeString(text))
}

// image wraps what was drawn, and names it for those who cannot see it.
func (c *canvas) image(name string, width, height float64) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]s" height="%[2]s" `+
		`viewBox="0 0 %[1]s %[2]s" font-family="Helvetica, Arial, sans-serif" role="img" aria-label="%s">`+
		"\n%s</svg>\n",
		number(width), number(height), html.EscapeString(name), c.String())
}
