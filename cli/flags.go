package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
)

func newFlagSet() *flag.FlagSet {
	flags := flag.NewFlagSet(toolName, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	return flags
}

// parseFlags lets flags stand before, between and after the operands.
func parseFlags(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for {
		if err := flags.Parse(args); err != nil {
			return nil, reworded(flags, err)
		}
		last := ""
		if parsed := len(args) - flags.NArg(); parsed > 0 {
			last = args[parsed-1]
		}
		args = flags.Args()
		if len(args) == 0 || last == "--" {
			return append(operands, args...), nil
		}
		if isSwitch(flags, last) && (args[0] == "true" || args[0] == "false") {
			return nil, fmt.Errorf("write %s=%s, with no space", last, args[0])
		}
		operands, args = append(operands, args[0]), args[1:]
	}
}

// isSwitch reports whether a word is a flag that takes no value.
func isSwitch(flags *flag.FlagSet, word string) bool {
	f := flags.Lookup(strings.TrimLeft(word, "-"))
	if f == nil || f.Name == word {
		return false
	}
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

// Package flag tells its errors apart only by their words.
var (
	unknownFlag = regexp.MustCompile(`(?s)^flag provided but not defined: (.*)`)
	badValue    = regexp.MustCompile(`(?s)^invalid value ".*?" for flag (-[\w-]+): (.*)`)
	badSwitch   = regexp.MustCompile(`^invalid boolean value (".*") for (-[\w-]+):`)
)

func reworded(flags *flag.FlagSet, err error) error {
	if m := unknownFlag.FindStringSubmatch(err.Error()); m != nil {
		var names []string
		flags.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
		return unknownFlagError{m[1], names}
	}
	if m := badValue.FindStringSubmatch(err.Error()); m != nil && m[2] != "parse error" {
		return fmt.Errorf("%s: %s", m[1], m[2])
	}
	if m := badSwitch.FindStringSubmatch(err.Error()); m != nil {
		return fmt.Errorf("%s: %s is neither true nor false", m[2], m[1])
	}
	return err
}

// given returns the first of the named flags that is on the command line, or "".
func given(flags *flag.FlagSet, names ...string) (found string) {
	flags.Visit(func(f *flag.Flag) {
		if slices.Contains(names, f.Name) {
			found = cmp.Or(found, f.Name)
		}
	})
	return found
}

// refuse is an error if any of the named flags is given. The reason completes
// "-flag has no effect ...".
func refuse(flags *flag.FlagSet, reason string, names ...string) error {
	if name := given(flags, names...); name != "" {
		return fmt.Errorf("-%s has no effect %s", name, reason)
	}
	return nil
}

// numberFlag declares a whole number from least to most.
func numberFlag(flags *flag.FlagSet, to *int, name string, least, most int, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*to, err = strconv.Atoi(text)
		if err != nil || *to < least || *to > most {
			return fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
		}
		return nil
	})
}

// durationFlag declares a length of time, which may be zero.
func durationFlag(flags *flag.FlagSet, to *time.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*to, err = time.ParseDuration(text)
		if err != nil || *to < 0 {
			return fmt.Errorf("%q is not a length of time, such as 50ms or 10s", text)
		}
		return nil
	})
}

// jsonFlag declares -json.
func jsonFlag(flags *flag.FlagSet, to *bool) {
	flags.BoolVar(to, "json", false, "print one JSON object, and nothing else")
}

// choiceFlag declares a word that is one of a few, and by default the first.
func choiceFlag(flags *flag.FlagSet, name, usage string, choices ...string) *string {
	choice := choices[0]
	flags.Func(name, usage, func(text string) error {
		choice = text
		if !slices.Contains(choices, text) {
			return suggest.Unknown("value", text, choices)
		}
		return nil
	})
	return &choice
}

// textFlag declares text that may not be empty, as an unset shell variable would leave it.
func textFlag(flags *flag.FlagSet, to *string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*to = text
		if strings.TrimSpace(text) == "" {
			return errEmpty
		}
		return nil
	})
}

var errEmpty = errors.New("the value is empty")

// propsFlag declares -props.
func propsFlag(flags *flag.FlagSet, to *[]string, usage string) {
	listFlag(flags, "props", usage, func(name string) error {
		*to = append(*to, name)
		return nil
	})
}

// listFlag declares items that are separated by commas, or given a flag each.
func listFlag(flags *flag.FlagSet, name, usage string, add func(item string) error) {
	flags.Func(name, usage, func(list string) error {
		for item := range strings.SplitSeq(list, ",") {
			item = strings.TrimSpace(item)
			if item == "" {
				return fmt.Errorf("%q has an empty item", list)
			}
			if err := add(item); err != nil {
				return err
			}
		}
		return nil
	})
}
