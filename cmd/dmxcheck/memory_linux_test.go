package main

import (
	"os/exec"
	"strings"
	"syscall"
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

func TestLongRunsKeepToTheMemoryLimit(t *testing.T) {
	args := strings.Fields("-proto ft-ring -n 100 -rounds 1000 -props mutex -max-mem 64MiB -workers 2")
	cmd := exec.CommandContext(t.Context(), "dmxcheck", args...)
	output, _ := cmd.CombinedOutput()
	// The resident set also counts the program's code.
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if !strings.Contains(string(output), "memory limit") || peak > 160 {
		t.Errorf("it peaked at %d MiB:\n%s", peak, output)
	}
}
