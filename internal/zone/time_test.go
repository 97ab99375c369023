package zone

import (
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestArithmeticIsExactAtAnyScale(t *testing.T) {
	draw := func(t *rapid.T) (Time, *big.Rat) {
		d := rapid.Int64Range(0, math.MaxInt64).Draw(t, "nanoseconds")
		billionths := rapid.Int64Range(0, 2*billion).Draw(t, "billionths")
		exact := new(big.Rat).Mul(big.NewRat(d, billion), big.NewRat(billionths, billion))
		return Scaled(time.Duration(d), billionths), exact
	}
	rapid.Check(t, func(t *rapid.T) {
		a, exactA := draw(t)
		b, exactB := draw(t)
		for got, want := range map[Time]*big.Rat{
			a: exactA, a.Add(b): new(big.Rat).Add(exactA, exactB), a.Sub(b): new(big.Rat).Sub(exactA, exactB),
		} {
			printed, ok := new(big.Rat).SetString(strings.TrimSuffix(got.String(), "s"))
			if !ok || printed.Cmp(want) != 0 {
				t.Fatalf("got %v, want %ss", got, want.FloatString(18))
			}
		}
		order := exactA.Cmp(exactB)
		sameKey := string(a.appendKey(nil)) == string(b.appendKey(nil))
		if a.Compare(b) != order || a.Before(b) != (order < 0) || sameKey != (order == 0) {
			t.Fatalf("%v and %v are compared wrongly", a, b)
		}
		if read, err := Parse(a.String()); err != nil || read != a {
			t.Fatalf("%v is read as %v, %v", a, read, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"0s", "12.5s", "1h2m", "-1s", "inf", "", "1e3s", "0.000000000000000001s"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(read.String()); err != nil || again != read || read.Before(Time{}) {
			t.Errorf("%q is read as %v, and that as %v, %v", text, read, again, err)
		}
	})
}
