package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/properties/history/internal/events"
)

// A Format says how to read the logs of another tool. The zero Format reads Jepsen's and a [Recorder]'s.
type Format struct {
	// Fields says where a field is kept, if not under its own name: {"key": "value.0", "fence": "value.token"}.
	// An empty path has the field ignored. The fields are process, type, f, key, fence, time, ttl, mode, index, error.
	Fields map[string]string
	// Ignore names operations to skip, such as "read".
	Ignore []string
	// TimeUnit is what a time of 1 stands for. Without it, times must be whole nanoseconds or RFC 3339 text.
	TimeUnit time.Duration
}

// A field is a part of an event.
type field int

const (
	processField field = iota
	typeField
	fField
	keyField
	fenceField
	timeField
	ttlField
	modeField
	indexField
	errorField
	fieldCount
)

var (
	fieldNames = []string{"process", "type", "f", "key", "fence", "time", "ttl", "mode", "index", "error"}
	eventTypes = []string{invoke, succeeded, failed, unsure}
	operations = map[string]string{
		acquire: acquire, "lock": acquire, "rlock": acquire,
		release: release, "unlock": release, "runlock": release,
		extend: extend, "refresh": extend,
		write: write,
	}
	isSharedMode = map[string]bool{"exclusive": false, "write": false, "shared": true, "read": true}
)

// maxErrorLength is how much of an event's error text is kept.
const maxErrorLength = 200

// A parser makes events of one format.
type parser struct {
	Format
	paths [fieldCount][]string
	found [fieldCount]bool  // some event had the field
	names map[string]string // one copy of each text that may come again
}

func (f Format) parser() (*parser, error) {
	p := &parser{Format: f, names: map[string]string{}}
	for i, name := range fieldNames {
		p.paths[i] = []string{name}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		i := slices.Index(fieldNames, name)
		if i < 0 {
			return nil, suggest.Unknown("field", name, fieldNames)
		}
		p.paths[i] = strings.FieldsFunc(f.Fields[name], func(r rune) bool { return r == '.' })
	}
	if f.TimeUnit < 0 {
		return nil, errors.New("the unit of time is negative")
	}
	return p, nil
}

// moved reports whether the format says where a field is.
func (p *parser) moved(f field) bool {
	_, moved := p.Fields[fieldNames[f]]
	return moved
}

func (p *parser) ignores(operation string) bool {
	return slices.ContainsFunc(p.Ignore, func(name string) bool { return strings.EqualFold(name, operation) })
}

func (p *parser) intern(text string) string {
	if known, ok := p.names[text]; ok {
		return known
	}
	p.names[text] = text
	return text
}

// A record is the text of an event's fields.
type record struct {
	text           [fieldCount]string
	keywordProcess bool
	keyFromValue   bool
}

// read fills in the fields from first to last.
func (p *parser) read(raw events.Raw, r *record, first, last field) error {
	for f := first; f <= last; f++ {
		value, err := raw.Get(p.paths[f])
		p.found[f] = p.found[f] || !value.Absent()
		switch {
		case err != nil:
			return err
		case f == errorField:
			r.text[f] = value.Prose()
			continue
		case f == processField:
			r.keywordProcess = value.IsKeyword()
		}
		r.text[f], err = value.Text()
		if err != nil {
			return err
		}
		if f == typeField || f == fField || f == modeField {
			r.text[f] = strings.ToLower(r.text[f])
		}
	}
	return nil
}

// checkPaths refuses a path that led to nothing. A misspelt one for the key would make all locks one.
func (p *parser) checkPaths() error {
	for f := range fieldCount {
		if p.moved(f) && len(p.paths[f]) > 0 && !p.found[f] {
			return fmt.Errorf("no event has its %s at %q", fieldNames[f], p.Fields[fieldNames[f]])
		}
	}
	return nil
}

// readValue looks where Jepsen's own tests keep a key and a fence: [key value], and {:fence 9}.
func (p *parser) readValue(raw events.Raw, r *record) error {
	value, err := raw.Get([]string{"value"})
	if err != nil {
		return err
	}
	if value.IsPair() {
		if r.text[keyField] == "" && !p.moved(keyField) {
			r.text[keyField], err = value.Get("0").Text()
			r.keyFromValue = true
		}
		value = value.Get("1")
	}
	if err == nil && r.text[fenceField] == "" && !p.moved(fenceField) {
		r.text[fenceField], err = value.Get("fence").Text()
	}
	return err
}

