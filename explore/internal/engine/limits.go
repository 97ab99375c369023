package engine

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
)

type id = intern.ID

// These are package limits' own.
type (
	Meter       = limits.Meter
	GrowthError = limits.GrowthError
)

// These are package limits' own.
var (
	ErrMemory     = limits.ErrMemory
	ErrBudget     = limits.ErrBudget
	NewMeter      = limits.NewMeter
	ProcessMemory = limits.ProcessMemory
)
