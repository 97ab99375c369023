package site

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// glueName is Go's own script for running WebAssembly. It must come from the Go that compiles.
const glueName = "wasm_exec.js"

// A Package is a main package to compile.
type Package struct {
	// Path is its import path.
	Path string
	// Source is the module that has it. If that is nil, the module is the one of the current folder.
	Source fs.FS
}

func (p Package) compile(ctx context.Context) (wasm, glue []byte, err error) {
	scratch, err := os.MkdirTemp("", "dmxcheck-play")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	tool := goTool{ctx: ctx, env: []string{"GOOS=js", "GOARCH=wasm"}}
	if p.Source != nil {
		tool.dir, tool.env = filepath.Join(scratch, "module"), append(tool.env, "GOWORK=off")
		if err := unpack(tool.dir, p.Source); err != nil {
			return nil, nil, err
		}
	}
	output := filepath.Join(scratch, "program.wasm")
	if _, err := tool.run("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", output, p.Path); err != nil {
		if p.Source == nil && !errors.Is(err, exec.ErrNotFound) && ctx.Err() == nil {
			err = fmt.Errorf("%w\n  play must be run inside the module of %s", err, p.Path)
		}
		return nil, nil, err
	}
	root, err := tool.run("env", "GOROOT")
	if err != nil {
		return nil, nil, err
	}
	wasm, wasmErr := os.ReadFile(output)
	glue, glueErr := os.ReadFile(filepath.Join(root, "lib", "wasm", glueName))
	return wasm, glue, errors.Join(wasmErr, glueErr)
}

// unpack writes out the library. That does not include the file which embeds it, and a
// browser has no use for the source, so an empty one stands in.
func unpack(dir string, source fs.FS) error {
	if err := os.CopyFS(dir, source); err != nil {
		return err
	}
	const empty = "package dmxcheck\n\nimport \"embed\"\n\nvar Source embed.FS\n"
	return os.WriteFile(filepath.Join(dir, "source.go"), []byte(empty), 0o666)
}

type goTool struct {
	ctx context.Context
	dir string
	env []string
}

func (g goTool) run(args ...string) (string, error) {
	command := exec.CommandContext(g.ctx, "go", args...)
	command.Dir, command.Env = g.dir, append(os.Environ(), g.env...)
	output, err := command.Output()
	if g.ctx.Err() != nil {
		return "", g.ctx.Err()
	}
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		complaint := strings.NewReplacer("\n", "\n  ", "\t", "  ").Replace(strings.TrimSpace(string(failed.Stderr)))
		return "", fmt.Errorf("the program does not compile to WebAssembly:\n  %s", complaint)
	}
	if err != nil {
		return "", fmt.Errorf("making a playground needs Go, although using one does not: %w", err)
	}
	return strings.TrimSpace(string(output)), nil
}
