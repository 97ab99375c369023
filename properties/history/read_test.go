package history

import (
	"io"
	"strings"
	"testing"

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
		"JSON Lines": jsonEvents + "\n",
		"JSON array": " [ " + strings.ReplaceAll(jsonEvents, "\n", ",\n") + "]\n",
		"BOM":        "\ufeff" + jsonEvents,
		"UTF-16":     utf16,
	}
}

func TestEveryFormReadsAlike(t *testing.T) {
	for name, text := range forms() {
		h, err := Read(strings.NewReader(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if len(h.events) != 2 || h.events[1].Key != "a b" || h.events[1].String() != "line 2 (index 4): process 1 ok acquire, fence 7" {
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
		call + "{:process 1 :ty":                            "line 2: the file ends",
		"[" + call:                                          "closing ]",
		"[" + call + "]" + call:                             "line 2: text after",
		"{:v " + strings.Repeat("[", 20000):                 "nested more than",
		strings.Repeat("#_", 20000):                         "nested more than",
		`{"v":` + strings.Repeat("[", 20000):                "max depth",
		jsonEvents + "\n{\"f\":":                            "line 3: the file ends",
		jsonEvents + "\n3":                                  "line 3: an event must be a JSON object",
		jsonEvents + "\n]":                                  "line 3: text after",
		"[" + jsonEvents + "]":                              "line 2: bad JSON",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		h, err := Read(strings.NewReader(text))
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Fatalf("not one plain line: %q", err)
			}
			return
		}
		result, err := h.Check(t.Context(), Options{FailedReleases: true})
		if err != nil || (result.Verdict == NotLinearizable) != (result.Offence != nil) {
			t.Fatalf("%+v, %v", result, err)
		}
		_ = result.WriteHTML(t.Context(), io.Discard) // there may be nothing to draw
	})
}
