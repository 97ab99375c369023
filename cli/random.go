package cli

import (
	"flag"
	"fmt"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/explore"
)

// modeFlags say how to search.
type modeFlags struct {
	flags *flag.FlagSet
	mode  *string
	// random has an option for each of -seed, -runs and -shard that is given.
	random []explore.Option
}

func newModeFlags(flags *flag.FlagSet) *modeFlags {
	m := &modeFlags{flags: flags}
	m.mode = choiceFlag(flags, "mode", "`HOW` to search: exhaustive (the default), or random, "+
		"which reaches a large N but proves nothing, and takes 3 rounds by default", "exhaustive", "random")
	flags.Func("seed", "the `NUMBER` that fixes the random runs "+
		"(default: a fresh one, or 1 with -shard)", func(text string) error {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 to 2^64-1", text)
		}
		m.random = append(m.random, explore.Seed(seed))
		return nil
	})
	flags.Func("runs", "make `K` random runs, over all shards "+
		"(default: as many as take about ten million steps, fewer at a large N)", func(text string) error {
		runs, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number of runs, such as 50000", text)
		}
		m.random = append(m.random, explore.Runs(runs))
		return nil
	})
	flags.Func("shard", "make only one part of the random runs, `I/K`, from 1/K to K/K", func(text string) error {
		part, whole, _ := strings.Cut(text, "/")
		i, partErr := strconv.Atoi(part)
		k, wholeErr := strconv.Atoi(whole)
		if partErr != nil || wholeErr != nil {
			return fmt.Errorf("%q is not of the form I/K, such as 1/4", text)
		}
		m.random = append(m.random, explore.Shard(i, k))
		return nil
	})
	return m
}

func (m *modeFlags) options() ([]explore.Option, error) {
	if *m.mode != "random" {
		return nil, refuse(m.flags, "without -mode random", "seed", "runs", "shard")
	}
	err := refuse(m.flags, "with -mode random, which stores no states", "reduce", "max-mem")
	return append(m.random, explore.Random()), err
}
