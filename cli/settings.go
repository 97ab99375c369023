package cli

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// chosenRounds words the default of -rounds for a command whose search chooses them.
const chosenRounds = "any number, or as many as a small effort proves"

// settingNames are those of the flags that [session.settingsFlags] declares, in the order of the help.
var settingNames = slices.Concat(
	[]string{"proto", "opt", "n", "rounds", "requesters", "net", "prompts"},
	faultFlags(),
	[]string{"crash-when", "crash-who", "delay", "drift", "pause"},
)

func faultFlags() (names []string) {
	for _, fault := range system.AllFaults {
		names = append(names, fault.Flag)
	}
	return names
}

// settingsFlags say which protocol runs, and under what assumptions.
type settingsFlags struct {
	session   *session
	flags     *flag.FlagSet
	proto     string
	options   map[string]string
	settings  model.Settings
	crashWhen *string
	prompts   *bool
}

// settingsFlags declares them. defaultRounds words what the command does without -rounds.
func (s *session) settingsFlags(flags *flag.FlagSet, defaultRounds string) *settingsFlags {
	f := &settingsFlags{session: s, flags: flags, options: map[string]string{}, settings: model.Settings{Nodes: 3}}
	textFlag(flags, &f.proto, "proto", "the `NAME` of the protocol, as list shows it")
	flags.Func("opt", "set an option of the protocol, as `KEY=VALUE`; may be repeated", f.setOption)
	numberFlag(flags, &f.settings.Nodes, "n", 1, model.MaxNodes,
		fmt.Sprintf("the number of nodes, `N`, from 1 to %d (default 3)", model.MaxNodes))
	flags.Func("rounds", "each node may request up to `R` times: a number, one for each requester (2,1), "+
		"or inf (default: "+defaultRounds+")",
		func(text string) error { return f.settings.Rounds.UnmarshalText([]byte(text)) })
	listFlag(flags, "requesters", "only these `NODES` request, as in 1,2 (default: all)", func(name string) error {
		var node model.Node
		err := node.UnmarshalText([]byte(name))
		f.settings.Requesters = append(f.settings.Requesters, node)
		return err
	})
	flags.Func("net", "the `NETWORK`: fifo, unordered or causal (default: the one that the protocol needs)",
		f.setNetwork)
	f.prompts = flags.Bool("prompts", true,
		"-prompts=false judges fifo as if applications never talked outside the protocol")
	f.crashWhen = choiceFlag(flags, "crash-when",
		"`WHEN` a node may crash: any (the default), or idle for only before its first request", "any", "idle")
	for _, fault := range system.AllFaults {
		numberFlag(flags, f.settings.Faults.Of(fault.Kind), fault.Flag, 0, system.MaxFaults, fault.Help)
	}
	textFlag(flags, (*string)(&f.settings.CrashWho), "crash-who",
		"`WHO` may crash: nodes, helpers, or a list such as P1,S2 (default: all)")
	f.timingFlags()
	return f
}

// offer declares some of the settings in the flags of a command that has no use for the others.
func (f *settingsFlags) offer(flags *flag.FlagSet, names ...string) {
	for _, name := range names {
		setting := f.flags.Lookup(name)
		flags.Var(setting.Value, name, setting.Usage)
	}
}

func (f *settingsFlags) timingFlags() {
	timing := &f.settings.Timing
	f.flags.Func("delay", "a message takes up to this `TIME`, as in 2s (default: inf)", func(text string) (err error) {
		timing.Delay, err = model.ParseBound(text)
		if err == nil && timing.Delay == 0 {
			return errors.New("the delay must be positive; for one that is next to nothing, give 1ns")
		}
		return err
	})
	f.flags.Func("drift", "each timer runs fast or slow by up to this `RATE`, as in 1% or 50ppm (default: 0)",
		func(text string) error { return timing.Drift.UnmarshalText([]byte(text)) })
	f.flags.Func("pause", "each timer may also be late by this `TIME`, as in 4s or inf (default: 0)",
		func(text string) (err error) {
			timing.Pause, err = model.ParseBound(text)
			return err
		})
}

func (f *settingsFlags) setNetwork(name string) error {
	if f.settings.Network.UnmarshalText([]byte(name)) != nil {
		return suggest.Unknown("network", name, []string{"fifo", "unordered", "causal"})
	}
	return nil
}

func (f *settingsFlags) setOption(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return fmt.Errorf("%q is not of the form KEY=VALUE", text)
	}
	if earlier, set := f.options[name]; set && earlier != value {
		return fmt.Errorf("%s is set twice, to %q and to %q", name, earlier, value)
	}
	f.options[name] = value
	return nil
}

// resolve returns the protocol with its options set, and the settings as they were
// given: [system.New] checks them and fills in the rest.
func (f *settingsFlags) resolve() (p system.Protocol, settings model.Settings, err error) {
	p, err = f.session.protocol(f.proto)
	if err == nil {
		p, err = p.WithOptions(f.options)
	}
	if err == nil && !p.About().Timed {
		reason := "on " + p.About().Name + ", whose timers have no durations" + p.TimingHint()
		err = refuse(f.flags, reason, "delay", "drift", "pause")
	}
	if err == nil {
		settings, err = f.assumptions()
	}
	return p, settings, err
}

// assumptions is resolve for a command that needs no protocol.
func (f *settingsFlags) assumptions() (model.Settings, error) {
	settings := f.settings
	settings.CrashIdleOnly, settings.NoPrompts = *f.crashWhen == "idle", !*f.prompts
	if settings.Faults.Crashes == 0 && given(f.flags, "crash-when") != "" {
		return settings, errors.New("-crash-when has no effect without -crashes")
	}
	if settings.Faults.Crashes == 0 {
		return settings, refuse(f.flags, "without -crashes", "crash-who")
	}
	return settings, nil
}

// system is resolve for a command that takes steps itself.
func (f *settingsFlags) system() (*system.System, error) {
	p, settings, err := f.resolve()
	if err != nil {
		return nil, err
	}
	return system.New(p, settings)
}

// checkPrompts refuses -prompts where no property would notice it.
func (f *settingsFlags) checkPrompts(judged []properties.Property) error {
	if properties.AllowPrompts(judged) {
		return nil
	}
	return refuse(f.flags, "unless fifo is checked", "prompts")
}
