package cli

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
)

// An unknownFlagError has the flag as it was typed, and those that the command takes, each with its dash.
type unknownFlagError struct {
	typed string
	known []string
}

// flagSynonyms are guesses whose spelling is nearer to another flag than to the one meant.
var flagSynonyms = map[string]string{
	"-node": "-n", "-nodes": "-n", "-procs": "-n", "-processes": "-n", "-out": "-o", "-output": "-o",
}

func (e unknownFlagError) Error() string {
	if meant := flagSynonyms[e.typed]; slices.Contains(e.known, meant) {
		return fmt.Sprintf("unknown flag %q; did you mean %q?", e.typed, meant)
	}
	if name := strings.TrimRight(e.typed, "0123456789"); slices.Contains(e.known, name) {
		return fmt.Sprintf("write %s %s, with a space", name, e.typed[len(name):])
	}
	return suggest.Unknown("flag", e.typed, e.known).Error()
}

// foreignFlag says where a protocol's option or a flag of another command belongs, since that is
// no slip of spelling. It returns nil if it is neither, or this command has a synonym.
func (s *session) foreignFlag(c command, typed string) error {
	if name := strings.TrimPrefix(typed, "-"); s.takes(c, "-opt") && s.hasOption(name) {
		return fmt.Errorf("unknown flag %q; for the option of a protocol, write -opt %s=VALUE", typed, name)
	}
	var owners []string
	for _, other := range append([]command{checkCommand()}, s.commands()...) {
		if s.takes(other, typed) {
			owners = append(owners, cmp.Or(other.name, "the main command"))
		}
	}
	switch {
	case owners == nil, s.takes(c, flagSynonyms[typed]):
		return nil
	case typed == "-proto":
		return fmt.Errorf("unknown flag %q; usage: %s", typed, s.usage(c))
	}
	return fmt.Errorf("unknown flag %q; it is only for %s", typed, english.WordSeries(owners, "and"))
}

func (s *session) takes(c command, typedFlag string) bool {
	return slices.ContainsFunc(s.flagsOf(c), func(f *flag.Flag) bool { return "-"+f.Name == typedFlag })
}

func (s *session) hasOption(name string) bool {
	for _, p := range s.Protocols {
		for _, option := range p.Options() {
			if option.Name == name {
				return true
			}
		}
	}
	return false
}

// strayWord says what was meant by a word that the command has no place for, or returns nil.
func (s *session) strayWord(c command, word string) error {
	const typographicDashes = "‐‑–—−" // as a slide or a PDF has them
	if name := strings.TrimLeft(word, typographicDashes); name != word {
		return fmt.Errorf("%q starts with a dash that is not a plain one; type -%s", word, name)
	}
	if s.takes(c, "-"+word) {
		return fmt.Errorf("write -%s, with a dash", word)
	}
	if c.name == "" && strings.HasSuffix(word, ".json") {
		return fmt.Errorf("to open a trace, try: %s", s.commandLine("replay", word))
	}
	if _, err := s.protocol(word); err == nil && word != "" && s.takes(c, "-proto") {
		return fmt.Errorf("%s is a protocol; try: %s", word, s.commandLine(strings.Fields(c.name+" -proto "+word)...))
	}
	return nil
}
