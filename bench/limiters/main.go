// Command limiters sends calls through a default transport to a loopback
// server, and reports how it went. run.sh aims it at limiters that others wrote.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

func main() {
	name := flag.String("name", "", "of the limiter")
	port := flag.Int("port", 0, "that it listens on, at 127.0.0.1")
	path := flag.String("path", "", "that it limits")
	calls := flag.Int64("calls", 300, "to make")
	floor := flag.Duration("floor", time.Second, "the least time that its policy allows")
	flag.Parse()

	transport, err := atlas.NewTransport()
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: transport, Timeout: 2 * time.Minute}
	url := fmt.Sprintf("http://127.0.0.1:%d%s?call=", *port, *path)
	var next, failed atomic.Int64
	var callers sync.WaitGroup
	start := time.Now()
	for range 32 {
		callers.Go(func() {
			for n := next.Add(1); n <= *calls; n = next.Add(1) {
				resp, err := client.Get(url + strconv.FormatInt(n, 10))
				if err == nil {
					_, err = io.Copy(io.Discard, resp.Body)
					resp.Body.Close()
				}
				if err != nil || resp.StatusCode != http.StatusOK {
					failed.Add(1)
				}
			}
		})
	}
	callers.Wait()
	fmt.Printf("| %s | %d | %.2f | %d | %d |\n", *name, *calls, time.Since(start).Seconds()/floor.Seconds(), transport.Stats().Refused, failed.Load())
}
