package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// update is whether tests rewrite their expected output, instead of comparing it.
var update = os.Getenv("DMXCHECK_UPDATE") == "1"

func TestMain(m *testing.M) {
	// Several tests compile a copy of the library. Without its path, one build serves them all.
	_ = os.Setenv("GOFLAGS", "-trimpath -buildvcs=false")
	testscript.Main(m, map[string]func(){"dmxcheck": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: update, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is "exec" for a program that must end with one status: exits 2 dmxcheck -n 0.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARGS...]")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
