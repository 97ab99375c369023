package main

import (
	"strings"
	"testing"
)

// These traces were saved when a key's value named only its client, and a client
// tried again for ever. All open whole, and those without a second attempt run again.
func TestRedlockTracesOfFormat1(t *testing.T) {
	for _, c := range []struct {
		file   string
		status int
		says   string
	}{
		{"redlock-n2-resource.json", 1, "It violates resource (step 21)"},
		{"redlock-n2-restart.json", 1, "It violates mutex (step 18)"},
		{"redlock-n2-starvation.json", 2, "P1 timer retry"},
	} {
		var stdout, stderr strings.Builder
		args := []string{"replay", "testdata/redlock-format-1/" + c.file}
		status := app.Run(t.Context(), args, nil, &stdout, &stderr)
		if status != c.status || !strings.Contains(stdout.String(), c.says) {
			t.Errorf("%s: exit %d, want %d and %q:\n%s%s", c.file, status, c.status, c.says, &stdout, &stderr)
		}
	}
}
