package cli_test

import (
	"bytes"
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/examples/rwlock"
	"github.com/dmxcheck/dmxcheck/examples/semaphore"
	"github.com/dmxcheck/dmxcheck/lock"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// logRun has an application use a lock of three nodes, and writes the log to run.log.
func logRun[S, M any](t *testing.T, p model.Protocol[S, M], use func(nodes []*lock.Node)) string {
	t.Helper()
	var log bytes.Buffer
	nodes, err := lock.StartAll(t.Context(), p, lock.Memory(3, time.Millisecond), lock.Log(&log), lock.Survive(1))
	if err != nil {
		t.Fatal(err)
	}
	use(nodes)
	time.Sleep(5 * time.Millisecond)
	for _, node := range nodes {
		node.Close()
	}
	writeLog(t, "run.log", log.String())
	return log.String()
}

func writeLog(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func tryLock(t *testing.T, acquire func(context.Context) (context.Context, error), granted bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := acquire(ctx); (err == nil) != granted {
		t.Errorf("the lock gives the error %v", err)
	}
}

// expectTrace replays run.log, and then the trace that it becomes.
func expectTrace(t *testing.T, status int, said, inTrace string) {
	t.Helper()
	path := regexp.MustCompile(`dmxcheck-traces/\S+json`).FindString(expectRun(t, "replay-log run.log", status, said))
	expectRun(t, "replay "+path, status, inTrace)
}

func forgetfulHolder(t *testing.T) string {
	t.Helper()
	return logRun(t, protocols.RicartAgrawala{}, func(nodes []*lock.Node) {
		tryLock(t, nodes[0].Lock, true)
		tryLock(t, nodes[1].Lock, false)
	})
}

func TestALoggedRunBecomesATrace(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		forgetfulHolder(t)
		expectTrace(t, 0, "Still waiting at the end: {P2}. P1 is inside, and has not unlocked.", "P2 requests")

		logRun(t, protocols.FTRing{}, func(nodes []*lock.Node) {
			tryLock(t, nodes[0].Lock, true)
			nodes[0].Close()
			tryLock(t, nodes[1].Lock, true)
		})
		expectTrace(t, 0, "no overlap and no deadlock", "P1 crashes")

		logRun(t, protocols.TimedLease{}, func(nodes []*lock.Node) {
			tryLock(t, nodes[0].Lock, true)
			tryLock(t, nodes[1].Lock, false)
			time.Sleep(time.Minute)
			tryLock(t, nodes[1].Lock, true)
		})
		expectTrace(t, 0, "no overlap and no deadlock", "steps down")

		logRun(t, protocols.TimedLease{Hold: time.Minute}, func(nodes []*lock.Node) {
			tryLock(t, nodes[0].Lock, true)
			time.Sleep(20 * time.Second)
			tryLock(t, nodes[1].Lock, true)
		})
		expectTrace(t, 1, "violates mutex", "hold=1m")

		logRun(t, rwlock.RWLock{}, func(nodes []*lock.Node) {
			tryLock(t, nodes[0].LockShared, true)
			tryLock(t, nodes[1].LockShared, true)
		})
		expectTrace(t, 0, "no overlap and no deadlock", "P2 requests shared")

		logRun(t, semaphore.Semaphore{}, func(nodes []*lock.Node) {
			for i, node := range nodes[:3] {
				tryLock(t, node.Lock, i < 2)
			}
		})
		expectTrace(t, 0, "no overlap and no deadlock", "P3 cancels")
	})
}

func TestLogsAreReadAsTheyAreSaved(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		log := forgetfulHolder(t)
		want, _, _ := strings.Cut(expectRun(t, "replay-log run.log", 0), "Saved")
		_, headless, _ := strings.Cut(log, "\n")
		expectRun(t, "replay run.log", 2, "try: dmxcheck replay-log run.log")
		files := map[string]string{}
		for line := range strings.Lines(log) {
			node := line[len(`{"node":"`):][:2]
			files[node] += line
		}
		writeLog(t, "P1", "\ufeff"+strings.ReplaceAll(files["P1"], "\n", "\r\n\r\n"))
		writeLog(t, "P2", files["P2"]+`{"node":"P2","ti`)
		// P3's clock is decades behind.
		writeLog(t, "P3", strings.ReplaceAll(files["P3"], `"time":9`, `"time":1`))
		expectRun(t, "replay-log P3 P1 P2", 0, want)
		expectRun(t, "replay-log P1 P2", 2, "the log of P3 is missing")
		expectRun(t, "replay-log P1 P2 P3 P1", 2, "P1 starts a second time")

		for want, damaged := range map[string]string{
			"the log is empty":                       "\n",
			"line 1: this is not a line":             "hello\n" + log,
			"does not begin with its start":          headless,
			"gives it to cli.Main":                   strings.ReplaceAll(log, `"protocol":"`, `"protocol":"my-`),
			"not of format 1":                        strings.ReplaceAll(log, `"log":1`, `"log":2`),
			"has another protocol, N or options":     strings.Replace(log, `"nodes":3`, `"nodes":4`, 1),
			"by the model that message is REQUEST":   strings.ReplaceAll(log, "REQUEST", "DEMAND"),
			"by the model it is critical":            strings.ReplaceAll(log, "critical", "idle"),
			"by the model was never sent":            withoutRequests(log),
			"by the model, P1 cannot take this exit": strings.Replace(log, `"request"`, `"exit"`, 1),
		} {
			writeLog(t, "damaged", damaged)
			expectRun(t, "replay-log damaged", 2, want)
		}
	})
}

func withoutRequests(log string) string {
	return regexp.MustCompile(`.*"event":"request".*`).ReplaceAllString(log, "")
}
