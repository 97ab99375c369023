package cli

import (
	"regexp"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/printable"
)

const toolName = "dmxcheck"

var plainWord = regexp.MustCompile(`^[\pL\pN_./:,=+@-]+$`)

// shellWord quotes a word for a POSIX shell, if it needs it.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// commandLine is what to paste into a shell to run this program with these arguments.
func (s *session) commandLine(args ...string) string {
	words := []string{s.program}
	for _, arg := range args {
		words = append(words, shellWord(arg))
	}
	return printable.Line(strings.Join(words, " "))
}
