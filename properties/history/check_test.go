package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// expand turns events such as "a invoke acquire :fence 1" into EDN. The type "do" stands for an invoke and its ok,
// and "@3" for a time in seconds.
func expand(events string) string {
	var text strings.Builder
	for event := range strings.SplitSeq(strings.TrimSuffix(events, ";"), ";") {
		words := strings.SplitN(strings.TrimSpace(strings.Replace(event, "@", ":time ", 1)), " ", 3)
		for eventType := range strings.FieldsSeq(strings.Replace(words[1], "do", "invoke ok", 1)) {
			fmt.Fprintf(&text, "{:process %q :type :%s :f :%s}\n", words[0], eventType, words[2])
		}
	}
	return text.String()
}

// script reads one log of such events, or several with "|" between them.
func script(t testing.TB, events string) *History {
	t.Helper()
	var logs []Log
	for log := range strings.SplitSeq(events, "|") {
		logs = append(logs, Log{Reader: strings.NewReader(expand(log))})
	}
	h, err := Format{TimeUnit: time.Second}.Read(logs...)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func verdictOf(t testing.TB, h *History, options Options) (Result, string) {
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

const (
	legal = "linearizable"
	clash = "process b acquired the lock while process a held it"
)

// A verdictCase wants a verdict, or the start of "line: reason".
type verdictCase struct {
	events  string
	options Options
	want    string
}

func wantVerdicts(t *testing.T, cases []verdictCase) {
	t.Helper()
	for _, c := range cases {
		result, got := verdictOf(t, script(t, c.events), c.options)
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%.200s, %+v:\n got %s\nwant %s", c.events, c.options, got, c.want)
		}
		if err := result.WriteHTML(t.Context(), io.Discard); err != nil {
			t.Errorf("%s: %v", c.events, err)
		}
	}
}

func TestModels(t *testing.T) {
	anonymous, reentrant := Options{Model: Anonymous}, Options{Model: Reentrant}
	fenced, both := Options{Model: Fenced}, Options{Model: "fenced, reentrant"}
	const reader = "do lock :mode :shared"
	wantVerdicts(t, []verdictCase{
		{"a do lock; a do unlock; b do lock", Options{}, legal},
		{"a do lock; b do lock", Options{}, "4: " + clash},
		{"a do lock; a invoke unlock; b do lock; a ok unlock", Options{}, legal},
		{"a do lock; b do lock; a invoke unlock", Options{}, "4: " + clash},
		{"a invoke lock; a fail lock; a do unlock", Options{}, "4: process a released the lock without holding it"},
		{"a do lock; b do unlock", Options{}, "4: process b released the lock without holding it"},
		{"a do lock; b do unlock", anonymous, legal},
		{"a do unlock", anonymous, "2: process a released the lock while it was free"},
		{"a do lock; a do lock; a do unlock; a do unlock; b do lock", reentrant, legal},
		{"a do lock; a do lock; a do unlock; b do lock", reentrant, "8: " + clash},
		{"a do lock :fence 2; a do unlock; b do lock :fence 3", fenced, legal},
		{"a do lock :fence 2; a do unlock; b do lock :fence 2", fenced,
			"6: process b acquired the lock with fence 2 after process a had got fence 2"},
		{"a do lock :fence 2; a do lock :fence 2", both, legal},
		{"a do lock :fence 2; a do unlock; a do lock :fence 2", both, "6: process a acquired the lock with fence 2"},
		{"a do lock; b do lock; a do unlock; c do lock", Options{Permits: 2}, legal},
		{"a do lock; b do lock; c do lock", Options{Permits: 2}, "6: process c acquired the lock while process a and"},
		{"a " + reader + "; b do rlock; a do unlock; b do runlock; c do lock", Options{}, legal},
		{"a " + reader + "; c " + reader + "; c do unlock; b do lock", Options{}, "8: " + clash},
		{"a do lock; b " + reader, Options{}, "4: " + clash},
		{"a do lock :key 1; b do lock :key 2", Options{}, legal},
		{"a do lock :key 1; a do lock :key 2; b do lock :key 2; b do lock :key 1", Options{},
			"6: process b acquired lock 2 while process a held it"},
	})
}

func TestUnsureAndFailedCalls(t *testing.T) {
	const lostLease = "a do lock; a invoke unlock; b do lock; a fail unlock"
	const unsureRelease, failedRelease = "a invoke unlock; a info unlock;", "a invoke unlock; a fail unlock;"
	for _, model := range []Model{Owned, Anonymous, Reentrant} {
		plain, lenient := Options{Model: model}, Options{Model: model, FailedReleases: true}
		wantVerdicts(t, []verdictCase{
			{"a do lock; a invoke unlock; b do lock", plain, legal},
			{"a do lock;" + unsureRelease + "a do unlock", plain, legal},
			{"a do lock;" + unsureRelease + "a do lock", plain, legal},
			{unsureRelease + "a do lock; b do lock", plain, "6: " + clash},
			{"a invoke lock; a info lock; b do lock; b do unlock; a do unlock", plain, legal},
			{"a invoke lock; a info lock", plain, "unknown"},
			{lostLease, plain, "5: " + clash},
			{lostLease, lenient, legal},
			{"a do lock; b invoke unlock; b fail unlock; b do lock", lenient, "6: " + clash},
			{"a do lock;" + failedRelease + "c do lock;" + failedRelease + "b do lock", lenient, "10: process b"},
		})
	}
	wantVerdicts(t, []verdictCase{{"a do lock; c do unlock; c do lock;" + failedRelease + "b do lock",
		Options{Model: Anonymous, FailedReleases: true}, "10: process b"}})
}

func TestLeases(t *testing.T) {
	const inside = clash + ": the service granted it inside a valid lease"
	const waited = "c do lock @0; a invoke lock @1; c do extend @9; c do unlock @18; a ok lock @19;"
	ten := Options{TTL: 10 * time.Second}
	wantVerdicts(t, []verdictCase{
		{"a do lock @0; b do lock @10", ten, legal},
		{"a do lock @0; b do lock @9.5", ten, "4: " + inside + ", which had at least 500ms to run"},
		{`a do lock :ttl "1s" @0; b do lock @2`, ten, legal},
		{"a do lock @0; a do refresh @8; b do lock @12", ten, "6: " + inside},
		{`a do lock :ttl "10s" @0; a do extend @8; b do lock @18`, Options{}, legal},
		{"a do lock @0; a invoke extend @8; a info extend @9; b do lock @12", ten, legal},
		{"a do lock @0; b do lock @12; a do extend @13", ten, "4: " + clash + ", under a lease that"},
		{"a do lock @0; a do unlock @1; a do extend @2", ten, "6: process a extended the lock without holding it"},
		// The lease of a client that waited cannot have begun before the lock was free.
		{waited + "b do lock @27", ten, "10: " + inside},
		{waited + "b do lock @28", ten, legal},
		// A grant may come and go while its client is paused.
		{"a invoke lock @0; b do lock @11; a ok lock @12", ten, legal},
		{"b invoke lock @0; a do lock @9; b ok lock @12", ten, "4: " + inside},
		// A late release frees nothing, whatever the service says.
		{"c do lock @0; a do lock @11; c do unlock @12; b do lock @13", ten, "8: " + inside},
	})
}

func TestWrites(t *testing.T) {
	const paused = "a do lock :fence 1 @0; b do lock :fence 2 @11;"
	ten := Options{TTL: 10 * time.Second}
	wantVerdicts(t, []verdictCase{
		{paused + "b do write @12; a do write @13", ten, "8: a stale write was accepted: process a wrote with fence 1"},
		{paused + "a do write @12; b do write @13; b do write @14", ten, legal},
		{paused + "a invoke write @12; b do write @13; a ok write @14", ten, legal},
		{paused + "b do write @12; a invoke write @13; a info write @14", ten, legal},
	})
}

func TestOverstays(t *testing.T) {
	for events, want := range map[string]string{
		"a do lock @0; b do lock @11":                      "[]",
		"a do lock @0; a do extend @9; a do unlock @15":    "[]",
		"a invoke lock @0; a ok lock @30; a do unlock @31": "[]",
		"a do lock @0; a do unlock @11":                    "[it called release 11s after it got the lease]",
		"a do lock @0; b do lock @11; a invoke unlock @12": "[it called release 12s after it got the lease, " +
			"when the lock had passed to process b]",
	} {
		result, _ := verdictOf(t, script(t, events), Options{TTL: 10 * time.Second})
		var got []string
		for _, o := range result.Overstays {
			got = append(got, strings.TrimPrefix(o.Reason, "process a outlived its lease of 10s on the lock: "))
		}
		if fmt.Sprint(got) != want || result.Verdict != Linearizable {
			t.Errorf("%s: got %s and %v, want %s", events, result.Verdict, got, want)
		}
	}
}

func TestTimesAndSkew(t *testing.T) {
	const overlap = "a do lock @0; a do unlock @10 | b do lock @8; b do unlock @20"
	two := Options{Skew: 2 * time.Second}
	fenced := Options{Model: Fenced, Skew: 2 * time.Second}
	wantVerdicts(t, []verdictCase{
		{overlap, Options{}, "2: " + clash},
		{overlap, Options{Skew: time.Second}, "2: " + clash},
		{overlap, two, legal},
		{"a do lock @0; a do unlock @10 | b do lock @5; b do unlock @6", two, "2: " + clash},
		{"a do lock @0; a do unlock @10 | b do lock @1; b do unlock @2", two, legal},
		{"a do lock @0; a do lock @1; a do unlock @1; a do unlock @1", two, "4: process a acquired the lock while"},
		{"a do lock :fence 2 @0; a do unlock @1 | b do lock :fence 1 @1; b do unlock @2", fenced, legal},
		{"a do lock :fence 2 @0; a do unlock @1 | b do lock :fence 1 @3; b do unlock @4", fenced, "2: process b"},
		// Equal times keep the order of one file, and say nothing across two.
		{"a do lock @0; b do lock @5; a do unlock @5", Options{}, "4: " + clash},
		{"b do lock @5 | a do lock @0; a do unlock @5", Options{}, legal},
		// A name goes on in a rotated log, but a number starts afresh.
		{"a ok lock @1; a do unlock @2 | a invoke lock @0", Options{}, legal},
		{"0 do lock @0 | 0 do lock @1", Options{Model: Reentrant}, "2: process 0 of log 2 acquired"},
		{"a do lock @0; a do unlock @5 | a do lock @1", Options{Model: Reentrant}, "2: process a of log 2 acquired"},
	})
}

func TestOptionsThatDoNotFit(t *testing.T) {
	for _, c := range []verdictCase{
		{"a do lock", Options{Model: Fenced}, "line 2: the fenced model needs a fence"},
		{"a do lock", Options{Model: "onwed"}, `did you mean "owned"`},
		{"a do lock", Options{Model: "anonymous,fenced"}, "can be combined"},
		{"a do lock", Options{TTL: time.Second}, "a lease needs a time"},
		{"a do lock", Options{Skew: time.Second}, "a skew needs a time"},
		{"a do lock", Options{Model: Reentrant, Permits: 2}, "has one holder"},
		{"a do lock @1", Options{Model: Anonymous, TTL: time.Second}, "a lease has an owner"},
		{"a do rlock", Options{Permits: 2}, "a shared acquire needs"},
		{"a do lock; a do write", Options{}, "line 4: a write needs a fence"},
	} {
		if _, err := script(t, c.events).Check(t.Context(), c.options); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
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

var models = []Model{Owned, Anonymous, Reentrant, Fenced, ReentrantFenced}

func TestLongHistories(t *testing.T) {
	for _, retire := range []bool{true, false} {
		events := contended(2000, retire)
		good, bad := script(t, events), script(t, events+"x do lock :fence 8888; y do lock :fence 9999")
		for _, name := range models {
			if _, got := verdictOf(t, good, Options{Model: name}); got != "linearizable" {
				t.Errorf("%s: %s", name, got)
			}
			result, got := verdictOf(t, bad, Options{Model: name})
			want := fmt.Sprintf("%d: process y acquired the lock while process x held it", len(bad.events))
			if got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
			var page strings.Builder
			err := result.WriteHTML(t.Context(), &page)
			if err != nil || !strings.Contains(page.String(), "process x") || page.Len() > 100_000 {
				t.Errorf("%s: the page is large, or lacks the holder: %v", name, err)
			}
		}
	}
}

// Each of these needs an order other than that in which the calls returned, far from the start of the history.
func TestLongHistoriesOutOfOrder(t *testing.T) {
	var paused, skewed strings.Builder
	paused.WriteString("slow invoke lock @0;")
	for i := range 600 {
		fmt.Fprintf(&paused, "a do lock @%[1]d; a do unlock @%[1]d.9;", 10+i)
		// The clock of b is 20 s behind, which is the time of ten rounds.
		fmt.Fprintf(&skewed, "a do lock :fence %[1]d @%[1]d; a do unlock @%[1]d.9;", 2*i)
		fmt.Fprintf(&skewed, "b do lock :fence %d @%d; b do unlock @%[2]d;", 2*i+1, 2*i+1-20)
	}
	paused.WriteString("slow ok lock @610; b do lock @611")
	const double = "a do lock :fence 2000 @2000; b do lock :fence 2001 @2021"
	wantVerdicts(t, []verdictCase{
		{paused.String(), Options{TTL: 10 * time.Second}, legal},
		{paused.String(), Options{TTL: 11 * time.Second}, "2404: process b acquired the lock while process slow"},
		{skewed.String(), Options{Model: Fenced, Skew: 20 * time.Second}, legal},
		{skewed.String(), Options{Model: Fenced, Skew: 19 * time.Second}, "2: process a acquired the lock with"},
		{skewed.String() + double, Options{Model: Fenced, Skew: 20 * time.Second}, "4804: " + clash},
		{skewed.String() + double, Options{Skew: 20 * time.Second}, "4804: " + clash},
	})
}

func TestNamesStayText(t *testing.T) {
	const fields = ` :key "\u001b[2J<img>" :error "\"><img>\u001b"`
	result, _ := verdictOf(t, script(t, "<img> do lock"+fields+"; b do lock"+fields), Options{})
	if want := `process b acquired lock "\x1b[2J<img>" while process <img> held it`; result.Offence.Reason != want {
		t.Errorf("got %q", result.Offence.Reason)
	}
	if text := result.Offence.Event.String(); strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
	var page strings.Builder
	if err := result.WriteHTML(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(page.String(), "process &lt;img&gt;") || strings.Contains(page.String(), "<img") {
		t.Errorf("the page lacks the name, or has the raw tag")
	}
}

func TestThePageShowsTheEvidenceHoweverFarBack(t *testing.T) {
	events := "a do lock :fence 7 @0; a invoke unlock @1; a fail unlock :error :gone @1;" +
		strings.Repeat("c invoke lock @2; c fail lock @2;", 500) + "b do lock :fence 8 @3"
	result, _ := verdictOf(t, script(t, events), Options{TTL: 10 * time.Second})
	var page strings.Builder
	if err := result.WriteHTML(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		result.Offence.Reason, "<span>release: gone</span>", "<span>holds with fence 7</span>",
		"<span>lease 10s</span>", "autofocus>line 1006<", "Events not shown: 994",
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func BenchmarkMillionEvents(b *testing.B) {
	text := expand(contended(250_000, true))
	for _, name := range models {
		b.Run(string(name), func(b *testing.B) {
			for b.Loop() {
				h, err := Read(strings.NewReader(text))
				if err != nil {
					b.Fatal(err)
				}
				if _, got := verdictOf(b, h, Options{Model: name}); got != "linearizable" {
					b.Fatal(got)
				}
			}
		})
	}
}
