// Command transport measures what the transport adds to a request, beside the
// stack of libraries that it replaces:
//
//	cd bench/peers && go run ./transport
//
// The contenders take short turns, so that all meet the same noise. Each figure
// is the median, over the rounds, of a turn's time over that of bare net/http.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"github.com/gregjones/httpcache"
	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	atlas "github.com/atlasgo/atlas-go"
)

const (
	callers  = 8
	requests = 2000 // in a turn
	bodySize = 4096
)

func main() {
	rounds := flag.Int("rounds", 31, "turns that each contender takes in each case")
	flag.Parse()
	if err := run(os.Stdout, max(*rounds, 1)); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, rounds int) error {
	cancellable, cancel := context.WithCancel(context.Background())
	defer cancel()
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Cache-Control\tContext\tbare\tatlas-go\thttpcache, retryablehttp and rate")
	for _, directives := range []string{"public, max-age=300", "no-store"} {
		for _, ctx := range []context.Context{context.Background(), cancellable} {
			r, err := compare(ctx, directives, rounds)
			if err != nil {
				return err
			}
			kind := "plain"
			if ctx.Done() != nil {
				kind = "cancellable"
			}
			fmt.Fprintf(w, "%s\t%s\t%v\t%.2f\t%.2f\n",
				directives, kind, r.bare.Round(100*time.Nanosecond), r.ours, r.peers)
		}
	}
	return w.Flush()
}

type result struct {
	bare        time.Duration // for a request
	ours, peers float64
}

// compare gives every request a URL of its own, so that none is a hit.
func compare(ctx context.Context, directives string, rounds int) (result, error) {
	server := httptest.NewServer(handler(directives))
	defer server.Close()
	base := &http.Transport{MaxIdleConnsPerHost: callers}
	defer base.CloseIdleConnections()

	var bare, ours, peers []float64
	for round := range rounds {
		// New caches each round, or the peers' unbounded one would fill the heap.
		transport, err := atlas.NewTransport(atlas.WithBaseTransport(base))
		if err != nil {
			return result{}, err
		}
		contenders := []http.RoundTripper{base, transport, peerStack(base)}
		took := make([]float64, len(contenders))
		for i := range contenders {
			i = (i + round) % len(contenders)
			d, err := turn(ctx, contenders[i], server.URL)
			if err != nil {
				return result{}, err
			}
			took[i], contenders[i] = float64(d), nil
		}
		bare, ours, peers = append(bare, took[0]), append(ours, took[1]/took[0]), append(peers, took[2]/took[0])
	}
	return result{time.Duration(median(bare) / requests), median(ours), median(peers)}, nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// handler answers with the Atlas's headers, and a budget that never binds.
func handler(directives string) http.HandlerFunc {
	body := make([]byte, bodySize)
	var n atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		h := w.Header()
		h.Set("Content-Type", "application/json")
		h.Set("Content-Length", strconv.Itoa(bodySize))
		h.Set("Cache-Control", directives)
		h.Set("ETag", `"sha256-47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"`)
		h.Set("Atlas-Release", "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
		h.Set("RateLimit-Policy", `"default";q=100000000;w=60`)
		h.Set("RateLimit", `"default";r=`+strconv.FormatInt(99999990+n.Add(1)%10, 10)+";t=1")
		h.Set("X-Request-Id", "0b0e5e0c-6f3c-4c55-9d5e-3f0f1c1f7a11")
		h.Set("Vary", "accept-encoding")
		_, _ = w.Write(body)
	}
}

func peerStack(base http.RoundTripper) http.RoundTripper {
	retrying := retryablehttp.NewClient()
	retrying.Logger = nil
	retrying.HTTPClient = &http.Client{Transport: limited{rate.NewLimiter(1e8/60, 1e8), base}}
	cache := httpcache.NewMemoryCacheTransport()
	cache.Transport = &retryablehttp.RoundTripper{Client: retrying}
	return cache
}

type limited struct {
	limiter *rate.Limiter
	next    http.RoundTripper
}

func (l limited) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := l.limiter.Wait(req.Context()); err != nil {
		return nil, err
	}
	return l.next.RoundTrip(req)
}

func turn(ctx context.Context, transport http.RoundTripper, url string) (time.Duration, error) {
	client, start := &http.Client{Transport: transport}, time.Now()
	var group errgroup.Group
	for caller := range callers {
		group.Go(func() error {
			for i := caller; i < requests; i += callers {
				if err := get(ctx, client, url+"/items/"+strconv.Itoa(i)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return time.Since(start), err
}

func get(ctx context.Context, client *http.Client, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	n, err := io.Copy(io.Discard, resp.Body)
	if err == nil && n != bodySize {
		err = fmt.Errorf("got %d bytes with status %d", n, resp.StatusCode)
	}
	return err
}
