// Package textfile reads text as people's editors save it.
package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader reads r as UTF-8, or as its byte order mark says.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadAll reads through [NewReader]. It fails with tooLarge if the text has more bytes than the limit.
func ReadAll(r io.Reader, limit int64, tooLarge error) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(NewReader(r), limit+1))
	if int64(len(text)) > limit {
		return nil, tooLarge
	}
	return text, err
}
