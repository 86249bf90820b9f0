// Package redistest runs a real redis-server for the length of a test.
package redistest

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// A Server is a redis-server on loopback that keeps nothing on disk. Call its
// methods from the test's own goroutine.
type Server struct {
	Addr string // host and port

	t       testing.TB
	program string
	cmd     *exec.Cmd // nil while stopped
	exited  chan struct{}
}

// Start runs a server on a free port until the test ends. Without redis-server
// it skips the test, or fails it if CI is "true".
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil {
		const advice = "redis-server is not installed: get it with `apt-get install redis-server` or `brew install redis`"
		if os.Getenv("CI") == "true" {
			t.Fatal(advice)
		}
		t.Skip(advice)
	}
	s := &Server{t: t, program: program}
	t.Cleanup(s.Stop)

	// Another process may take the port between our finding it and Redis binding it.
	for range 3 {
		s.Addr, err = freeAddress()
		if err != nil {
			break
		}
		err = s.start()
		if err == nil {
			return s
		}
	}
	t.Fatalf("starting redis-server: %v", err)
	return nil
}

// Stop kills the server, so that connections are refused. Its data is lost.
func (s *Server) Stop() {
	if s.cmd == nil {
		return
	}
	_ = s.cmd.Process.Kill() // fails only if it has already gone
	<-s.exited
	s.cmd = nil
}

// Restart brings up an empty server at the same address.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	if err := s.start(); err != nil {
		s.t.Fatalf("restarting redis-server: %v", err)
	}
}

// Freeze suspends the server, so that connections open but nothing is answered.
// It skips the test on a system that cannot suspend a process.
func (s *Server) Freeze() {
	s.t.Helper()
	s.signal(suspend)
}

// Thaw resumes a frozen server, with its data intact.
func (s *Server) Thaw() {
	s.t.Helper()
	s.signal(resume)
}

func (s *Server) signal(sig os.Signal) {
	s.t.Helper()
	switch {
	case sig == nil:
		s.t.Skip("this system cannot suspend a process")
	case s.cmd == nil:
		s.t.Fatal("redis-server is stopped")
	}
	if err := s.cmd.Process.Signal(sig); err != nil {
		s.t.Fatalf("signalling redis-server: %v", err)
	}
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

// start runs the server and waits until its own log says that it is listening,
// which a probe of the port could not tell apart from someone else's server.
func (s *Server) start() error {
	host, port, err := net.SplitHostPort(s.Addr)
	if err != nil {
		return err
	}
	cmd := exec.Command(s.program, "--bind", host, "--port", port, "--save", "", "--appendonly", "no")
	cmd.Dir = s.t.TempDir()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}

	var log bytes.Buffer
	ready, exited := make(chan struct{}, 1), make(chan struct{})
	s.cmd, s.exited = cmd, exited
	go func() {
		defer close(exited)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			fmt.Fprintln(&log, lines.Text())
			if strings.Contains(strings.ToLower(lines.Text()), "ready to accept connections") && len(ready) == 0 {
				ready <- struct{}{}
			}
		}
		_ = cmd.Wait() // it is always killed
	}()

	select {
	case <-ready:
		return nil
	case <-exited:
	case <-time.After(30 * time.Second):
	}
	s.Stop()
	return fmt.Errorf("it did not become ready:\n%s", &log)
}
