// Package page puts a diagram into a web page, with the state at every step.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/svg"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Write writes the page of a valid trace.
func Write(w io.Writer, t *counterexamples.Trace, line *timeline.Timeline) error {
	page, err := template.New("page").Parse(markup)
	if err != nil {
		return err
	}
	diagram := svg.New(line, svg.Layout{Room: 400})
	// A browser takes the hash after it has made every line end a plain one.
	code := strings.ReplaceAll(script, "\r\n", "\n")
	hash := sha256.Sum256([]byte(code))
	return page.Execute(w, map[string]any{
		"Timeline": line, "Width": diagram.Width, "Run": runOf(t, diagram), "Captions": captionsOf(diagram),
		"Names": template.HTML(diagram.Names()), "Body": template.HTML(diagram.Body()),
		"Legend": template.HTML(strings.Join(diagram.Legend(), "")), "Style": template.CSS(style + svg.DarkStyle()),
		"Script": template.JS(code), "Hash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

// A caption is a step's words, beside its row of the diagram.
type caption struct {
	timeline.Row
	Height float64
}

// captionsOf starts with an empty one, for the row before the first step.
func captionsOf(d *svg.Diagram) []caption {
	captions := make([]caption, 1, len(d.Steps)+1)
	captions[0].Height = d.Tops[1]
	for _, step := range d.Steps {
		captions = append(captions, caption{step, d.Tops[step.Number+1] - d.Tops[step.Number]})
	}
	return captions
}
