package main

import (
	"os/exec"
	"strings"
	"testing"
)

// Shared machines often limit address space, which counts what is only reserved.
func TestALimitOnAddressSpaceLeavesRoomToSearch(t *testing.T) {
	const search = "dmxcheck -proto lamport -n 3 -rounds 2 -props mutex -reduce=false -workers 8"
	output, err := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -v 16000000 && "+search).CombinedOutput()
	if err != nil || !strings.Contains(string(output), "holds") {
		t.Errorf("%v:\n%s", err, output)
	}
}

// The limit on data leaves room for the stacks of threads. Go dies if its heap passes it.
func TestLongRunsKeepToTheMemoryLimit(t *testing.T) {
	const search = "GOMAXPROCS=2 dmxcheck -proto ft-ring -n 100 -rounds 1000 -props mutex -max-mem 64MiB"
	output, _ := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -d 400000 && "+search).CombinedOutput()
	if !strings.Contains(string(output), "the memory limit of 64 MiB was reached") {
		t.Errorf("got:\n%.2000s", output)
	}
}
