package history

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	ednEvents = `{:process 1, :type :invoke, :f :acquire, :key "a b"}
{:process 1, :type :ok, :f :acquire, :fence 7, :index 4}`
	jsonEvents = `{"process":1,"type":"invoke","f":"lock","key":"a b","fence":null}
{"process":1,"type":"ok","f":"lock","fence":7,"index":4,"value":{"f":["x"]}}`
)

func forms() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(jsonEvents)
	return map[string]string{
		"bare":       ednEvents,
		"vector":     "[" + ednEvents + "]",
		"list":       "(" + ednEvents + ") ; the end",
		"no commas":  strings.ReplaceAll(ednEvents, ",", ""),
		"records":    strings.ReplaceAll(ednEvents, "{", "#jepsen.history.Op{"),
		"comments":   strings.ReplaceAll(ednEvents, "\n", " ; {:f \"\n"),
		"CRLF":       strings.ReplaceAll(ednEvents, "\n", "\r\n"),
		"CR":         strings.ReplaceAll(ednEvents, "\n", ";\r"),
		"long map":   strings.ReplaceAll(ednEvents, ":fence", "\n\n:fence"),
		"odd values": strings.ReplaceAll(ednEvents, ":type", `:v [#{\] "}\"" ##Inf} #inst "x" {:f nil}] #_ :f :type`),
		"nemesis":    ednEvents + "{:process :nemesis :type :info :f :start :key [1]}",
		"database":   ednEvents + "{:process :db :type :invoke :f :kill} {:process :db :type :info :f :kill}",
		"cut EDN":    ednEvents + "\n{:process 1 :key \"a",
		"cut JSON":   jsonEvents + "\n{\"f\":",
		"capitals":   strings.ReplaceAll(jsonEvents, `"type":"ok"`, `"Type":"OK"`),
		"floats":     strings.ReplaceAll(jsonEvents, ":7", ":7.0"),
		"JSON Lines": jsonEvents + "\n",
		"JSON array": " [ " + strings.ReplaceAll(jsonEvents, "\n", ",\n") + "]\n",
		"BOM":        "\ufeff" + jsonEvents,
		"UTF-16":     utf16,
	}
}

