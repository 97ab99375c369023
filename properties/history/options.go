package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/linearize"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
)

// Options say how to judge a history.
type Options struct {
	Model   Model // Owned if empty
	Permits int   // how many may hold the lock at once; one if zero

	// TTL is the lease of each acquire and extend that does not state its own.
	TTL time.Duration
	// Skew is how far the clocks of two processes may differ.
	Skew time.Duration

	// FailedReleases lets a holder's release that failed count as a release, at some
	// moment before it returned, wherever that explains the history.
	FailedReleases bool
}

// A Model says what kind of lock a history is held to.
type Model string

// The models.
const (
	Owned           Model = "owned"            // only a holder may release
	Anonymous       Model = "anonymous"        // anyone may release, as with sync.Mutex
	Reentrant       Model = "reentrant"        // owned, and the holder may acquire again
	Fenced          Model = "fenced"           // owned, and each fence exceeds the one before
	ReentrantFenced Model = "reentrant,fenced" // both; an acquire by the holder may repeat its fence
)

// ParseModel returns the model of that name. Reentrant and fenced may be joined by a comma, in either order.
func ParseModel(name string) (Model, error) {
	names := []string{string(Anonymous), string(Fenced), string(Owned), string(Reentrant)}
	var parts []string
	for part := range strings.SplitSeq(name, ",") {
		part = strings.TrimSpace(part)
		if !slices.Contains(names, part) {
			return "", suggest.Unknown("model", part, names)
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	switch {
	case len(parts) == 1:
		return Model(parts[0]), nil
	case slices.Equal(parts, []string{string(Fenced), string(Reentrant)}):
		return ReentrantFenced, nil
	}
	return "", errors.New("only the models reentrant and fenced can be combined")
}

func (o Options) rules() (linearize.Rules, error) {
	model, err := ParseModel(string(cmp.Or(o.Model, Owned)))
	rules := linearize.Rules{
		Anonymous: model == Anonymous,
		Reentrant: model == Reentrant || model == ReentrantFenced,
		Fenced:    model == Fenced || model == ReentrantFenced,
		Permits:   max(o.Permits, 1),
		Skew:      o.Skew,
	}
	switch {
	case err != nil:
	case o.Permits < 0 || o.TTL < 0 || o.Skew < 0:
		err = errors.New("permits, ttl and skew cannot be negative")
	case o.Permits > 1 && (rules.Reentrant || rules.Fenced):
		err = fmt.Errorf("the model %s has one holder, so it does not go with %d permits", model, o.Permits)
	}
	return rules, err
}

// ttl returns the lease that c asks for, or zero.
func (o Options) ttl(c *call) time.Duration {
	if c.invoke.F != acquire && c.invoke.F != extend {
		return 0
	}
	return cmp.Or(c.last().TTL, o.TTL)
}

func (o Options) describe(result Result) string {
	text := fmt.Sprintf("model %s, operations: %d, locks: %d", cmp.Or(o.Model, Owned), result.Operations, result.Locks)
	if o.Permits > 1 {
		text += fmt.Sprintf(", permits: %d", o.Permits)
	}
	if o.TTL > 0 {
		text += ", ttl " + o.TTL.String()
	}
	if o.Skew > 0 {
		text += ", skew " + o.Skew.String()
	}
	if o.FailedReleases {
		text += ", failed releases may count"
	}
	return text
}
