package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/printable"
)

const toolName = "dmxcheck"

// invocation is what to type to run this program again.
func invocation() string {
	path := os.Args[0]
	if found, err := exec.LookPath(filepath.Base(path)); err == nil && found == path {
		return shellWord(filepath.Base(path))
	}
	// "go run" starts a program from a folder of its own, which may not last.
	info, ok := debug.ReadBuildInfo()
	if !ok || !builtByGoRun.MatchString(filepath.ToSlash(path)) || info.Main.Path == "" {
		return shellWord(path)
	}
	if _, err := os.Stat("go.mod"); err != nil {
		return "go run " + info.Path
	}
	return "go run ." + strings.TrimPrefix(info.Path, info.Main.Path)
}

var (
	builtByGoRun = regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)
	plainWord    = regexp.MustCompile(`^[\pL\pN_./:,=+@-]+$`)
)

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
