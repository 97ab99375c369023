// Package browsertest drives a real Chromium, for the tests of pages.
package browsertest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"
)

// A Browser is one tab of Chromium, driven by its DevTools protocol over a pipe.
type Browser struct {
	t        *testing.T
	commands io.Writer
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
}

// Params are those of a command of the DevTools protocol.
type Params map[string]any

// Start skips the test if there is no Chromium. Any error that a page throws or logs, such as
// a blocked request, fails the test.
func Start(t *testing.T) *Browser {
	var program string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			program = path
		}
	}
	if program == "" || runtime.GOOS == "windows" {
		t.Skip("this needs Chromium on PATH, and a system that can hand it pipes")
	}
	// Not t.TempDir: Chromium's children may still write there for a moment after it has gone.
	profile := must(os.MkdirTemp("", "chromium")) //nolint:usetesting // as said
	t.Cleanup(func() { os.RemoveAll(profile) })
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--no-first-run", "--disable-gpu", "--disable-quic", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	theirInput, commands, err := os.Pipe()
	must(0, err)
	replies, theirOutput, err := os.Pipe()
	cmd.ExtraFiles = must([]*os.File{theirInput, theirOutput}, err)
	must(0, cmd.Start())
	theirInput.Close()
	theirOutput.Close()
	hung := time.AfterFunc(5*time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		commands.Close() // which ends the browser
		replies.Close()
		_ = cmd.Wait()
		hung.Stop()
	})

	b := &Browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	tab := b.call("Target.createTarget", Params{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", Params{"targetId": tab, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", Params{})
	}
	b.Resize(1440, 900)
	return b
}

// Resize sets the size of the window.
func (b *Browser) Resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride",
		Params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

type result struct {
	TargetID, SessionID string
	Result              struct{ Value any }
	ExceptionDetails    json.RawMessage
}

func (b *Browser) call(method string, p Params) result {
	b.t.Helper()
	b.lastID++
	command := Params{"id": b.lastID, "method": method, "params": p}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	fmt.Fprintf(b.commands, "%s\x00", must(json.Marshal(command)))
	for {
		if id, r := b.read(); id == b.lastID {
			return r
		}
	}
}

// read takes one reply, or one event, whose id is 0.
func (b *Browser) read() (id int, r result) {
	b.t.Helper()
	data, err := b.replies.ReadBytes(0)
	if err != nil {
		b.t.Fatalf("Chromium has stopped: %v", err)
	}
	var message struct {
		ID     int
		Method string
		Error  json.RawMessage
		Result result
	}
	must(0, json.Unmarshal(data[:len(data)-1], &message))
	switch {
	case message.Error != nil || message.Result.ExceptionDetails != nil:
		b.t.Fatalf("Chromium says %s", data)
	case message.Method == "Page.loadEventFired":
		b.loaded = true
	case message.Method == "Runtime.exceptionThrown" || message.Method == "Log.entryAdded":
		b.t.Errorf("the page complains: %s", data)
	}
	return message.ID, message.Result
}

// Call sends a command of the DevTools protocol.
func (b *Browser) Call(method string, p Params) { b.call(method, p) }

// Open loads an address afresh.
func (b *Browser) Open(address string) {
	b.navigate("about:blank") // or else a change of the fragment would load nothing
	b.navigate(address)
}

func (b *Browser) navigate(address string) {
	b.loaded = false
	b.call("Page.navigate", Params{"url": address})
	for !b.loaded {
		b.read()
	}
}

// Press presses and releases each key.
func (b *Browser) Press(keys ...string) {
	for _, key := range keys {
		b.call("Input.dispatchKeyEvent", Params{"type": "keyDown", "key": key})
		b.call("Input.dispatchKeyEvent", Params{"type": "keyUp", "key": key})
	}
}

// Click hits the middle of the element that an expression gives.
func (b *Browser) Click(element string) {
	box := element + ".getBoundingClientRect()"
	x, y := b.Eval("(r => r.x + r.width/2)("+box+")"), b.Eval("(r => r.y + r.height/2)("+box+")")
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", Params{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

// Eval returns the value of an expression, and waits for it if it is a promise.
func (b *Browser) Eval(expression string) any {
	b.t.Helper()
	evaluate := Params{"expression": expression, "returnByValue": true, "awaitPromise": true}
	return b.call("Runtime.evaluate", evaluate).Result.Value
}

// Expect compares the value of an expression, as it prints.
func (b *Browser) Expect(expression string, want any) {
	b.t.Helper()
	if got := b.Eval(expression); fmt.Sprint(got) != fmt.Sprint(want) {
		b.t.Errorf("%s is %#v, want %#v", expression, got, want)
	}
}

// Shows compares the text of all that a selector finds, joined by bars.
func (b *Browser) Shows(selector, want string) {
	b.t.Helper()
	b.Expect(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("|")`, selector), want)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
