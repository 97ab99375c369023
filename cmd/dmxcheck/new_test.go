package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The tutorial does the same under an ordinary name.
func TestANewModuleWorksAtOnce(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "Zoë's {{.lock}} %s `v2` $HOME")
	run := func(in, program string, args ...string) string {
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir, command.Env = in, append(os.Environ(), "GOWORK=off")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
		return string(output)
	}
	if got, want := run(t.TempDir(), "dmxcheck", "new", dir), "Zoë'\\''s {{.lock}} %s `v2` $HOME'\n"; !strings.Contains(got, want) {
		t.Errorf("no %q in:\n%s", want, got)
	}
	if got := run(dir, "go", "test", "./..."); !strings.HasPrefix(got, "ok") {
		t.Error(got)
	}
	if got := run(dir, "go", "run", ".", "-n", "3", "-rounds", "1"); strings.Count(got, " holds ") != 4 {
		t.Error(got)
	}
}
