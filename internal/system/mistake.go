package system

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Mistake is a fault in a protocol's code, as opposed to its design: a panic,
// a step that never ends or is not deterministic, a misuse of [model.Effects].
type Mistake struct {
	// Culprit is whose code it is: "P1, handling REQUEST from P2,".
	Culprit string
	// Problem is what that code does: "panics: ...".
	Problem string
}

func (m *Mistake) Error() string { return m.Culprit + " " + m.Problem }

func (c *Call) blame(problem string) *Mistake {
	what := "its " + c.Kind.String()
	switch c.Kind {
	case 0:
		what = "Init"
	case model.Deliver, model.Duplicate:
		what = fmt.Sprintf("%s from %v", c.Message.Text(), c.Message.From)
	case model.Timer:
		what += " " + c.Timer
	case model.Suspect, model.FalseAlarm:
		what = fmt.Sprintf("its suspicion of %v", c.Message.From)
	}
	return &Mistake{fmt.Sprintf("%v, handling %s,", c.Node, what), problem}
}

// misused is the panic by which Effects ends a step.
type misused string

func misuse(format string, args ...any) { panic(misused(fmt.Sprintf(format, args...))) }

// safely runs code of the protocol's other than a step. Its error is a [*Mistake].
func safely(culprit string, code func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Mistake{culprit, describePanic(cause)}
		}
	}()
	code()
	return nil
}

// describePanic must be called by the deferred function that recovers.
func describePanic(cause any) string {
	if problem, ok := cause.(misused); ok {
		return string(problem) + culpritLine()
	}
	return fmt.Sprint("panics: ", cause, culpritLine())
}

// culpritLine is the innermost line, between a panic and the function that recovers
// from it, that is neither Go's nor the model's.
func culpritLine() string {
	callers := make([]uintptr, 64)
	const aboveDescribePanic = 3
	frames := runtime.CallersFrames(callers[:runtime.Callers(aboveDescribePanic, callers)])
	deferred, _ := frames.Next()
	for {
		frame, more := frames.Next()
		if !more || strings.HasPrefix(deferred.Function, frame.Function+".") {
			return ""
		}
		if !inGo(frame) && !inChecker(frame) {
			return fmt.Sprintf(" (%s:%d)", path.Base(frame.File), frame.Line)
		}
	}
}

// inGo reports whether a frame is in the standard library.
func inGo(frame runtime.Frame) bool {
	root := strings.TrimSuffix(fileOf(strings.Repeat), "strings/strings.go")
	if root != "" {
		return strings.HasPrefix(frame.File, root)
	}
	// Under -trimpath, any other file begins with the path of its module or a dot.
	folder, _, _ := strings.Cut(frame.File, "/")
	if strings.Contains(folder, ".") {
		return false
	}
	build, ok := debug.ReadBuildInfo()
	return !ok || !slices.ContainsFunc(append(build.Deps, &build.Main), func(module *debug.Module) bool {
		return strings.HasPrefix(frame.File, module.Path+"/") || strings.HasPrefix(frame.File, module.Path+"@")
	})
}

// inChecker reports whether a frame is in the code that a step calls back into.
func inChecker(frame runtime.Frame) bool {
	module := strings.TrimSuffix(fileOf(model.SetOf), "model/node.go")
	ours := strings.HasPrefix(frame.File, module+"model/") || strings.HasPrefix(frame.File, module+"internal/")
	return ours && !strings.HasSuffix(frame.File, "_test.go")
}

func fileOf(function any) string {
	entry := reflect.ValueOf(function).Pointer()
	file, _ := runtime.FuncForPC(entry).FileLine(entry)
	return file
}

func describeDifference(a, b Reaction) string {
	others := b.Local.Vars.Fields()
	for i, field := range a.Local.Vars.Fields() {
		if i < len(others) && field != others[i] {
			return fmt.Sprintf("%s became %s once and %s another time", field.Name, field.Value, others[i].Value)
		}
	}
	if once, again := describeSends(a.Sends), describeSends(b.Sends); once != again {
		return fmt.Sprintf("it sent %s once and %s another time", once, again)
	}
	if a.Local.Phase != b.Local.Phase {
		return "it entered only once"
	}
	return "two runs of it had different outcomes"
}

func describeSends(sends []Message) string {
	texts := make([]string, len(sends))
	for i, m := range sends {
		texts[i] = fmt.Sprintf("%s to %v", m.Text(), m.To)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
