package system

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
)

// An Option is a field of a protocol that is tagged `opt:"name"`.
type Option struct {
	Name, Help string
	// Choices, if the option has any, start with the default.
	Choices []string
	// Default is what a duration is unless it is set.
	Default string
	// Value is empty while the field is zero, or has its first choice or its Default.
	Value string

	field reflect.StructField
}

// Options lists the protocol's options and their present values.
func (p Protocol) Options() []Option {
	value := reflect.Indirect(p.value)
	if value.Kind() != reflect.Struct {
		return nil
	}
	var options []Option
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, tagged := field.Tag.Lookup("opt")
		if !tagged {
			continue
		}
		option := Option{Name: name, Help: field.Tag.Get("help"), field: field}
		if choices := field.Tag.Get("choices"); choices != "" {
			option.Choices = strings.Split(choices, ",")
		} else if field.Type.Kind() == reflect.Bool {
			option.Choices = []string{"false", "true"}
		}
		if v, err := value.FieldByIndexErr(field.Index); err == nil && field.IsExported() && !v.IsZero() {
			option.Value = optionText(v)
		}
		option.Default = field.Tag.Get("default")
		if usual, err := time.ParseDuration(option.Default); err == nil && option.Value == usual.String() {
			option.Value = ""
		}
		if option.Choices != nil && option.Value == option.Choices[0] {
			option.Value = ""
		}
		options = append(options, option)
	}
	return options
}

func optionText(v reflect.Value) string {
	if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](v); ok {
		text, _ := marshaler.MarshalText()
		return string(text)
	}
	return fmt.Sprint(v.Interface())
}

// checkOptions holds a protocol made in Go to the rules of the command line.
func (p Protocol) checkOptions() error {
	for _, option := range p.Options() {
		if !option.field.IsExported() {
			return fmt.Errorf("option %s must be an exported field", option.Name)
		}
		// Setting it in a copy of the protocol would set it in the original.
		for depth := 1; depth < len(option.field.Index); depth++ {
			outer := reflect.Indirect(p.value).Type().FieldByIndex(option.field.Index[:depth])
			if outer.Type.Kind() == reflect.Pointer {
				return fmt.Errorf("option %s is behind an embedded pointer: embed the struct itself", option.Name)
			}
		}
		if option.Default != "" && option.field.Type != durationType {
			return fmt.Errorf("option %s has a default tag, which only a time.Duration may have", option.Name)
		}
		for _, text := range []string{option.Default, option.Value} {
			if text == "" {
				continue
			}
			if err := option.parse(text, reflect.New(option.field.Type).Elem()); err != nil {
				return err
			}
		}
	}
	return nil
}

var durationType = reflect.TypeFor[time.Duration]()

// withDefaults fills in the durations that are zero.
func (p Protocol) withDefaults() Protocol {
	for _, option := range p.Options() {
		if p.err == nil && option.Value == "" && option.Default != "" {
			p, _ = p.WithOption(option.Name, option.Default) // checkOptions has parsed it
		}
	}
	return p
}

// WithOption returns the protocol with one option set.
func (p Protocol) WithOption(name, value string) (Protocol, error) {
	if p.err != nil {
		return p, p.err
	}
	var names []string
	for _, option := range p.Options() {
		names = append(names, option.Name)
		if option.Name != name {
			continue
		}
		p, fields := p.copied()
		return p, option.parse(value, fields.FieldByIndex(option.field.Index))
	}
	return p, suggest.Unknown(p.About().Name+" option", name, names)
}

// WithOptions is [Protocol.WithOption] for each of some names and values.
func (p Protocol) WithOptions(values map[string]string) (_ Protocol, err error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p, err = p.WithOption(name, values[name])
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

// WithoutOptions returns the protocol with every option at its default.
func (p Protocol) WithoutOptions() Protocol {
	if p.err != nil {
		return p
	}
	cleared, fields := p.copied()
	for _, option := range p.Options() {
		fields.FieldByIndex(option.field.Index).SetZero()
	}
	return cleared.withDefaults()
}

// copied returns a copy of the protocol, and its fields, which can be set.
func (p Protocol) copied() (Protocol, reflect.Value) {
	original := reflect.Indirect(p.value)
	changed := reflect.New(original.Type())
	changed.Elem().Set(original)
	if p.value.Kind() != reflect.Pointer {
		changed = changed.Elem()
	}
	p.value = changed
	return p, reflect.Indirect(changed)
}

func (o Option) parse(text string, field reflect.Value) error {
	if o.Choices != nil && !slices.Contains(o.Choices, text) {
		return fmt.Errorf("option %s: %w", o.Name, suggest.Unknown("value", text, o.Choices))
	}
	field.SetZero() // so that nothing is written to memory shared with the original
	var err error
	switch unmarshaler, isText := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr()); {
	case isText:
		err = unmarshaler.UnmarshalText([]byte(text))
	case field.Kind() == reflect.String:
		// The default has one spelling, so that a protocol need test for only one.
		if o.Choices == nil || text != o.Choices[0] {
			field.SetString(text)
		}
	case field.Kind() == reflect.Bool:
		field.SetBool(text == "true")
	case field.Type() == durationType:
		d, parseErr := time.ParseDuration(text)
		field.SetInt(int64(d))
		err = errorIf(parseErr != nil || d <= 0, "%q is not a positive duration, such as 500ms or 15s", text)
	case field.CanInt():
		number, parseErr := strconv.ParseInt(text, 10, field.Type().Bits())
		field.SetInt(number)
		if parseErr != nil {
			err = fmt.Errorf("%q is not a whole number in range", text)
		}
	default:
		err = fmt.Errorf("a %v cannot be read from text", field.Type())
	}
	if err != nil {
		return fmt.Errorf("option %s: %w", o.Name, err)
	}
	return nil
}

// ChangedOptions maps each option that is not at its default to its value.
func (p Protocol) ChangedOptions() (changed map[string]string) {
	for _, option := range p.Options() {
		if option.Value == "" {
			continue
		}
		if changed == nil {
			changed = map[string]string{}
		}
		changed[option.Name] = option.Value
	}
	return changed
}

// TimingHint is for the end of a sentence that says that the protocol's timers have no
// durations. It names an option that gives them some, or is empty.
func (p Protocol) TimingHint() string {
	for _, option := range p.Options() {
		for _, choice := range option.Choices {
			variant, err := p.WithOption(option.Name, choice)
			if err == nil && variant.About().Timed {
				return fmt.Sprintf(" without the option %s=%s", option.Name, choice)
			}
		}
	}
	return ""
}
