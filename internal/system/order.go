package system

// StampsKeepOrder reports whether a request that happens before another always has the
// smaller timestamp. A restart sets a clock back, and notices carry none.
func (s *System) StampsKeepOrder() bool {
	faults := s.settings.Faults
	return s.about.Clocked && faults.Restarts == 0 && (!s.about.Detector || faults.Crashes+faults.Leaves == 0)
}
