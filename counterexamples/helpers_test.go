package counterexamples_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

var voting = system.Of(protocols.Voting{})

// must fails the test by a panic, so that it can wrap a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fileOf(trace *counterexamples.Trace) []byte {
	var file bytes.Buffer
	return must(&file, trace.WriteJSON(&file)).Bytes()
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
