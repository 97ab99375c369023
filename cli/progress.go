package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// search is [explore.Run], with its progress on standard error if that is a terminal.
func (s *session) search(ctx context.Context, p system.Protocol, options ...explore.Option) (*explore.Report, error) {
	options, done := s.withProgress(options)
	defer done()
	return explore.Run(ctx, p, options...)
}

// withProgress adds the option that shows it. Call done before anything else is printed.
func (s *session) withProgress(options []explore.Option) (_ []explore.Option, done func()) {
	columns, isTerminal := terminalWidth(s.stderr)
	if !isTerminal {
		return options, func() {}
	}
	line := &progressLine{w: s.stderr, columns: cmp.Or(columns, 80), start: time.Now()}
	return append(slices.Clip(options), explore.OnProgress(line.show)), line.clear
}

// A progressLine rewrites itself with nothing but carriage returns, which every terminal knows.
type progressLine struct {
	w              io.Writer
	columns, shown int
	start          time.Time
}

func (l *progressLine) show(p explore.Progress) {
	done := fmt.Sprintf("%s states, %s", humanize.Comma(p.States), humanize.IBytes(uint64(p.Memory)))
	if p.PlannedRuns > 0 {
		done = fmt.Sprintf("%s of %s runs", humanize.Comma(p.Runs), humanize.Comma(p.PlannedRuns))
	}
	text := []rune(fmt.Sprintf("%v, %s: %s", time.Since(l.start).Truncate(time.Second), done, printable.Line(p.Task)))
	text = text[:min(len(text), l.columns-1)] // a line that wraps cannot be taken back
	l.shown = max(l.shown, len(text))
	fmt.Fprintf(l.w, "\r%-*s", l.shown, string(text))
}

func (l *progressLine) clear() {
	if l.shown > 0 {
		fmt.Fprintf(l.w, "\r%s\r", strings.Repeat(" ", min(l.shown+len("^C"), l.columns-1)))
	}
}
