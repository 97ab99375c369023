// Package cli is the command line as a library, so that a protocol of your own
// gets all of it:
//
//	func main() { cli.Main(MyLock{}) }
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Main runs the command line for one protocol, which needs no -proto, and exits.
func Main[S, M any](p model.Protocol[S, M]) {
	App{Protocols: []system.Protocol{system.Of(p)}}.Main()
}

// An App is the command line for any number of protocols.
type App struct {
	// Protocols are those that -proto chooses from.
	Protocols []system.Protocol
	// Quizzes are the questions that the quiz command settles.
	Quizzes []Quiz
	// Claims are the statements that the claims command judges.
	Claims []Claim
	// Source, the Source of package dmxcheck, adds the command that starts a module.
	Source fs.FS
}

// Main runs the command line of this process, and exits. A first Ctrl-C ends the
// search with what is known, and a second one ends the process.
func (a App) Main() { a.main() }

// Run carries out one command line, given without the program's name, and returns
// its exit status: 0 if nothing is violated, 1 if something is, 2 for bad usage or
// input, and 3 if a limit or the end of ctx stopped it early.
func (a App) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return a.run(ctx, toolName, args, stdin, stdout, stderr)
}

func (a App) run(ctx context.Context, program string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s := &session{App: a, ctx: ctx, program: program, stdin: stdin, stdout: &output{Writer: stdout}, stderr: stderr}
	result, err := s.dispatch(args)
	err = cmp.Or(err, s.stdout.failure())
	if err == nil {
		return int(result)
	}
	if errors.Is(err, context.Canceled) {
		s.complain(errors.New("interrupted"))
		return int(exitStopped)
	}
	s.complain(err)
	return int(exitBadInput)
}

// An output remembers the first write that failed and takes no more, so that
// commands need not check each one.
type output struct {
	io.Writer
	err error
}

func (o *output) Write(p []byte) (int, error) {
	if o.err == nil {
		_, o.err = o.Writer.Write(p)
	}
	return len(p), nil
}

// failure is nil if the reader merely stopped reading.
func (o *output) failure() error {
	if o.err == nil || errors.Is(o.err, syscall.EPIPE) {
		return nil
	}
	return fmt.Errorf("the output is incomplete: %w", o.err)
}
