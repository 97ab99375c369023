package steplog_test

import (
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

const ringLog = `{"node":"P1","time":1,"event":"start","log":1,"protocol":"ft-ring","nodes":2}
{"node":"P2","time":1,"event":"start","log":1,"protocol":"ft-ring","nodes":2}
{"node":"P1","time":2,"event":"request","after":"waiting"}
{"node":"P1","time":3,"event":"deliver","peer":"P2","after":"critical","message":"TOKEN"}
{"node":"P1","time":4,"event":"stop"}
{"node":"P2","time":5,"event":"lost","peer":"P1"}
{"node":"P2","time":6,"event":"suspect","peer":"P1","after":"idle"}
{"node":"P2","time":7,"event":"request","after":"critical"}
{"node":"P2","time":8,"event":"exit","after":"idle"}
`

// Whatever a log says, the steps that come of it must be ones that the model can take.
func FuzzReplay(f *testing.F) {
	f.Add(ringLog)
	p := system.Of(protocols.FTRing{})
	judged, err := properties.Select(p, properties.Mutex, properties.Deadlock)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var log steplog.Log
		var run *steplog.Run
		err := log.Read("log", strings.NewReader(text))
		if err == nil {
			run, err = log.Replay(t.Context(), p, judged)
		}
		if text == ringLog && (err != nil || len(run.Steps) != 6 || run.Violated != nil) {
			t.Fatalf("the sound log gives %+v, with the error %v", run, err)
		}
		if err != nil {
			return
		}
		sys, err := log.System(p, run.Steps)
		if err != nil {
			return
		}
		w := sys.Start()
		for i, step := range run.Steps {
			if !w.Enabled(step, false) {
				t.Fatalf("step %d, %+v, cannot happen", i+1, step)
			}
			_, _ = w.Do(step)
		}
	})
}
