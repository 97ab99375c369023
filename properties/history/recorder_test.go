package history_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"
	"testing"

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
	const want = `{"process":0,"type":"invoke","f":"acquire","key":"k"}
{"process":0,"type":"ok","f":"acquire","key":"k","fence":7}
{"process":0,"type":"invoke","f":"release","key":"k"}
{"process":0,"type":"fail","f":"release","key":"k"}
{"process":0,"type":"invoke","f":"release","key":"k"}
{"process":0,"type":"info","f":"release","key":"k"}
`
	if file.String() != want {
		t.Errorf("got\n%s", &file)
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
