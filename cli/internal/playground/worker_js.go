package playground

import (
	"context"
	"syscall/js"

	"github.com/dmxcheck/dmxcheck/explore"
)

// Serve answers the messages of the web worker that it runs in, one at a time and for ever.
func (p *Program) Serve() {
	post := func(message map[string]any) { js.Global().Call("postMessage", message) }
	p.Progress = func(now explore.Progress) {
		post(map[string]any{"progress": map[string]any{"task": now.Task, "states": now.States, "runs": now.Runs}})
	}
	// The page sends a request only when it has the reply to the last.
	requests := make(chan string, 1)
	js.Global().Set("onmessage", js.FuncOf(func(_ js.Value, args []js.Value) any {
		requests <- args[0].Get("data").String()
		return nil
	}))
	post(map[string]any{"ready": true})
	for request := range requests {
		post(map[string]any{"reply": string(p.Answer(context.Background(), []byte(request)))})
	}
}
