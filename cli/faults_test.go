package cli

import (
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/hiddenpointer"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/latebug"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/maporder"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/sametexterror"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/selfmutating"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/slicereuse"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/stampid"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/stampstring"
	"github.com/dmxcheck/dmxcheck/cli/testdata/faults/timerreset"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// Each of these protocols invites a wrong answer of another kind. Status 1 shows the
// violation, 2 names what the checker cannot treat faithfully, and 3 gives no verdict.
func TestProtocolsThatInviteAWrongAnswer(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		name     string
		protocol system.Protocol
		flags    string
		right    []int
	}{
		{"slices that share spare capacity", slicereuse.Protocol, "-n 5 -props deadlock", []int{1, 2}},
		{"a value that hides a pointer", hiddenpointer.Protocol, "-props mutex", []int{1}},
		{"two errors with one text", sametexterror.Protocol, "-props mutex", []int{1, 2}},
		{"a step that changes the protocol", selfmutating.Protocol, "-props mutex", []int{1, 2}},
		{"map order", maporder.Protocol, "-rounds 14 -props deadlock -workers 1", []int{1, 2}},
		{"stamps ordered as text", stampstring.Protocol, "-n 2 -rounds inf -props mutex -timeout 20s", []int{1}},
		{"stamps used as names", stampid.Protocol, "-n 2 -rounds inf -timeout 1s", []int{0, 3}},
		{"a timer that is reset for ever", timerreset.Protocol, "-props starvation", []int{1}},
		{"a late bug in little memory", latebug.Protocol, "-opt at=3 -props fifo -max-mem 24MiB", []int{1, 3}},
		{"a bug in the second request", latebug.Protocol, "-opt at=2 -n 4 -props mutex", []int{1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			status, stdout, stderr := call(t.Context(), App{Protocols: []system.Protocol{c.protocol}}, "", c.flags)
			if !slices.Contains(c.right, status) {
				t.Errorf("exit %d, want one of %v:\n%s%s", status, c.right, stdout, stderr)
			}
		})
	}
}
