package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/examples/realservers/internal/servers"
	"github.com/dmxcheck/dmxcheck/properties/history"
)

// TestMain lets the test binary stand in for the client.
func TestMain(m *testing.M) {
	if os.Getenv("REALSERVERS_CLIENT") != "" {
		main()
		return
	}
	m.Run()
}

// A scene is one server and its clients.
type scene struct {
	*testing.T
	server   *servers.Server
	service  string
	resource string
	logs     []string
}

func newScene(t *testing.T, service string, serverArgs ...string) *scene {
	t.Parallel()
	s := &scene{T: t, service: service, resource: filepath.Join(t.TempDir(), "resource")}
	if service == "redis" {
		s.server = servers.StartRedis(t, serverArgs...)
	} else {
		s.server = servers.StartEtcd(t)
	}
	return s
}

func onBoth(t *testing.T, play func(*scene)) {
	t.Parallel()
	for _, service := range []string{"redis", "etcd"} {
		t.Run(service, func(t *testing.T) { play(newScene(t, service)) })
	}
}

// A process is a running client.
type process struct {
	t        *testing.T
	cmd      *exec.Cmd
	commands io.Writer
	answers  *bufio.Scanner
}

func (s *scene) client(ttl time.Duration, flags ...string) *process {
	log := filepath.Join(s.ArtifactDir(), fmt.Sprintf("%c.jsonl", 'a'+len(s.logs)))
	s.logs = append(s.logs, log)
	ctx, cancel := context.WithTimeout(s.Context(), 3*time.Minute) // so that a hang fails the test and leaves nothing
	cmd := exec.CommandContext(ctx, os.Args[0], append(flags, "-service", s.service, "-addr", s.server.Addr,
		"-ttl", ttl.String(), "-log", log, "-resource", s.resource)...)
	cmd.Env = append(os.Environ(), "REALSERVERS_CLIENT=1")
	cmd.Stderr = s.Output()
	commands, err := cmd.StdinPipe()
	s.must(err)
	answers, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	s.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // it ends by being killed
	})
	return &process{s.T, cmd, commands, bufio.NewScanner(answers)}
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// ask returns the answer to a command, or nothing if the client has died.
func (p *process) ask(command string) string {
	fmt.Fprintln(p.commands, command)
	if !p.answers.Scan() {
		return ""
	}
	return p.answers.Text()
}

// do gives commands that must succeed, or that must be refused if they begin with "!".
func (p *process) do(commands string) {
	p.t.Helper()
	for command := range strings.FieldsSeq(commands) {
		command, wantRefusal := strings.CutPrefix(command, "!")
		answer := p.ask(command)
		if wantRefusal && !strings.HasPrefix(answer, `"refused`) || !wantRefusal && answer != "ok" {
			p.t.Errorf("%s: got %q", command, answer)
			return
		}
	}
}

func (p *process) signal(signal os.Signal) {
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// check does what "dmxcheck history a.jsonl b.jsonl -model fenced -html history.html" does.
func (s *scene) check(format history.Format) history.Result {
	var logs []history.Log
	for _, path := range s.logs {
		text, err := os.ReadFile(path)
		s.must(err)
		logs = append(logs, history.Log{Name: filepath.Base(path), Reader: bytes.NewReader(text)})
	}
	h, err := format.Read(logs...)
	s.must(err)
	result, err := h.Check(s.Context(), history.Options{Model: history.Fenced})
	s.must(err)
	var page bytes.Buffer
	s.must(result.WriteHTML(s.Context(), &page))
	s.must(os.WriteFile(filepath.Join(s.ArtifactDir(), "history.html"), page.Bytes(), 0o666))
	return result
}

// noOffence is what a linearizable history has.
const noOffence history.OffenceKind = ""

func (s *scene) want(result history.Result, offence history.OffenceKind, overstays int) {
	s.Helper()
	s.Log(result.Summary())
	got := noOffence
	if result.Offence != nil {
		got = result.Offence.Kind
		s.Log(result.Offence.Reason)
	}
	for _, o := range result.Overstays {
		s.Log(o.Reason)
	}
	if result.Verdict == history.Unknown || got != offence || len(result.Overstays) != overstays {
		s.Errorf("want the offence %q, and %d holders that outlived their leases", offence, overstays)
	}
}
