package reference

import (
	"flag"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/system"
)

// ForEach tries a property on generated protocols and on mutants, as many of each
// as given, from a fixed seed. With DMXCHECK_LONG set it tries 40 times as many,
// from a fresh one.
func ForEach(t *testing.T, cases int, property func(*rapid.T, *system.System)) {
	t.Helper()
	forEach(t, cases, property, map[string]*rapid.Generator[Case]{"generated": Generated(), "mutants": Mutant()})
}

// ForEachRealLock is [ForEach] for protocols that use what real locks do: those of
// [RealLock] with and without durations, and the [Lease].
func ForEachRealLock(t *testing.T, cases int, property func(*rapid.T, *system.System)) {
	t.Helper()
	forEach(t, cases, property, map[string]*rapid.Generator[Case]{"untimed": RealLock(false), "timed": RealLock(true)})
	forEach(t, 1+cases/8, property, map[string]*rapid.Generator[Case]{"lease": Lease()})
}

func forEach(
	t *testing.T, cases int, property func(*rapid.T, *system.System), generators map[string]*rapid.Generator[Case],
) {
	t.Helper()
	seed := "1"
	if os.Getenv("DMXCHECK_LONG") != "" {
		cases, seed = 40*cases, "0"
	}
	for name, value := range map[string]string{"rapid.checks": strconv.Itoa(cases), "rapid.seed": seed} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
			defer func() { _ = f.Value.Set(f.DefValue) }()
		}
	}
	for name, generator := range generators {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			c := generator.Draw(t, "case")
			sys, err := system.New(c.Protocol, c.Settings)
			if err != nil {
				t.Fatal(err)
			}
			property(t, sys)
		}))
	}
}
