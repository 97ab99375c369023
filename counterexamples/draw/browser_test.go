package draw_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// A browser is one tab of Chromium, driven by its DevTools protocol over a pipe.
type browser struct {
	t        *testing.T
	commands io.Writer
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
	// troubles are the errors that pages have thrown or logged, such as a blocked request.
	troubles []string
}

type params map[string]any

func startBrowser(t *testing.T) *browser {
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
	hung := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		commands.Close() // which ends the browser
		replies.Close()
		_ = cmd.Wait()
		hung.Stop()
	})

	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	tab := b.call("Target.createTarget", params{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", params{"targetId": tab, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", params{})
	}
	b.resize(1440, 900)
	return b
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride",
		params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

type result struct {
	TargetID, SessionID string
	Result              struct{ Value any }
	ExceptionDetails    json.RawMessage
}

func (b *browser) call(method string, p params) result {
	b.t.Helper()
	b.lastID++
	command := params{"id": b.lastID, "method": method, "params": p}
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
func (b *browser) read() (id int, r result) {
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
		b.troubles = append(b.troubles, string(data))
	}
	return message.ID, message.Result
}

func (b *browser) open(name, content, fragment string) {
	path := filepath.Join(b.t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(content), 0o666))
	b.loaded = false
	b.call("Page.navigate", params{"url": (&url.URL{Scheme: "file", Path: path, Fragment: fragment}).String()})
	for !b.loaded {
		b.read()
	}
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key})
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key})
	}
}

// click hits the middle of the element that an expression gives.
func (b *browser) click(element string) {
	box := element + ".getBoundingClientRect()"
	x, y := b.eval("(r => r.x + r.width/2)("+box+")"), b.eval("(r => r.y + r.height/2)("+box+")")
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

func (b *browser) eval(expression string) any {
	b.t.Helper()
	evaluate := params{"expression": expression, "returnByValue": true, "awaitPromise": true}
	return b.call("Runtime.evaluate", evaluate).Result.Value
}

func (b *browser) expect(expression string, want any) {
	b.t.Helper()
	if got := b.eval(expression); fmt.Sprint(got) != fmt.Sprint(want) {
		b.t.Errorf("%s is %#v, want %#v", expression, got, want)
	}
}

// shows compares the text of all that a selector finds, joined by bars.
func (b *browser) shows(selector, want string) {
	b.t.Helper()
	b.expect(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("|")`, selector), want)
}
