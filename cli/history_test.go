package cli

import (
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestHistoryExitStatus(t *testing.T) {
	const call = "{:process 1 :type :invoke :f :lock} {:process 1 :type :ok :f :lock}"
	for text, want := range map[string]status{
		call: exitOK, call + call: exitViolated, "[]": exitBadInput,
		"{:process 1 :type :invoke :f :read}": exitBadInput,
	} {
		got := App{}.Run(t.Context(), []string{"history", "-"}, strings.NewReader(text), io.Discard, io.Discard)
		if got != int(want) {
			t.Errorf("%s: exit %d, want %d", text, got, want)
		}
	}
}

func TestHistoryStopsOnEndlessInput(t *testing.T) {
	endless, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	got := App{}.Run(ctx, []string{"history", "-"}, endless, &out, io.Discard)
	if got != int(exitStopped) || out.String() != "No verdict: interrupted.\n" {
		t.Errorf("exit %d, output %q", got, &out)
	}
}

func TestHistoryCases(t *testing.T) {
	t.Chdir("testdata/histories")
	table, err := os.ReadFile("expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	says := map[string]string{
		"killed-mid-line.jsonl":            "The last event, on line 3, is cut short",
		"never-acquired.jsonl":             "no acquire succeeded",
		"key-in-value.edn":                 "locks: 2",
		"fence-in-value.edn":               "with fence 4 after process 0 had got fence 9",
		"lease-early-grant.jsonl":          "inside a valid lease, which had at least 4.99s to run",
		"lease-extended.jsonl":             "inside a valid lease, which had at least 5.99s to run",
		"lease-stale-write-refused.jsonl":  "process a outlived its lease",
		"lease-stale-write-accepted.jsonl": "a stale write was accepted",
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cells := strings.Split(row, "\t")
		file := cells[0]
		var out strings.Builder
		got := App{}.Run(t.Context(), strings.Fields("history "+file+" "+cells[1]), nil, &out, &out)
		if strconv.Itoa(got) != cells[2] || !strings.Contains(out.String(), says[file]) {
			t.Errorf("%s: exit %d, want %s and %q, because %s:\n%s", file, got, cells[2], says[file], cells[3], &out)
		}
		delete(says, file)
	}
	if len(says) > 0 {
		t.Errorf("the table lacks %v", says)
	}
}
