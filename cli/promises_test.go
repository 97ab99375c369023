package cli

import (
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// quitter gives up every request, and promises little.
type quitter struct{}

func (quitter) About() model.About {
	return model.About{Timed: true, Promises: []string{"mutex", "deadlock"}}
}

func (quitter) Step(s struct{}, e model.Event[string], out model.Effects[string]) struct{} {
	if e.Kind == model.Request {
		out.GiveUp()
	}
	return s
}

var quitterApp = App{Protocols: []system.Protocol{system.Of(quitter{})}}

func TestWhatIsNotPromisedIsNamedAndLeftOut(t *testing.T) {
	_, stdout, _ := call(t.Context(), quitterApp, "", "-n 2")
	wantParts(t, stdout, "Not checked, since quitter does not promise them: starvation and fifo.")
	_, stdout, _ = call(t.Context(), quitterApp, "", "-n 2 -props fifo")
	if !strings.Contains(stdout, "\nfifo  ") || strings.Contains(stdout, "Not checked") {
		t.Errorf("a property that is named must be checked:\n%s", stdout)
	}
}

func TestAProofInWhichNobodyEntersIsCalledEmpty(t *testing.T) {
	for _, flags := range []string{"-n 2", "-n 12"} {
		_, stdout, _ := call(t.Context(), quitterApp, "", flags)
		wantParts(t, stdout, "warning: the proof is empty", "empty proof: no two nodes")
	}
	_, stdout, _ := call(t.Context(), quitterApp, "", "-json")
	wantParts(t, stdout, `"empty_proof": true`)
}

func TestEveryReportStatesTheTiming(t *testing.T) {
	for _, flags := range []string{"", "-mode random -runs 5", "-find P1.phase==P2.phase"} {
		t.Chdir(t.TempDir())
		_, stdout, _ := call(t.Context(), quitterApp, "", flags)
		heading, _, _ := strings.Cut(stdout, "\n")
		wantParts(t, heading, "delay", "drift", "pause")
	}
	_, stdout, _ := call(t.Context(), quitterApp, "", "-json -drift 1%")
	wantParts(t, stdout, `"delay": "inf"`, `"drift": "1%"`, `"pause": "0s"`)
}

// freeForAll has two permits, and lets everyone in.
type freeForAll struct{}

func (freeForAll) About() model.About { return model.About{Permits: 2, Promises: []string{"mutex"}} }

func (freeForAll) Step(s struct{}, e model.Event[string], out model.Effects[string]) struct{} {
	if e.Kind == model.Request {
		out.Enter()
	}
	return s
}

func TestAPermitForEveryRequesterGetsAWarning(t *testing.T) {
	t.Chdir(t.TempDir())
	app := App{Protocols: []system.Protocol{system.Of(freeForAll{})}}
	for flags, want := range map[string]bool{"-n 2": true, "-n 3 -requesters 1,3": true, "-n 3": false} {
		_, stdout, _ := call(t.Context(), app, "", flags)
		if strings.Contains(stdout, "warning: mutex cannot fail here: with 2 permits, that takes 3 nodes") != want {
			t.Errorf("%s prints:\n%s", flags, stdout)
		}
	}
}
