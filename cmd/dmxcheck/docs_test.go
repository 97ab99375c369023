package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// TestDocs runs the console blocks of each page, in order, in one shell and one
// empty folder. A command goes on over lines that end in a backslash, and over a
// here-document. Its output is both streams, in which a line "..." stands for any lines.
func TestDocs(t *testing.T) {
	for _, pattern := range []string{"../../README.md", "../../docs/*.md"} {
		pages, err := filepath.Glob(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, page := range pages {
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				runPage(t, page)
			})
		}
	}
}

func runPage(t *testing.T, page string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	var printed transcript
	shell, err := interp.New(interp.Dir(t.TempDir()), interp.StdIO(nil, &printed, &printed))
	if err != nil {
		t.Fatal(err)
	}
	lines := splitLines(string(text))
	var rewritten []string
	for at, inBlock := 0, false; at < len(lines); {
		if !inBlock || strings.HasPrefix(lines[at], "```") {
			inBlock = lines[at] == "```console"
			rewritten, at = append(rewritten, lines[at]), at+1
			continue
		}
		script, typed, err := parseCommand(lines[at:])
		if err != nil {
			t.Fatalf("%s:%d: %v", page, at+1, err)
		}
		for _, statement := range script.Stmts {
			if err := shell.Run(t.Context(), statement); err != nil && !errors.As(err, new(interp.ExitStatus)) {
				t.Fatalf("%s:%d: %v", page, at+1, err)
			}
		}
		rest := lines[at+typed:]
		shown := slices.IndexFunc(rest, func(line string) bool {
			return strings.HasPrefix(line, "$ ") || line == "```"
		})
		if shown < 0 {
			t.Fatalf("%s:%d: the block is not closed", page, at+1)
		}
		want, got := splitLines(strings.Join(rest[:shown], "\n")), printed.take()
		rewritten = append(rewritten, lines[at:at+typed]...)
		switch {
		case matches(want, got):
			rewritten = append(rewritten, rest[:shown]...)
		case update && !slices.Contains(want, "..."):
			rewritten = append(rewritten, got...)
		default:
			rewritten = append(rewritten, rest[:shown]...)
			t.Errorf("%s:%d: %s\nprints:\n%s\n\nbut the page has:\n%s\n\n"+
				"DMXCHECK_UPDATE=1 rewrites output that skips no lines.",
				page, at+1, lines[at], strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		at += typed + shown
	}
	if update && !slices.Equal(rewritten, lines) {
		if err := os.WriteFile(page, []byte(strings.Join(rewritten, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// parseCommand reads the command that starts the lines, and says how many it takes.
func parseCommand(lines []string) (script *syntax.File, typed int, err error) {
	if !strings.HasPrefix(lines[0], "$ ") {
		return nil, 0, errors.New(`a console block must start with "$ "`)
	}
	for typed = 1; typed <= len(lines) && lines[typed-1] != "```"; typed++ {
		text := strings.Join(lines[:typed], "\n")[len("$ "):]
		script, err = syntax.NewParser().Parse(strings.NewReader(text+"\n"), "")
		if err == nil && !strings.HasSuffix(text, `\`) {
			return script, typed, nil
		}
	}
	return nil, 0, errors.Join(errors.New("the command does not end"), err)
}

// splitLines drops what an editor would: blanks at the end of a line, or of the text.
func splitLines(text string) (lines []string) {
	for line := range strings.Lines(strings.TrimRight(text, " \r\n")) {
		lines = append(lines, strings.TrimRight(line, " \r\n"))
	}
	return lines
}

func matches(want, got []string) bool {
	if len(want) == 0 {
		return len(got) == 0
	}
	if want[0] == "..." {
		return matches(want[1:], got) || len(got) > 0 && matches(want, got[1:])
	}
	return len(got) > 0 && want[0] == got[0] && matches(want[1:], got[1:])
}

func TestMatches(t *testing.T) {
	for want, matching := range map[string]bool{
		"a b c": true, "... c": true, "a ...": true, "a ... b ... c": true, "...": true,
		"": false, "a b": false, "b c": false, "... b": false, "... c ... a": false, "a b c d": false,
	} {
		if got := matches(strings.Fields(want), []string{"a", "b", "c"}); got != matching {
			t.Errorf("%q matches a b c: %v, want %v", want, got, matching)
		}
	}
}

// A transcript is what the commands of a pipeline print, side by side.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	return len(p), nil
}

func (t *transcript) take() []string {
	lines := splitLines(string(t.text))
	t.text = nil
	return lines
}
