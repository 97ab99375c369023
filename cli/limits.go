package cli

import (
	"context"
	"flag"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dmxcheck/dmxcheck/explore"
)

const (
	mostWorkers = 1024
	// leastMemory is about what the program holds before it searches.
	leastMemory = 16 << 20
)

// limits say how much of the machine a search may use. Zero is the default.
type limits struct {
	workers int
	memory  int64
	timeout time.Duration
}

// limitFlags declares -workers, -max-mem and -timeout.
func limitFlags(flags *flag.FlagSet) *limits {
	l := new(limits)
	numberFlag(flags, &l.workers, "workers", 1, mostWorkers, "search on `K` cores (default: all)")
	flags.Func(
		"max-mem",
		"stop at this `SIZE`, such as 2GiB (default: most of the memory that the process may use)",
		func(text string) error {
			bytes, err := humanize.ParseBytes(text)
			l.memory = int64(bytes)
			if err != nil || bytes < leastMemory || bytes > math.MaxInt64 {
				return fmt.Errorf("%q is not a size of 16MiB or more, such as 500MB or 2GiB", text)
			}
			return nil
		},
	)
	timeoutFlag(flags, &l.timeout)
	return l
}

func timeoutFlag(flags *flag.FlagSet, to *time.Duration) {
	flags.Func("timeout", "stop after this `TIME`, such as 30s or 5m (default: never)", func(text string) (err error) {
		*to, err = time.ParseDuration(text)
		if err != nil || *to <= 0 {
			return fmt.Errorf("%q is not a length of time, such as 30s or 5m", text)
		}
		return nil
	})
}

// options hands the explorer all but the timeout, which is the context's.
func (l *limits) options() []explore.Option {
	return []explore.Option{explore.Workers(l.workers), explore.MaxMemory(l.memory)}
}

// within returns a context that ends at the timeout, if there is one.
func within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}
