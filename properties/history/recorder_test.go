package history_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/properties/history"
)

func ExampleRecorder() {
	var file bytes.Buffer
	recorder := history.NewRecorder(&file)

	var lock sync.Mutex // the lock under test
	var clients sync.WaitGroup
	for range 4 {
		recorded := recorder.Client("").Wrap(&lock)
		clients.Go(func() {
			for work := 0; work < 100; {
				recorded.Lock()
				work++
				recorded.Unlock()
			}
		})
	}
	clients.Wait()
	if err := recorder.Err(); err != nil {
		log.Fatal(err)
	}

	h, err := history.Read(&file)
	if err != nil {
		log.Fatal(err)
	}
	result, err := h.Check(context.Background(), history.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Operations, "operations:", result.Verdict)
	// Output: 800 operations: linearizable
}

func TestRecorderOutcomes(t *testing.T) {
	var file bytes.Buffer
	client := history.NewRecorder(&file).Client("k")
	if fence, err := client.AcquireFenced(func() (int64, error) { return 7, nil }); fence != 7 || err != nil {
		t.Errorf("got %d, %v", fence, err)
	}
	for _, want := range []error{fmt.Errorf("busy: %w", history.ErrRefused), context.DeadlineExceeded} {
		if err := client.Release(func() error { return want }); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	leased := client.WithTTL(90 * time.Second)
	done := func() error { return nil }
	if err := errors.Join(leased.Shared().Acquire(done), leased.Extend(done), leased.Write(7, done)); err != nil {
		t.Error(err)
	}
	const want = `"type":"invoke","f":"acquire","key":"k"
"type":"ok","f":"acquire","key":"k","fence":7
"type":"invoke","f":"release","key":"k"
"type":"fail","f":"release","key":"k","error":"busy: refused"
"type":"invoke","f":"release","key":"k"
"type":"info","f":"release","key":"k","error":"context deadline exceeded"
"type":"invoke","f":"acquire","key":"k","mode":"shared","ttl":"1m30s"
"type":"ok","f":"acquire","key":"k","mode":"shared","ttl":"1m30s"
"type":"invoke","f":"extend","key":"k","ttl":"1m30s"
"type":"ok","f":"extend","key":"k","ttl":"1m30s"
"type":"invoke","f":"write","key":"k","fence":7
"type":"ok","f":"write","key":"k","fence":7
`
	if regexp.MustCompile(`\{"process":"[^"]+",|,"time":\d{19}\}`).ReplaceAllString(file.String(), "") != want {
		t.Errorf("got\n%s", &file)
	}
}

func check(t *testing.T, file io.Reader, model history.Model) history.Result {
	t.Helper()
	h, err := history.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	result, err := h.Check(t.Context(), history.Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// If the two clients had one name, this would pass as a holder that acquires again.
func TestRecordersNameTheirClientsApart(t *testing.T) {
	var file bytes.Buffer
	for range 2 {
		history.NewRecorder(&file).Client("").Wrap(new(sync.Mutex)).Lock()
	}
	if result := check(t, &file, history.Reentrant); result.Verdict != history.NotLinearizable {
		t.Errorf("got %s", result.Summary())
	}
}

func TestWhatTheFirstRecorderWroteOpens(t *testing.T) {
	file, err := os.Open("testdata/recorder-0.1.0.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	const want = "Linearizable (model fenced, operations: 11, locks: 2)"
	if got := check(t, file, history.Fenced).Summary(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestRecorderKeepsWriteError(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	recorder := history.NewRecorder(w)
	recorder.Client("").Wrap(new(sync.Mutex)).Lock()
	if !errors.Is(recorder.Err(), io.ErrClosedPipe) {
		t.Errorf("got %v", recorder.Err())
	}
}
