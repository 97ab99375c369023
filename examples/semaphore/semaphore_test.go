package semaphore_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/examples/semaphore"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
)

func TestACancelledWaitMustLeaveTheLine(t *testing.T) {
	cancels := explore.Faults(model.Faults{Cancels: 2})
	exploretest.Prove(t, semaphore.Semaphore{KeepsPlace: true}, explore.Rounds(1))
	exploretest.Refute(t, semaphore.Semaphore{KeepsPlace: true}, "deadlock", explore.Rounds(1), cancels)
	exploretest.Prove(t, semaphore.Semaphore{}, explore.Rounds(2), cancels)
}

// onePermit claims less than the server hands out.
type onePermit struct{ semaphore.Semaphore }

func (p onePermit) About() model.About {
	about := p.Semaphore.About()
	about.Permits = 1
	return about
}

func TestBothPermitsAreUsed(t *testing.T) {
	exploretest.Refute(t, onePermit{}, "mutex", explore.Rounds(1))
}
