package history

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// script reads events such as "a invoke acquire :fence 1". The type "do"
// stands for an invoke and its ok.
func script(t testing.TB, events string) *History {
	t.Helper()
	var text strings.Builder
	for event := range strings.SplitSeq(strings.TrimSuffix(events, ";"), ";") {
		words := strings.SplitN(strings.TrimSpace(event), " ", 3)
		for eventType := range strings.FieldsSeq(strings.Replace(words[1], "do", "invoke ok", 1)) {
			fmt.Fprintf(&text, "{:process %q :type :%s :f :%s}\n", words[0], eventType, words[2])
		}
	}
	h, err := Read(strings.NewReader(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func judge(t testing.TB, h *History, options Options) (Result, string) {
	t.Helper()
	result, err := h.Check(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if o := result.Offence; o != nil {
		return result, fmt.Sprintf("%d: %s", o.Event.Line, o.Reason)
	}
	return result, string(result.Verdict)
}

func TestVerdicts(t *testing.T) {
	const legal, clash = "linearizable", "process b acquired the lock while process a held it"
	const lostLease = "a do lock; a invoke unlock; b do lock; a fail unlock"
	for _, c := range []struct {
		events  string
		options Options
		want    string
	}{
		{"a do lock; a do unlock; b do lock", Options{}, legal},
		{"a do lock; b do lock", Options{}, "4: " + clash},
		{"a do lock; a invoke unlock; b do lock; a ok unlock", Options{}, legal},
		{"a do lock; a invoke unlock; b do lock", Options{}, legal},
		{"a do lock; a invoke unlock; a info unlock; a do unlock", Options{}, legal},
		{"a do lock; b do lock; a invoke unlock", Options{}, "4: " + clash},
		{"a invoke lock; a info lock; b do lock; b do unlock; a do unlock", Options{}, legal},
		{"a invoke lock; a fail lock; a do unlock", Options{}, "4: process a released the lock without holding it"},
		{lostLease, Options{}, "5: " + clash},
		{lostLease, Options{FailedReleases: true}, legal},
		{"a do lock; b invoke unlock; b fail unlock; b do lock", Options{FailedReleases: true}, "6: " + clash},
		{"a do lock; b do unlock", Options{}, "4: process b released the lock without holding it"},
		{"a do lock; b do unlock", Options{Model: Anonymous}, legal},
		{"a do unlock", Options{Model: Anonymous}, "2: process a released the lock while it was free"},
		{"a do lock; a do lock; a do unlock; a do unlock; b do lock", Options{Model: Reentrant}, legal},
		{"a do lock; a do lock; a do unlock; b do lock", Options{Model: Reentrant}, "8: " + clash},
		{"a do lock :fence 2; a do unlock; b do lock :fence 3", Options{Model: Fenced}, legal},
		{"a do lock :fence 2; a do unlock; b do lock :fence 2", Options{Model: Fenced}, "6: process b acquired the lock with fence 2 after process a had got fence 2"},
		{"a do lock :key 1; b do lock :key 2", Options{}, legal},
		{"a do lock :key 1; a do lock :key 2; b do lock :key 2; b do lock :key 1", Options{}, "6: process b acquired lock 2 while process a held it"},
	} {
		if _, got := judge(t, script(t, c.events), c.options); got != c.want {
			t.Errorf("%s, %+v:\n got %s\nwant %s", c.events, c.options, got, c.want)
		}
	}
}

func TestOptionsThatDoNotFit(t *testing.T) {
	for model, want := range map[Model]string{Fenced: "line 2: the fenced model needs a fence", "onwed": `did you mean "owned"`} {
		if _, err := script(t, "a do lock").Check(t.Context(), Options{Model: model}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", model, err, want)
		}
	}
}

func TestCancelledIsUnknown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := script(t, "a do lock").Check(ctx, Options{})
	if err != nil || result.Verdict != Unknown || !errors.Is(result.Stopped, context.Canceled) {
		t.Errorf("got %+v, %v", result, err)
	}
}

// contended has 64 clients waiting at all times, and calls that stay open for
// ever. If retire is set, a process ends with such a call, as in Jepsen.
func contended(rounds int, retire bool) string {
	var s strings.Builder
	var names [64]int
	for i := range names {
		names[i] = i
		fmt.Fprintf(&s, "%d invoke lock;", i)
	}
	for round := range rounds {
		p := &names[round*37%len(names)]
		fmt.Fprintf(&s, "%[1]d ok lock :fence %d;%[1]d invoke unlock;", *p, round)
		if round%101 != 0 {
			fmt.Fprintf(&s, "%d ok unlock;", *p)
		} else {
			fmt.Fprintf(&s, "%d info unlock;lost%d invoke lock;", *p, round)
			if retire {
				*p += len(names)
			}
		}
		fmt.Fprintf(&s, "%d invoke lock;", *p)
	}
	return s.String()
}

func TestLongHistories(t *testing.T) {
	for _, retire := range []bool{true, false} {
		events := contended(2000, retire)
		good, bad := script(t, events), script(t, events+"x do lock :fence 8888; y do lock :fence 9999")
		for name := range models {
			if _, got := judge(t, good, Options{Model: Model(name)}); got != "linearizable" {
				t.Errorf("%s: %s", name, got)
			}
			result, got := judge(t, bad, Options{Model: Model(name)})
			if want := fmt.Sprintf("%d: process y acquired the lock while process x held it", len(bad.events)); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
			var page strings.Builder
			if err := result.WriteHTML(t.Context(), &page); err != nil || !strings.Contains(page.String(), "held by process x") {
				t.Errorf("%s: the page does not reach the offence: %v", name, err)
			}
		}
	}
}

func TestNamesStayText(t *testing.T) {
	result, _ := judge(t, script(t, `<img> do lock :key "\u001b[2J"; b do lock :key "\u001b[2J"`), Options{})
	if want := `process b acquired lock "\x1b[2J" while process <img> held it`; result.Offence.Reason != want {
		t.Errorf("got %q", result.Offence.Reason)
	}
	var page strings.Builder
	if err := result.WriteHTML(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"StateDescription":"held by process \u0026lt;img`, `"Metadata":"line 1: process \u0026lt;img`} {
		if !strings.Contains(page.String(), want) || strings.Contains(page.String(), "<img>") {
			t.Errorf("the page lacks %s, or has the raw tag", want)
		}
	}
}

func BenchmarkMillionEvents(b *testing.B) {
	h := script(b, contended(250_000, true))
	for name := range models {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, got := judge(b, h, Options{Model: Model(name)}); got != "linearizable" {
					b.Fatal(got)
				}
			}
		})
	}
}