func TestEveryFormReadsAlike(t *testing.T) {
	const want = "line 2 (index 4): process 1 ok acquire, fence 7"
	for name, text := range forms() {
		h, err := Read(strings.NewReader(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if len(h.events) != 2 || h.events[1].Key != "a b" || h.events[1].String() != want {
			t.Errorf("%s: got %v", name, h.events)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	const call = "{:process 1 :type :invoke :f :acquire}\n"
	for text, want := range map[string]string{
		"":                                    "no acquire or release",
		"[]":                                  "no acquire or release",
		"{:process :nemesis}":                 "no acquire or release",
		"process,type,f":                      "line 1: expected an event",
		"{:process 1 :type :invoke :f :read}": `line 1: unknown operation "read"`,
		"{:process 1 :type :done :f :lock}":   `unknown event type "done"`,
		"{:type :invoke :f :lock}":            "needs the fields",
		"{:process 1 :type :ok :f :lock}":     "did not invoke",
		"{:f :lock :f :unlock}":               ":f twice",
		"{:f}":                                "where a value should be",
		call + call:                           "line 2: process 1 starts a call while its call on line 1 is open",
		call + "{:process 1 :type :ok :f :release}":         "line 2: process 1 completes another",
		call + "{:process 1 :type :ok :f :lock :fence 1.5}": `line 2: fence "1.5" is not`,
		call + "{:process 1 :ty\n":                          "line 2: the file ends",
		"[" + call:                                          "closing ]",
		"[" + call + "]" + call:                             "line 2: text after",
		"{:v " + strings.Repeat("[", 20000):                 "nested more than",
		strings.Repeat("#_", 20000):                         "nested more than",
		`{"v":` + strings.Repeat("[", 20000):                "max depth",
		jsonEvents + "\n{\"f\":\n":                          "line 3: the file ends",
		jsonEvents + "\n3":                                  "line 3: an event must be a JSON object",
		jsonEvents + "\n]":                                  "line 3: text after",
		"[" + jsonEvents + "]":                              "line 2: bad JSON",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70q: got %v, want %q", text, err, want)
		}
	}
}

func TestDoubtfulInputIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		expand("a do lock @5; a do unlock @4"):               "line 3: the time of process a goes back",
		expand("a do lock @5; a do unlock"):                  "line 3: the event has no time",
		expand("a do lock @1.5"):                             "give its unit",
		expand(`a do lock @"noon"`):                          "not a number or an RFC 3339 date",
		expand("a do lock :ttl 10"):                          "with its unit",
		expand("a do lock :mode :upgrade"):                   "neither shared nor exclusive",
		expand("a do lock :value [1 2]; a do unlock"):        "looks like a [key value] pair",
		`{"process":1,"type":"ok","f":"lock","type":"fail"}`: `"type" twice`,
		"0 :invoke :lock\n0 :ok\n":                           "line 2: a line of Jepsen's text form",
		"{:key \"a}\n" + expand("a do lock") + "{":           "line 1: ",
		"[" + expand("a do lock") + "{:process":              "line 3: the file ends",
		":a :invoke :lock\n:a :ok :lokc":                     "unknown operation",
		":a :invoke :lokc\n:a :invoke :lock":                 "unknown operation",
	} {
		if _, err := Read(strings.NewReader(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAPathThatLeadsNowhereIsRefused(t *testing.T) {
	_, err := Format{Fields: map[string]string{"key": "value.nmae"}}.Read(Log{Reader: strings.NewReader(jsonEvents)})
	if fmt.Sprint(err) != `no event has its key at "value.nmae"` {
		t.Errorf("got %v", err)
	}
}

func TestKeysAreComparedByValue(t *testing.T) {
	for keys, locks := range map[[2]string]int{
		{"#{1 2}", "#{2, 1}"}:                 1,
		{"{:a 1 :b [2]}", "{:b (2N), :a +1}"}: 1,
		{`["\u0061"]`, `[ "a" ]`}:             1,
		{"[1 2]", "[2 1]"}:                    2,
		{"{1 2}", "{2 1}"}:                    2,
		{"#{1 2}", "{1 2}"}:                   2,
		{`["a, b"]`, `["a b"]`}:               2,
	} {
		if h := script(t, "a do lock :key "+keys[0]+"; b do lock :key "+keys[1]); len(h.locks) != locks {
			t.Errorf("%v name %d locks, want %d", keys, len(h.locks), locks)
		}
	}
	h, err := Read(strings.NewReader(`{"process":1,"type":"invoke","f":"lock","key":{"a":1,"b":2}}
		{"process":2,"type":"invoke","f":"lock","key":{"b":2.0, "a":1}}`))
	if err != nil || len(h.locks) != 1 {
		t.Errorf("one JSON object in two orders: %v, %v", h, err)
	}
}

func TestTimesInEveryForm(t *testing.T) {
	for times, unit := range map[[2]string]time.Duration{
		{"-500000000", "1e9"}: 0,
		{`"2027-01-04T10:00:00+01:00"`, `"2027-01-04 09:00:01.5Z"`}: 0,
		{"1800000000", "1800000001.5"}:                              time.Second,
		{"7", `"1507"`}:                                             time.Millisecond,
	} {
		text := expand("a invoke lock @" + times[0] + "; a ok lock @" + times[1])
		h, err := Format{TimeUnit: unit}.Read(Log{Reader: strings.NewReader(text)})
		if err != nil || h.events[1].At != 1500*time.Millisecond {
			t.Errorf("%v: got %v, %v", times, h, err)
		}
	}
}

const textEvents = ":nemesis\t:info\t:start\t{\"n1\" #{1}}\r\n" +
	"3   :invoke :acquire [:k nil]\r\n\r\n" +
	"3\t:info\t:acquire\t[:k {:fence 5}]\tindeterminate: \"time (out\r\n" +
	"4\t:inv"

func TestTextForm(t *testing.T) {
	h, err := Read(strings.NewReader(textEvents))
	if err != nil {
		t.Fatal(err)
	}
	const want = `[line 2: process 3 invoke acquire ` +
		`line 4: process 3 info acquire, fence 5, error: indeterminate: "time (out]`
	if fmt.Sprint(h.events) != want || h.events[1].Key != "k" || !strings.Contains(h.notes[0], "line 5, is cut short") {
		t.Errorf("got %v, %v", h.events, h.notes)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		f.Add(text)
	}
	f.Add(textEvents)
	f.Add(expand(`a do lock :ttl "2ns" :fence 1 @1; b do lock :fence 2 @4; a do write @5; b do extend @6`))
	f.Fuzz(func(t *testing.T, text string) {
		h, err := Read(strings.NewReader(text))
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("not one plain line: %q", err)
			}
			return
		}
		result, err := h.Check(t.Context(), Options{FailedReleases: true})
		if err != nil {
			return // such as a lease without times
		}
		err = result.WriteHTML(t.Context(), io.Discard)
		if err != nil || (result.Verdict == NotLinearizable) != (result.Offence != nil) {
			t.Fatalf("%+v, %v", result, err)
		}
	})
}
