// Command proxy runs eight Python and curl scripts against a loopback mock,
// first directly and then through package proxy. It takes real time.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/proxy"
)

const (
	scripts, calls   = 8, 1500
	capacity, refill = 600, 10
	floor            = (calls - capacity) / refill * time.Second
)

var (
	//go:embed script.py
	python string
	//go:embed script.sh
	shell string
)

func main() {
	log.SetFlags(0)
	fmt.Println("| Base URL | Time | Time / floor | Refusals | Failed calls |\n|---|---|---|---|---|")
	for _, proxied := range []bool{false, true} {
		if err := measure(proxied); err != nil {
			log.Fatal(err)
		}
	}
}

func measure(proxied bool) error {
	mock, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(capacity, refill))
	if err != nil {
		return err
	}
	api := httptest.NewServer(mock)
	defer api.Close()
	name, base := "The server", api.URL+"/v1"
	if proxied {
		client, err := atlas.NewClient(atlas.WithBaseURL(base))
		if err != nil {
			return err
		}
		handler, err := proxy.New(client, proxy.Options{})
		if err != nil {
			return err
		}
		front := httptest.NewServer(handler)
		defer front.Close()
		name, base = "The proxy", front.URL+"/v1"
	}

	start := time.Now()
	failed, err := runScripts(base)
	if err != nil {
		return err
	}
	took, refusals := time.Since(start), 0
	for _, r := range mock.Requests() {
		if r.Status == http.StatusTooManyRequests {
			refusals++
		}
	}
	fmt.Printf("| %s | %.1f s | %.3f | %d | %d |\n", name, took.Seconds(), float64(took)/float64(floor), refusals, failed)
	return nil
}

// runScripts shares the calls among the scripts, and counts those that fail.
func runScripts(base string) (int64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*floor)
	defer cancel()
	var group errgroup.Group
	var failed atomic.Int64
	for i := range scripts {
		first, end := i*calls/scripts, (i+1)*calls/scripts
		args := [][]string{{"python3", "-c", python}, {"sh", "-c", shell, "script.sh"}}[i%2]
		args = append(args, base, strconv.Itoa(first), strconv.Itoa(end-first))
		group.Go(func() error {
			out, err := exec.CommandContext(ctx, args[0], args[1:]...).Output()
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			n, err := strconv.ParseInt(strings.TrimSpace(string(out)), 10, 64)
			failed.Add(n)
			return err
		})
	}
	err := group.Wait()
	return failed.Load(), err
}
