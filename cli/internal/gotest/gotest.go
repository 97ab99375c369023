// Package gotest writes a trace as a regression test.
package gotest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/format"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

var module = strings.TrimSuffix(reflect.TypeFor[model.Node]().PkgPath(), "/model")

// Write writes a test file for the package of the trace's protocol. If p is nil,
// the protocol's code is not at hand, and the name of its type is a guess. The test
// judges the named properties, or else those that a replay would.
func Write(w io.Writer, trace *counterexamples.Trace, p *system.Protocol, judged ...string) error {
	f := &file{name: "main", imports: []string{module + "/explore/exploretest"}}
	protocol := cmp.Or(identifier(trace.Protocol), "MyLock") + "{}"
	remark := "\n// The protocol's type is a guess: correct it, and the package, if need be."
	steps := ""
	if p != nil {
		f.placeBeside(reflect.Indirect(p.Value()).Type())
		f.exact = true
		protocol, remark = f.literal(p.WithoutOptions().Value()), ""
		if !f.exact {
			remark = "\n// Some of the protocol's fields are left out: set them as the program does."
		} else if withOptions, names, ok := f.readable(trace, *p); ok {
			protocol, steps = withOptions, typedSteps(trace)
			f.addSettings(trace.Settings, p.About().Network)
			if judged == nil {
				judged = names
			}
		}
	}
	if steps == "" {
		var saved strings.Builder
		if err := trace.WriteJSON(&saved); err != nil {
			return err
		}
		steps = saved.String()
	}

	var names []string
	for _, name := range judged {
		names = append(names, strconv.Quote(name))
	}
	f.addOption(names != nil, "Properties", names...)

	var source bytes.Buffer
	fmt.Fprintf(&source, "package %s\n\nimport (\n\"testing\"\n", f.name)
	if f.usesTime {
		source.WriteString("\"time\"\n")
	}
	source.WriteString("\n")
	for _, path := range slices.Compact(slices.Sorted(slices.Values(f.imports))) {
		fmt.Fprintf(&source, "%q\n", path)
	}
	source.WriteString(")\n\n// This fails for as long as the protocol goes wrong on these steps.\n")
	fmt.Fprintf(&source, "// They came from: %s\n// They showed: %s%s\n", trace.Assumptions(), trace.Heading(), remark)
	name := identifier(fmt.Sprint("replay ", trace.Protocol, " n", trace.Settings.Nodes, " ", trace.Property))
	fmt.Fprintf(&source, "func Test%s(t *testing.T) {\nexploretest.Replay(t, %s, %s%s)\n}\n",
		name, protocol, quoted("\n"+steps), f.options)
	formatted, err := format.Source(source.Bytes())
	if err == nil {
		_, err = w.Write(formatted)
	}
	return err
}

// readable returns the protocol with its options, and the properties to judge, if
// those and typed steps can say all that the trace does.
func (f *file) readable(trace *counterexamples.Trace, p system.Protocol) (literal string, names []string, ok bool) {
	if !tracing.ExpressionsOf(trace).IsZero() || trace.IgnoresBounds {
		return "", nil, false
	}
	sys, err := tracing.SystemOf(context.Background(), trace, p)
	if err != nil {
		return "", nil, false
	}
	judged, err := tracing.Judges(trace, sys.Protocol())
	for _, property := range judged {
		names = append(names, property.Name)
	}
	prompted := slices.ContainsFunc(trace.Steps, counterexamples.Step.IsPrompted)
	if err != nil || len(trace.Steps) == 0 || prompted && trace.Property == counterexamples.Mistake {
		return "", nil, false
	}
	draft := *f
	literal = draft.literal(sys.Protocol().Value())
	if draft.exact {
		*f = draft
	}
	return literal, names, draft.exact
}

// addSettings leaves out those that only keep a search from steps that the trace does not take.
func (f *file) addSettings(s model.Settings, declared model.Network) {
	f.addOption(true, "Nodes", strconv.Itoa(s.Nodes))
	f.addOption(len(s.Requesters) < s.Nodes || len(s.Rounds) > 1, "Requesters", numbers(s.Requesters)...)
	if slices.Equal(s.Rounds, model.Rounds{model.Unbounded}) {
		f.addOption(true, "Rounds", "model.Unbounded")
	} else {
		f.addOption(!slices.Equal(s.Rounds, model.Rounds{1}), "Rounds", numbers(s.Rounds)...)
	}
	f.addOption(s.Network != declared, "Network", "model."+networks[s.Network])
	f.addOption(s.Faults != model.Faults{}, "Faults", "model.Faults"+f.fields(reflect.ValueOf(s.Faults)))
	timing := f.timing(s.Timing)
	f.addOption(timing != "", "Timing", "model.Timing{"+timing+"}")
}

// timing writes the fields that are not at their defaults.
func (f *file) timing(t model.Timing) string {
	var fields []string
	if t.Delay != 0 && t.Delay != model.Forever {
		fields = append(fields, "Delay: "+f.duration(t.Delay))
	}
	switch {
	case t.Drift == 0:
	case t.Drift%model.Percent == 0:
		fields = append(fields, fmt.Sprintf("Drift: %d * model.Percent", t.Drift/model.Percent))
	default:
		fields = append(fields, fmt.Sprintf("Drift: %d /* %[1]v */", t.Drift))
	}
	if t.Pause == model.Forever {
		fields = append(fields, "Pause: model.Forever")
	} else if t.Pause != 0 {
		fields = append(fields, "Pause: "+f.duration(t.Pause))
	}
	return strings.Join(fields, ", ")
}

func (f *file) addOption(wanted bool, option string, values ...string) {
	if !wanted {
		return
	}
	f.options += fmt.Sprintf(", explore.%s(%s)", option, strings.Join(values, ", "))
	f.imports = append(f.imports, module+"/explore")
	if strings.HasPrefix(values[0], "model.") {
		f.imports = append(f.imports, module+"/model")
	}
}

var networks = map[model.Network]string{model.Unordered: "Unordered", model.FIFO: "FIFO", model.Causal: "Causal"}

func numbers[T ~int](values []T) (texts []string) {
	for _, value := range values {
		texts = append(texts, strconv.Itoa(int(value)))
	}
	return texts
}

func typedSteps(trace *counterexamples.Trace) string {
	return "\t\t" + strings.Join(trace.StepLines(), "\n\t\t") + "\n\t"
}

// quoted is a raw string, broken off around what one cannot hold.
func quoted(text string) string {
	breakOff := func(s string) string { return "` + " + strconv.QuoteToASCII(s) + " + `" }
	return "`" + unfitForRaw.ReplaceAllStringFunc(text, breakOff) + "`"
}

var (
	unfitForRaw = regexp.MustCompile("(`|[^\\n\\t\\PC])+")
	word        = regexp.MustCompile(`[A-Za-z][A-Za-z0-9]*`)
)

// identifier turns my-lock into MyLock.
func identifier(name string) (id string) {
	for _, w := range word.FindAllString(name, 20) {
		id += strings.ToUpper(w[:1]) + w[1:]
	}
	return id
}
