// Package servers runs a real Redis or etcd for one test, on free loopback ports and in a temporary folder.
package servers

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A Server is a process that ends with its test.
type Server struct {
	Addr string // host and port, for clients

	t       testing.TB
	command []string
	ready   string // what it logs once it serves
	log     string
	kill    func()
}

// StartRedis starts a Redis that keeps nothing on disk, unless further arguments say so.
func StartRedis(t testing.TB, args ...string) *Server {
	return start(t, "Ready to accept connections", func(addr string) []string {
		host, port, _ := net.SplitHostPort(addr)
		command := []string{"redis-server", "--bind", host, "--port", port, "--dir", t.TempDir(), "--save", ""}
		return append(command, args...)
	})
}

// StartEtcd starts an etcd cluster of one.
func StartEtcd(t testing.TB) *Server {
	return start(t, "ready to serve client requests", func(addr string) []string {
		clients, peers := "http://"+addr, "http://"+freeAddr(t)
		return []string{
			"etcd", "--name", "one", "--data-dir", filepath.Join(t.TempDir(), "data"),
			"--listen-client-urls", clients, "--advertise-client-urls", clients,
			"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "one=" + peers,
		}
	})
}

// attempts is how often a start is tried, since another program may take a port before the server does.
const attempts = 5

func start(t testing.TB, ready string, command func(addr string) []string) *Server {
	s := &Server{t: t, ready: ready, log: filepath.Join(t.TempDir(), "log")}
	s.retry(func() {
		s.Addr = freeAddr(t)
		s.command = command(s.Addr)
	})
	t.Cleanup(func() { s.kill() })
	return s
}

// Restart kills the server, as a crash would, and starts it again at the same address with the same folder.
func (s *Server) Restart() {
	s.kill()
	s.retry(func() {})
}

func (s *Server) retry(prepare func()) {
	var err error
	for attempt := range attempts {
		time.Sleep(time.Duration(attempt) * time.Second)
		prepare()
		err = s.launch()
		if err == nil {
			return
		}
	}
	s.t.Fatal(err)
}

// launch waits for the server's own word that it is ready: an open port might be another program's.
func (s *Server) launch() error {
	log, err := os.Create(s.log)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		s.t.Fatalf("%v (Debian's packages are redis-server and etcd-server)", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it ends by being killed
		close(exited)
	}()
	s.kill = func() {
		_ = cmd.Process.Kill() // it may have gone already
		<-exited
	}
	giveUp := time.AfterFunc(time.Minute, s.kill)
	defer giveUp.Stop()
	for {
		text, _ := os.ReadFile(s.log) // a log that cannot be read is not ready
		if bytes.Contains(text, []byte(s.ready)) {
			return nil
		}
		select {
		case <-exited:
			text, _ = os.ReadFile(s.log)
			return fmt.Errorf("%s did not start:\n%s", s.command[0], text)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func freeAddr(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
