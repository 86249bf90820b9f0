//go:build linux

// Slowcallers measures the peak memory of atlas proxy while
// 100 and then 1,000 callers on loopback stop reading or sending. Meanwhile another
// caller asks for a small cached answer. Each case ends with SIGTERM, after a few seconds.
// The API behind the proxy offers TLS, HTTP/2 and gzip, as the service does.
package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/atlasgo/atlas-go/bench/internal/process"
)

var filler = make([]byte, 8_000_000)

// A scenario is what each slow caller does.
type scenario struct {
	name     string
	request  func(caller int) (method, target string)
	cached   int  // callers whose answers are fetched beforehand
	inMemory bool // the proxy has no disk cache, and so one in memory
}

var scenarios = []scenario{
	{name: "read nothing of one cached 7 MB file", cached: 1, request: func(int) (string, string) {
		return http.MethodGet, "/v1/file/7000000"
	}},
	{name: "read nothing of 40 cached 7 MB files", cached: 40, request: func(caller int) (string, string) {
		return http.MethodGet, fmt.Sprintf("/v1/file%d/7000000", caller%40)
	}},
	{name: "read nothing of a new 7 MB file each", request: func(caller int) (string, string) {
		return http.MethodGet, fmt.Sprintf("/v1/file%d/7000000", caller)
	}},
	{name: "send all but a byte of an 8 MB POST", request: func(int) (string, string) {
		return http.MethodPost, "/v1/upload/1"
	}},
	{name: "do all of these, with --no-cache", cached: 40, inMemory: true, request: func(caller int) (string, string) {
		if caller%10 == 9 {
			return http.MethodPost, "/v1/upload/1"
		}
		return http.MethodGet, fmt.Sprintf("/v1/file%d/%d", caller, []int{7_000_000, 250_000}[caller%2])
	}},
}

func main() {
	hold := flag.Duration("for", 8*time.Second, "how long each case lasts, which is also the proxy's --timeout")
	flag.Parse()
	if err := measureAll(*hold); err != nil {
		log.Fatal(err)
	}
}

func measureAll(hold time.Duration) error {
	dir, err := os.MkdirTemp("", "atlas-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	atlas, err := process.BuildAtlas(dir)
	if err != nil {
		return err
	}
	api := httptest.NewUnstartedServer(http.HandlerFunc(serveBytes))
	api.Config.ErrorLog = log.New(io.Discard, "", 0)
	api.Config.ConnState = func(conn net.Conn, _ http.ConnState) {
		_ = conn.(*tls.Conn).NetConn().(*net.TCPConn).SetWriteBuffer(64 << 10)
	}
	api.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	api.StartTLS()
	defer api.Close()
	roots := path.Join(dir, "roots.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})
	if err := os.WriteFile(roots, certificate, 0o600); err != nil {
		return err
	}

	fmt.Println("| Slow callers that | Number | Peak memory | Small answers served | Shutdown |\n|---|--:|--:|--:|--:|")
	for _, s := range scenarios {
		for _, callers := range []int{100, 1000} {
			home, err := os.MkdirTemp(dir, "")
			if err != nil {
				return err
			}
			cmd := exec.Command(atlas, "-q", "proxy", "--addr", "127.0.0.1:0",
				"--base-url", api.URL+"/v1", "--timeout", hold.String(), fmt.Sprint("--no-cache=", s.inMemory))
			cmd.Env = []string{"HOME=" + home, "SSL_CERT_FILE=" + roots} // HOME is for its cache
			if err := s.measure(cmd, callers, hold); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

// serveBytes answers /v1/NAME/SIZE with about so many bytes, which differ from name
// to name. Like the service's, they are gzipped and have no stated length.
func serveBytes(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(path.Base(r.URL.Path))
	w.Header().Set("Cache-Control", "public, max-age=3600")
	w.Header().Set("Content-Encoding", "gzip")
	_, _ = w.Write(gzipped([]byte(r.URL.Path)))
	for range size / blockSize {
		_, _ = w.Write(gzippedBlock)
	}
}

const blockSize = 50_000

var gzippedBlock = gzipped(filler[:blockSize])

// gzipped returns a gzip member that is no shorter than its content.
func gzipped(content []byte) []byte {
	var member bytes.Buffer
	w, _ := gzip.NewWriterLevel(&member, gzip.NoCompression)
	_, _ = w.Write(content)
	_ = w.Close()
	return member.Bytes()
}

func (s scenario) measure(cmd *exec.Cmd, callers int, hold time.Duration) error {
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer cmd.Process.Kill() //nolint:errcheck // it has usually ended
	peak := make(chan int, 1)
	go func() { peak <- peakMiB(cmd.Process.Pid) }()
	base, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return err
	}
	front := strings.TrimSuffix(base, "/v1\n")
	const page = "/v1/page/50000"
	for i := range s.cached {
		if _, target := s.request(i); !fetches(front+target, time.Minute) {
			return fmt.Errorf("%s was not fetched", target)
		}
	}
	if !fetches(front+page, time.Minute) {
		return fmt.Errorf("%s was not fetched", page)
	}
	for i := range callers {
		conn, err := net.Dial("tcp", strings.TrimPrefix(front, "http://"))
		if err != nil {
			return err
		}
		defer conn.Close()
		go s.stall(conn.(*net.TCPConn), i)
	}
	asked, served := 0, 0
	for end := time.Now().Add(hold); time.Now().Before(end); time.Sleep(hold / 20) {
		if asked++; fetches(front+page, hold) {
			served++
		}
	}

	signalled := time.Now()
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	if err := cmd.Wait(); err != nil {
		return err
	}
	fmt.Printf("| %s | %d | %d MiB | %d of %d | %.1f s |\n",
		s.name, callers, <-peak, served, asked, time.Since(signalled).Seconds())
	return nil
}

// peakMiB watches a process until it ends, and returns the most memory that it had
// resident. The figure from wait4 would be no lower than that of this process.
func peakMiB(pid int) int {
	for kib := 0; ; time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(rest, &kib); err != nil {
			return kib >> 10
		}
	}
}

func (s scenario) stall(conn *net.TCPConn, caller int) {
	_ = conn.SetWriteBuffer(64 << 10) // to spare the system's memory
	method, target := s.request(caller)
	length := 0
	if method == http.MethodPost {
		length = len(filler)
	}
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", method, target, length)
	_, _ = io.Copy(conn, bytes.NewReader(filler[:max(length-1, 0)])) // until it is dropped
}

func fetches(url string, timeout time.Duration) bool {
	resp, err := (&http.Client{Timeout: timeout}).Get(url)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err == nil && resp.StatusCode == http.StatusOK
}