// event makes the event of a call on a lock. Its At is the time as logged.
func (p *parser) event(raw events.Raw, r *record) (*Event, error) {
	kind := slices.Index(eventTypes, r.text[typeField])
	f := operations[r.text[fField]]
	switch {
	case r.text[processField] == "" || r.text[typeField] == "" || r.text[fField] == "":
		return nil, errors.New("an event needs the fields process, type and f")
	case kind < 0:
		return nil, suggest.Unknown("event type", fmt.Sprintf("%.60s", r.text[typeField]), eventTypes)
	case f == "":
		return nil, unknownOperation(r.text[fField])
	}
	if err := cmp.Or(p.read(raw, r, keyField, errorField), p.readValue(raw, r)); err != nil {
		return nil, err
	}
	e := &Event{
		Line: raw.Line, Process: p.intern(r.text[processField]), Type: eventTypes[kind], F: f,
		Key: p.intern(r.text[keyField]), keyFromValue: r.keyFromValue, timed: r.text[timeField] != "",
	}
	if r.text[errorField] != "" {
		e.Error = p.intern(fmt.Sprintf("%.*s", maxErrorLength, r.text[errorField]))
	}
	var errs [5]error
	e.Index, errs[0] = integer("index", r.text[indexField])
	e.At, errs[1] = p.time(r.text[timeField])
	if f == acquire || f == write {
		e.Fence, errs[2] = integer("fence", r.text[fenceField])
	}
	if f == acquire || f == extend {
		e.TTL, errs[3] = parseTTL(r.text[ttlField])
	}
	if f == acquire {
		e.Shared, errs[4] = parseMode(r.text[modeField])
		e.Shared = e.Shared || r.text[fField] == "rlock"
	}
	return e, cmp.Or(errs[:]...)
}

func unknownOperation(name string) error {
	err := suggest.Unknown("operation", fmt.Sprintf("%.60s", name), []string{acquire, release, extend, write})
	return fmt.Errorf("%w (-ignore skips the calls that it names)", err)
}

func integer(name, text string) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%s %.40q is not a signed 64-bit integer", name, text)
	}
	return &n, nil
}

func parseTTL(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	ttl, err := time.ParseDuration(text)
	if err != nil || ttl <= 0 {
		return 0, fmt.Errorf(`ttl %.40q is not a length of time with its unit, such as "10s" `+
			"(to give one in its place: -field ttl= -ttl 10s)", text)
	}
	return ttl, nil
}

func parseMode(text string) (shared bool, _ error) {
	shared, known := isSharedMode[text]
	if !known && text != "" {
		return false, fmt.Errorf("mode %.40q is neither shared nor exclusive (-field mode= ignores it)", text)
	}
	return shared, nil
}

var decimal = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,30})?([eE][+-]?\d\d?)?$`)

// maxTime keeps the difference of two times within a Duration.
const maxTime = 1 << 62

func (p *parser) time(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	unit := int64(cmp.Or(p.TimeUnit, time.Nanosecond))
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && -maxTime/unit < n && n < maxTime/unit {
		return time.Duration(n * unit), nil
	}
	if date, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)); err == nil {
		if at := date.Sub(time.Unix(0, 0)); at.Abs() < maxTime {
			return at, nil
		}
	}
	if decimal.MatchString(text) {
		exact, _ := new(big.Rat).SetString(text)
		if !exact.IsInt() && p.TimeUnit == 0 {
			return 0, fmt.Errorf("time %s is not in whole nanoseconds; give its unit, as in -time-unit s", text)
		}
		exact.Mul(exact, big.NewRat(unit, 1))
		if at := new(big.Int).Quo(exact.Num(), exact.Denom()); at.CmpAbs(big.NewInt(maxTime)) < 0 {
			return time.Duration(at.Int64()), nil
		}
	}
	return 0, fmt.Errorf("time %.40q is not a number or an RFC 3339 date, or is after the year 2115 "+
		"(-field time= goes by the order of the file)", text)
}
