package cli

import (
	"context"
	"io"
	"strings"
	"testing"
)

func TestHistoryExitStatus(t *testing.T) {
	const call = "{:process 1 :type :invoke :f :lock} {:process 1 :type :ok :f :lock}"
	for text, want := range map[string]status{
		call: exitOK, call + call: exitViolated, "[]": exitBadInput, "{:process 1 :type :invoke :f :read}": exitBadInput,
	} {
		if got := (App{}).Run(t.Context(), []string{"history", "-"}, strings.NewReader(text), io.Discard, io.Discard); got != int(want) {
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
	if got := (App{}).Run(ctx, []string{"history", "-"}, endless, &out, io.Discard); got != int(exitStopped) || out.String() != "No verdict: interrupted.\n" {
		t.Errorf("exit %d, output %q", got, &out)
	}
}
