//go:build !js

package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

func (a App) main() {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore)
	// A reader that leaves early, as head does, must not change the exit status.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(a.run(ctx, shellWord(filepath.Base(os.Args[0])), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
