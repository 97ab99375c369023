package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/textfile"
	"github.com/dmxcheck/dmxcheck/properties/history/internal/events"
)

// maxBytes is the size of the largest history read.
const maxBytes = 1 << 30

var errTooLarge = errors.New("the history is larger than 1 GiB")

// Read reads up to 1 GiB of Jepsen events, as EDN, a JSON array, JSON Lines or Jepsen's text form.
// A history without any call on a lock is an error.
func Read(r io.Reader) (*History, error) { return Format{}.Read(Log{Reader: r}) }

// A Log is the events that one writer recorded.
type Log struct {
	Name string // for reports
	io.Reader
}

// Read is like the function [Read], and merges the logs by the times of their events.
func (f Format) Read(logs ...Log) (*History, error) {
	p, err := f.parser()
	if err != nil {
		return nil, err
	}
	var readers []*logReader
	room := int64(maxBytes)
	for i, log := range logs {
		r := &logReader{parser: p, processes: map[string]*process{}, bystanders: map[string]error{}}
		if len(logs) > 1 {
			r.name = cmp.Or(log.Name, fmt.Sprintf("log %d", i+1))
		}
		text, err := textfile.ReadAll(log, room, errTooLarge)
		if err == nil {
			err = r.readAll(text)
		}
		if err != nil {
			return nil, r.about(err)
		}
		room -= int64(len(text))
		readers = append(readers, r)
	}
	if err := p.checkPaths(); err != nil {
		return nil, err
	}
	return merge(readers, f)
}

// A logReader reads one log.
type logReader struct {
	*parser
	name      string // empty if it is the only one
	events    []*Event
	processes map[string]*process
	notes     []string
	// bystanders has the keyword processes that do something other than use a lock, and the error if they do both.
	bystanders map[string]error
}

func (r *logReader) about(err error) error {
	if r.name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", printable.Line(r.name), err)
}

func (r *logReader) readAll(text []byte) error {
	cutLine, err := events.Each(text, r.add)
	if err != nil {
		return err
	}
	if cutLine > 0 {
		place := Event{Log: r.name, Line: cutLine}.place()
		r.notes = append(r.notes, fmt.Sprintf("The last event, on %s, is cut short and was left out", place))
	}
	if len(r.events) == 0 {
		r.notes = append(r.notes, fmt.Sprintf("There are no calls in %s", printable.Line(r.name)))
	}
	for _, e := range r.events {
		if err := r.bystanders[e.Process]; err != nil {
			return err
		}
	}
	return r.settleKeys()
}

func (r *logReader) add(raw events.Raw) error {
	var fields record
	if err := r.read(raw, &fields, processField, fField); err != nil {
		return err
	}
	name, f := fields.text[processField], fields.text[fField]
	p := r.processes[name]
	switch {
	case name == "nemesis" || r.ignores(f):
		return nil
	case p == nil && name != "" && !isNumber(name) && fields.text[typeField] == unsure && operations[f] == "":
		return nil // Jepsen's processes that are not clients log what they do as info
	case p == nil && fields.keywordProcess && (operations[f] == "" || fields.text[typeField] == unsure):
		if r.bystanders[name] == nil && operations[f] == "" {
			r.bystanders[name] = fmt.Errorf("line %d: %w", raw.Line, unknownOperation(f))
		}
		return nil
	}
	e, err := r.event(raw, &fields)
	if err != nil {
		return err
	}
	if p == nil {
		p = &process{name: quoted(name), first: e}
		r.processes[e.Process] = p
	} else if e.timed && p.last.timed && e.At < p.last.At {
		return fmt.Errorf("the time of %v goes back since line %d; "+
			"if two logs were joined here, give them as two files", p, p.last.Line)
	}
	p.last = e
	e.Log, e.process = r.name, p
	r.events = append(r.events, e)
	return nil
}

func isNumber(name string) bool { return strings.Trim(name, "-0123456789") == "" }

// settleKeys keeps the keys that came from [key value] pairs only if the log has no other way to name its locks.
func (r *logReader) settleKeys() error {
	var paired, unpaired *Event
	named := false
	for _, e := range r.events {
		named = named || e.Key != "" && !e.keyFromValue
		switch {
		case e.Type != invoke:
		case e.keyFromValue:
			paired = cmp.Or(paired, e)
		default:
			unpaired = cmp.Or(unpaired, e)
		}
	}
	switch {
	case named || paired == nil:
		for _, e := range r.events {
			if e.keyFromValue {
				e.Key = ""
			}
		}
	case unpaired != nil:
		return fmt.Errorf("the value on line %d looks like a [key value] pair, but not that on line %d; "+
			"say where the key is (-field key=value.0), or that there is none (-field key=)",
			paired.Line, unpaired.Line)
	default:
		r.notes = append(r.notes, "Each value was read as a [key value] pair, whose key names the lock")
	}
	return nil
}
