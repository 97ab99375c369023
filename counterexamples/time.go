package counterexamples

import "github.com/dmxcheck/dmxcheck/internal/zone"

// A Time is a length of time, or an instant counted from the start of a run. Unlike a
// [time.Duration] it stays exact, whatever a drift makes of it.
type Time zone.Time

// String is in seconds: 0s, 12.5s.
func (t Time) String() string { return zone.Time(t).String() }

// Seconds rounds t.
func (t Time) Seconds() float64 { return zone.Time(t).Seconds() }

// IsZero reports whether t is no time at all.
func (t Time) IsZero() bool { return t == Time{} }

// Compare returns -1, 0 or +1 as t is less than, equal to or greater than u.
func (t Time) Compare(u Time) int { return zone.Time(t).Compare(zone.Time(u)) }

// Sub returns t−u.
func (t Time) Sub(u Time) Time { return Time(zone.Time(t).Sub(zone.Time(u))) }

// MarshalText is [Time.String].
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText also reads what [time.ParseDuration] does.
func (t *Time) UnmarshalText(text []byte) error {
	read, err := zone.Parse(string(text))
	*t = Time(read)
	return err
}
