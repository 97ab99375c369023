// Package tracefile has what saved traces and typed steps share: their limits, and how they are read.
package tracefile

import (
	"bytes"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/dmxcheck/dmxcheck/internal/textfile"
)

// Format is the version of the trace files that this release writes. Each format only adds
// fields to the one before, so older files need no migration.
const Format = 2

// CycleMark stands before the first step of a cycle, in reports and typed traces.
const CycleMark = "repeat for ever:"

// The limits of a trace, saved or typed.
const (
	MaxSteps = 200_000
	MaxBytes = 128 << 20
)

// The errors for a trace past a limit.
var (
	ErrTooLong  = fmt.Errorf("the trace is longer than the limit of %s steps", humanize.Comma(MaxSteps))
	ErrTooLarge = fmt.Errorf("the trace is larger than the limit of %s", humanize.IBytes(MaxBytes))
)

// ReadText reads a saved or typed trace as UTF-8, or as its byte order mark says.
func ReadText(r io.Reader) ([]byte, error) { return textfile.ReadAll(r, MaxBytes, ErrTooLarge) }

// IsSaved tells the text of a saved trace, even a damaged one, from typed steps.
func IsSaved(text []byte) bool { return OpensObject(text) || bytes.Contains(text, []byte("\n{")) }

// OpensObject reports whether the text starts as a JSON object does.
func OpensObject(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }
