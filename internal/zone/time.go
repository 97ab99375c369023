package zone

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Time is a length of time, or an instant counted from the start of a run. It is
// exact to a billionth of a nanosecond, which is what a drift can make of a duration,
// and holds the sum of a hundred million of the longest durations.
type Time struct {
	seconds int64
	// attoseconds is from 0 to below a second, even if the Time is negative.
	attoseconds int64
}

const (
	billion   = 1_000_000_000
	oneSecond = billion * billion // in attoseconds
)

// Never is later than any other Time, and stays so whatever is added to it.
var Never = Time{seconds: math.MaxInt64}

// Of converts a duration that is not negative.
func Of(d time.Duration) Time { return Scaled(d, billion) }

// Scaled returns so many billionths of d, for up to two billion of them.
func Scaled(d time.Duration, billionths int64) Time {
	seconds, nanoseconds := int64(d/time.Second), int64(d%time.Second)
	whole, part := billionths/billion, billionths%billion
	ofSeconds := Time{seconds*whole + seconds*part/billion, seconds * part % billion * billion}
	attoseconds := nanoseconds * billionths
	return ofSeconds.Add(Time{attoseconds / oneSecond, attoseconds % oneSecond})
}

// Add returns t+u.
func (t Time) Add(u Time) Time {
	if t.seconds == math.MaxInt64 || u.seconds == math.MaxInt64 {
		return Never
	}
	sum := Time{t.seconds + u.seconds, t.attoseconds + u.attoseconds}
	if sum.attoseconds >= oneSecond {
		return Time{sum.seconds + 1, sum.attoseconds - oneSecond}
	}
	return sum
}

// Sub returns t−u, where u is not [Never].
func (t Time) Sub(u Time) Time {
	if u.attoseconds == 0 {
		return t.Add(Time{seconds: -u.seconds})
	}
	return t.Add(Time{-u.seconds - 1, oneSecond - u.attoseconds})
}

// Before reports whether t is less than u.
func (t Time) Before(u Time) bool {
	return t.seconds < u.seconds || t.seconds == u.seconds && t.attoseconds < u.attoseconds
}

// Compare returns -1, 0 or +1 as t is less than, equal to or greater than u.
func (t Time) Compare(u Time) int {
	return cmp.Or(cmp.Compare(t.seconds, u.seconds), cmp.Compare(t.attoseconds, u.attoseconds))
}

// Seconds rounds t, for drawing.
func (t Time) Seconds() float64 { return float64(t.seconds) + float64(t.attoseconds)/oneSecond }

// String writes t exactly, in seconds: 0s, 12.5s, 3599.999s.
func (t Time) String() string {
	switch {
	case t == Never:
		return "inf"
	case t.seconds < 0:
		return "-" + Time{}.Sub(t).String()
	}
	digits := strings.TrimRight(fmt.Sprintf("%d.%018d", t.seconds, t.attoseconds), "0")
	return strings.TrimSuffix(digits, ".") + "s"
}

var inSeconds = regexp.MustCompile(`^(\d{1,15})(?:\.(\d{1,18}))?s$`)

// Parse reads an instant, written as [Time.String] does or as any Go duration.
func Parse(text string) (Time, error) {
	if parts := inSeconds.FindStringSubmatch(text); parts != nil {
		// The pattern has checked both numbers.
		seconds, _ := strconv.ParseInt(parts[1], 10, 64)
		attoseconds, _ := strconv.ParseInt(parts[2]+strings.Repeat("0", 18-len(parts[2])), 10, 64)
		return Time{seconds, attoseconds}, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return Time{}, fmt.Errorf("%q is not a time: want one such as 0s or 12.5s", text)
	}
	return Of(d), nil
}

// appendKey takes one byte for Never or a few whole seconds, and little more for milliseconds.
func (t Time) appendKey(dst []byte) []byte {
	const never, whole, millis, exact = 0, 1, 2, 3
	const millisecond = oneSecond / 1000
	switch {
	case t == Never:
		return append(dst, never)
	case t.attoseconds == 0:
		return binary.AppendVarint(dst, t.seconds<<2|whole)
	case t.attoseconds%millisecond == 0:
		return binary.AppendVarint(binary.AppendVarint(dst, t.seconds<<2|millis), t.attoseconds/millisecond)
	}
	return binary.AppendVarint(binary.AppendVarint(dst, t.seconds<<2|exact), t.attoseconds)
}
