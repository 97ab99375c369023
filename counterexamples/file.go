package counterexamples

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
)

// MaxSteps is the length of the longest trace, saved or typed.
const MaxSteps = tracefile.MaxSteps

// WriteJSON writes the trace's file: a line for each field, node and step.
func (t *Trace) WriteJSON(w io.Writer) error {
	if len(t.Steps) > MaxSteps {
		return tracefile.ErrTooLong
	}
	// The steps are most of a file, so they are encoded only once, straight into it.
	head := *t
	head.Steps = []Step{}
	var compact, file bytes.Buffer
	if err := encode(&compact, &head); err != nil {
		return err
	}
	// What was just encoded decodes without fail.
	fields := json.NewDecoder(&compact)
	_, _ = fields.Token()
	for separator := "{"; fields.More(); separator = "," {
		var value json.RawMessage
		var items []json.RawMessage
		name, _ := fields.Token()
		_ = fields.Decode(&value)
		fmt.Fprintf(&file, "%s\n  %q: ", separator, name)
		var err error
		switch {
		case name == "steps" && len(t.Steps) > 0:
			err = encodeLines(&file, t.Steps)
		case json.Unmarshal(value, &items) == nil && len(items) > 0:
			err = encodeLines(&file, items)
		default:
			file.Write(value)
		}
		if err != nil {
			return err
		}
	}
	file.WriteString("\n}\n")
	if file.Len() > tracefile.MaxBytes {
		return tracefile.ErrTooLarge
	}
	_, err := file.WriteTo(w)
	return err
}

// encodeLines writes a list with a line for each item.
func encodeLines[T any](file *bytes.Buffer, items []T) error {
	before := "["
	for i := range items {
		file.WriteString(before + "\n    ")
		if err := encode(file, &items[i]); err != nil {
			return err
		}
		before = ","
	}
	file.WriteString("\n  ]")
	return nil
}

// encode writes JSON that people can read: "P1 <- P2" stays as it is.
func encode(file *bytes.Buffer, value any) error {
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	file.Truncate(file.Len() - len("\n"))
	return nil
}

// Load reads a saved trace; see [Parse].
func Load(path string) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := tracefile.ReadText(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	t, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Parse decodes a saved trace, and checks that it hangs together: every node,
// kind and phase exists, every step suits its node's phase, and every message
// that a step takes is in flight.
func Parse(text []byte) (*Trace, error) {
	// A newer format may differ in everything but its version.
	var version struct {
		Format int
		// They take no memory here, so that too many are refused before they do.
		Steps []struct{}
	}
	err := json.Unmarshal(text, &version)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case !tracefile.OpensObject(text):
		return nil, errors.New("not a saved trace: one starts with {, and has nothing before that")
	case isSyntax && isCutOff(text):
		return nil, fmt.Errorf("the trace is cut off: it ends in the middle, at line %d", lineAt(text, syntax.Offset))
	case isSyntax:
		return nil, fmt.Errorf("the trace is damaged at line %d: %w", lineAt(text, syntax.Offset), err)
	case version.Format < 1:
		return nil, errors.New(`not a saved trace: it has no "format" version that is a whole number`)
	case version.Format > tracefile.Format:
		return nil, fmt.Errorf("the trace has format %d, and this release reads up to %d: use a newer dmxcheck",
			version.Format, tracefile.Format)
	case len(version.Steps) > MaxSteps:
		return nil, tracefile.ErrTooLong
	}

	t := new(Trace)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(t)
	if err == nil {
		err = t.validate()
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := lineAt(text, mistyped.Offset)
		err = fmt.Errorf("%s cannot be a JSON %s (line %d)", mistyped.Field, mistyped.Value, line)
	}
	if err != nil {
		return nil, errors.New("the trace is damaged: " + printable.Line(err.Error()))
	}
	return t, nil
}

func isCutOff(text []byte) bool {
	return errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(&struct{}{}), io.ErrUnexpectedEOF)
}

// lineAt is the line of the last of the first n bytes.
func lineAt(text []byte, n int64) int { return 1 + bytes.Count(text[:max(n-1, 0)], []byte("\n")) }
