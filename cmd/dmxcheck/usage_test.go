package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
)

// run calls the command line in this process.
func run(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, complaints strings.Builder
	status = app.Run(t.Context(), args, strings.NewReader(stdin), &out, &complaints)
	return status, out.String(), complaints.String()
}

func wantOneLine(t *testing.T, want string, args ...string) {
	t.Helper()
	status, stdout, stderr := run(t, "", args...)
	onePlainLine := strings.Count(stderr, "\n") == 1 && !strings.Contains(stderr, "\x1b")
	if status != 2 || stdout != "" || !onePlainLine || !strings.Contains(stderr, want) {
		t.Errorf("%q: exit %d, output %q, error %q; want exit 2 and one line with %q",
			args, status, stdout, stderr, want)
	}
}

func TestBadUsage(t *testing.T) {
	for line, want := range map[string]string{
		"-n 3":                              "choose a protocol with -proto: central, ring,",
		"-proto votng":                      `unknown protocol "votng"; did you mean "voting"?`,
		"-prot voting":                      `unknown flag "-prot"; did you mean "-proto"?`,
		"-proto ring -network causal":       `unknown flag "-network"; did you mean "-net"?`,
		"lsit":                              `did you mean "list"?`,
		"help lsit":                         `did you mean "list"?`,
		"voting":                            "try: dmxcheck -proto voting",
		"quiz lamprot":                      `did you mean "lamport"?`,
		"quiz lamport voting":               `unexpected argument "voting"`,
		"quiz -n 3":                         `unknown flag "-n"`,
		"list lamprot":                      `did you mean "lamport"?`,
		"check -proto ring":                 "checking needs no command",
		"-proto ring -nodes 5":              `did you mean "-n"?`,
		"-proto ring -n5":                   "write -n 5, with a space",
		"-proto ring n 5":                   "write -n, with a dash",
		"–proto ring":                       "not a plain one; type -proto",
		"-proto ring —n 5":                  "not a plain one; type -n",
		"-proto ring -o a.svg":              "it is only for show, replay,",
		"quiz -proto lamport":               "usage: dmxcheck quiz [NAME]",
		"show -out a.svg":                   `did you mean "-o"?`,
		"run.json":                          "try: dmxcheck replay run.json",
		"show ring":                         "try: dmxcheck show -proto ring",
		"step ring":                         "write -proto ring",
		"replay":                            "FILE is missing",
		"step -":                            "must be in a file",
		"step nowhere.json":                 "nowhere.json",
		"-proto ring step":                  "must come before the flags",
		"-proto":                            "needs an argument",
		"-proto ring -n 101":                `-n: "101" is not a whole number from 1 to 100`,
		"-proto ring -n 0":                  "from 1 to 100",
		"-proto ring -rounds 1001":          "from 1 to 1000",
		"-proto ring -rounds 1,2":           "2 numbers of rounds for 3 requesters",
		"-proto ring -requesters 4":         "not one of P1..P3",
		"-proto ring -requesters 1,1":       "listed twice",
		"-proto ring -net fifp":             `did you mean "fifo"?`,
		"-proto ring -props mutx":           `did you mean "mutex"?`,
		"-proto ring -props mutex,":         "empty item",
		"-proto ring -props lamport-quiz":   "unknown ring property",
		"-proto ring -opt a=b":              "there are none",
		"-proto lamport -opt release":       "KEY=VALUE",
		"-proto lamport -opt relase=head":   `did you mean "release"?`,
		"-proto lamport -opt release=haed":  "haed",
		"-proto ring -opt a=b -opt a=c":     "set twice",
		"-proto ring -reduce false":         "write -reduce=false",
		"-proto ring -crashes 16":           "from 0 to 15",
		"-proto ring -restarts 1":           "only a crashed node restarts",
		"-proto ring -suspicions 1":         "no failure detector",
		"-proto ring -max-mem 2":            "16MiB or more",
		"-proto ring -timeout 30":           "such as 30s",
		"-proto ring -find P1.faze":         `-find: P1 has no field "faze"`,
		"-proto ring -crash-when any":       "no effect without -crashes",
		"-proto ring -props mutex -prompts": "no effect unless fifo is checked",
		"-proto ring -find true -props a":   "-props has no effect with -find",
		"step -proto ring -json":            `unknown flag "-json"`,
	} {
		wantOneLine(t, want, strings.Fields(line)...)
	}
}

func TestListShowsOneProtocol(t *testing.T) {
	_, stdout, _ := run(t, "", "list", "raymond")
	if !strings.HasPrefix(stdout, "raymond (") || strings.Count(stdout, " network)") != 1 {
		t.Errorf("want raymond alone, got\n%s", stdout)
	}
}

// The flags are read from the help, so that a new one is tried too.
func TestEveryFlagRefusesNonsense(t *testing.T) {
	for _, command := range [][]string{{"-proto", "ring"}, {"step", "-proto", "ring"}, {"quiz"}} {
		_, help, _ := run(t, "", append(command, "-help")...)
		flags := regexp.MustCompile(`(?m)^  (-[a-z-]+)`).FindAllStringSubmatch(help, -1)
		if len(flags) < 3 {
			t.Fatalf("%v: the help has only the flags %v", command, flags)
		}
		for _, flag := range flags {
			for _, nonsense := range []string{"", " ", "-1", "1.5.", "99999999999999999999999", "\x1b[2J\n?"} {
				if flag[1] != "-out" || strings.TrimSpace(nonsense) == "" { // a folder can have any name
					wantOneLine(t, "dmxcheck: ", append(command, flag[1]+"="+nonsense)...)
				}
			}
		}
	}
}

func TestStepReadsScriptsAsEditorsSaveThem(t *testing.T) {
	args := []string{"step", "-proto", "ring"}
	_, want, _ := run(t, "1\nP2 requests\n", args...)
	utf16 := "\xff\xfe" + strings.Join(strings.Split("1\nP2 requests\n", ""), "\x00") + "\x00"
	for _, script := range []string{"\ufeff1\r\n\r\nP2 requests", utf16} {
		if status, got, stderr := run(t, script, args...); status != 0 || got != want {
			t.Errorf("%q: exit %d, error %q, output\n%s\nwant\n%s", script, status, stderr, got, want)
		}
	}
}

func TestStepRefusesNonsense(t *testing.T) {
	for script, want := range map[string]string{
		"undo": "no step to undo", "1\nundo 2": "from 1 to 1", "0": "no step 0", "stat": `did you mean "state"?`,
		"save here": "takes nothing after it", "P1 exits": "P1 is idle",
		strings.Repeat("1", 1<<17): "longer than the limit",
	} {
		var stderr strings.Builder
		args := []string{"step", "-proto", "ring"}
		status := app.Run(t.Context(), args, strings.NewReader(script), io.Discard, &stderr)
		if status != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%.20q: exit %d, error %.200q, want %q", script, status, &stderr, want)
		}
	}
}
