package model

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// Forever is the Delay or Pause that has no bound.
const Forever time.Duration = math.MaxInt64

// Timing is what a [About.Timed] protocol may assume about time. A timer that is
// armed for d fires after at least d·(1−Drift), and at most d·(1+Drift)+Pause.
type Timing struct {
	// Delay is the longest that a message takes. By default it is [Forever].
	Delay time.Duration
	// Drift is how much each timer may run fast or slow.
	Drift Drift
	// Pause is how late each timer may be on top of that.
	Pause time.Duration
}

func (t Timing) String() string {
	delay := "delay up to " + FormatBound(t.Delay)
	if t.Delay == 0 || t.Delay == Forever {
		delay = "any delay"
	}
	drift := "drift up to " + t.Drift.String()
	if t.Drift == 0 {
		drift = "no drift"
	}
	pause := "pauses up to " + FormatBound(t.Pause)
	switch t.Pause {
	case 0:
		pause = "no pauses"
	case Forever:
		pause = "pauses of any length"
	}
	return delay + ", " + drift + ", " + pause
}

// timingJSON is a Timing as the command line spells it.
type timingJSON struct {
	Delay bound `json:"delay"`
	Drift Drift `json:"drift"`
	Pause bound `json:"pause"`
}

// MarshalJSON writes {"delay":"inf","drift":"1%","pause":"2s"}.
func (t Timing) MarshalJSON() ([]byte, error) {
	return json.Marshal(timingJSON{bound(t.Delay), t.Drift, bound(t.Pause)})
}

// UnmarshalJSON reads what [Timing.MarshalJSON] writes.
func (t *Timing) UnmarshalJSON(data []byte) error {
	var read timingJSON
	err := json.Unmarshal(data, &read)
	*t = Timing{time.Duration(read.Delay), read.Drift, time.Duration(read.Pause)}
	return err
}

// A bound is a duration that is written as text, and may be [Forever].
type bound time.Duration

func (b bound) MarshalText() ([]byte, error) { return []byte(FormatBound(time.Duration(b))), nil }

func (b *bound) UnmarshalText(text []byte) error {
	d, err := ParseBound(string(text))
	*b = bound(d)
	return err
}

// ParseBound reads a Delay or a Pause: a duration such as 1.5s, or inf for [Forever].
func ParseBound(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "inf") {
		return Forever, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a length of time: want one such as 500ms or 2s, or inf", text)
	}
	return d, nil
}

// FormatBound writes what [ParseBound] reads.
func FormatBound(d time.Duration) string {
	if d == Forever {
		return "inf"
	}
	return d.String()
}

// Drift is the rate at which a timer may gain or lose, in parts per billion.
// Write it with a unit, as in 5 * Percent.
type Drift int64

// The units of [Drift].
const (
	PPM     Drift = 1000 // one part per million
	Percent       = 10_000 * PPM
)

func (d Drift) String() string {
	percent := big.NewRat(int64(d), int64(Percent))
	digits, _ := percent.FloatPrec()
	return percent.FloatString(digits) + "%"
}

// MarshalText writes 1% or 0.005%.
func (d Drift) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

var driftPattern = regexp.MustCompile(`^(\d{1,9}(?:\.\d{1,20})?|\.\d{1,20}) ?(%|ppm)$|^0$`)

// UnmarshalText reads 1%, 0.005%, 50ppm or 0.
func (d *Drift) UnmarshalText(text []byte) error {
	parts := driftPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(text))))
	if parts == nil {
		return fmt.Errorf("%q is not a drift: want one such as 1%% or 50ppm", text)
	}
	unit := Percent
	if parts[2] == "ppm" {
		unit = PPM
	}
	rate, _ := new(big.Rat).SetString("0" + parts[1]) // the pattern has checked it
	rate.Mul(rate, big.NewRat(int64(unit), 1))
	if !rate.IsInt() {
		return fmt.Errorf("the drift %s is finer than one part in a billion", text)
	}
	*d = Drift(rate.Num().Int64())
	return nil
}
