package main

import (
	"bytes"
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
	got := run(t.TempDir(), "dmxcheck", "new", dir)
	if want := "Zoë'\\''s {{.lock}} %s `v2` $HOME'\n"; !strings.Contains(got, want) {
		t.Errorf("no %q in:\n%s", want, got)
	}
	run(dir, "go", "mod", "tidy")
	for _, name := range []string{"go.mod", "go.sum"} {
		template := "../../cli/internal/scaffold/templates/" + name + ".txt"
		tidy, _ := os.ReadFile(filepath.Join(dir, name))
		if update {
			_ = os.WriteFile(template, tidy, 0o666)
		}
		if written, err := os.ReadFile(template); err != nil || !bytes.Equal(written, tidy) {
			t.Errorf("%s is not tidy; DMXCHECK_UPDATE=1 rewrites it", template)
		}
	}
	if got := run(dir, "go", "test", "./..."); !strings.HasPrefix(got, "ok") {
		t.Error(got)
	}
	if got := run(dir, "go", "run", ".", "-n", "3", "-rounds", "1"); strings.Count(got, " holds ") != 4 {
		t.Error(got)
	}

	blank := t.TempDir()
	run(blank, "dmxcheck", "new", "-blank", ".")
	if err := os.Rename(filepath.Join(blank, "lock.go"), filepath.Join(dir, "lock.go")); err != nil {
		t.Fatal(err)
	}
	if got := run(dir, "go", "run", ".", "-props", "mutex"); !strings.Contains(got, "the proof is empty") {
		t.Error(got)
	}
}
