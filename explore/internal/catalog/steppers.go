package catalog

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// steppers lends out the Steppers of a catalog. A new one checks its first steps with
// extra care, so another is made only when workers want to run the protocol at once.
type steppers struct {
	mu        intern.SpinLock
	all, idle []*system.Stepper
}

func (s *steppers) borrow(sys *system.System) *system.Stepper {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		s.all = append(s.all, sys.NewStepper())
		return s.all[len(s.all)-1]
	}
	last := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return last
}

func (s *steppers) giveBack(stepper *system.Stepper) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, stepper)
}

// Audit is [system.Stepper.Audit] for all steps so far. No search may be running.
func (c *Catalog) Audit() error {
	for _, stepper := range c.steppers.all {
		if err := stepper.Audit(); err != nil {
			return err
		}
	}
	return nil
}
