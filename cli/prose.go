package cli

import (
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

const pageWidth = prose.PageWidth

var (
	hang        = prose.Hang
	newTable    = prose.NewTable
	counted     = prose.Count
	sameStory   = tracing.SameStory
	assumptions = (*explore.Report).Assumptions
)

func groupBy[T any](items []T, alike func(a, b T) bool) [][]T { return prose.Group(items, alike) }
