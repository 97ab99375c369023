package steplog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/dmxcheck/dmxcheck/internal/textfile"
	"github.com/dmxcheck/dmxcheck/model"
)

// maxBytes is the size of the largest file that is read.
const maxBytes = 256 << 20

var errTooLarge = errors.New("the log is larger than the limit of 256 MiB")

// A Log is what the nodes of one run have written, to any number of files.
type Log struct {
	// Header is nil until a file has been read.
	Header *Header
	lines  map[model.Node][]line
}

// IsLog reports whether a text begins as a log does.
func IsLog(text []byte) bool {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	var l line
	return bytes.HasPrefix(first, []byte(`{"node":`)) && json.Unmarshal(first, &l) == nil && l.Event == Start
}

// Read adds a file. Its last line may be cut short, as a process that is killed leaves it.
func (l *Log) Read(name string, r io.Reader) error {
	text, err := textfile.ReadAll(r, maxBytes, errTooLarge)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	number, found := 0, false
	for data := range bytes.Lines(text) {
		number++
		if len(bytes.TrimSpace(data)) == 0 {
			continue
		}
		next := line{file: name, number: number}
		err := json.Unmarshal(data, &next)
		if err != nil && found && !bytes.HasSuffix(data, []byte("\n")) {
			break
		}
		if err != nil || next.Node == 0 || next.Event == "" {
			return next.errorf("this is not a line that a running lock has logged")
		}
		if err := l.add(next); err != nil {
			return err
		}
		found = true
	}
	if !found {
		return fmt.Errorf("%s: the log is empty", name)
	}
	return nil
}

func (l *Log) add(next line) error {
	earlier := l.lines[next.Node]
	switch h := next.Header; {
	case next.Event != Start && earlier == nil:
		return next.errorf("the log of %v does not begin with its start, so it cannot be replayed", next.Node)
	case next.Event != Start:
	case earlier != nil:
		return next.errorf("%v starts a second time; give the logs of one run, each once", next.Node)
	case h == nil || h.Format != formatVersion:
		return next.errorf("the log is not of format %d, which is the one that this release reads", formatVersion)
	case l.Header == nil:
		l.Header, l.lines = h, map[model.Node][]line{}
	case h.Protocol != l.Header.Protocol || h.Nodes != l.Header.Nodes || !maps.Equal(h.Options, l.Header.Options):
		return next.errorf("%v has another protocol, N or options than the nodes before it", next.Node)
	}
	l.lines[next.Node] = append(earlier, next)
	return nil
}

func (l *line) errorf(format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", l.file, l.number, fmt.Errorf(format, args...))
}
