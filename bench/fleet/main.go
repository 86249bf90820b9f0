// Command fleet runs many clients against one bucket of a loopback mock, first
// each on its own and then sharing a budget through Redis. It takes real time.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/redisstore"
)

var (
	redisURL  = flag.String("redis", "", "the `URL` of a Redis server")
	clients   = flag.Int("clients", 32, "clients, with 4 callers each")
	calls     = flag.Int("calls", 1800, "calls in all")
	capacity  = flag.Int("capacity", 600, "of the bucket")
	refill    = flag.Float64("refill", 10, "tokens a second")
	processes = flag.Bool("processes", false, "give each client a process of its own")
	memberOf  = flag.String("member-of", "", "be one such process, of the mock at this `URL`")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if *memberOf != "" {
		ctx, stop := context.WithCancel(context.Background())
		go func() { _, _ = bufio.NewReader(os.Stdin).ReadByte(); stop() }() // the parent closes it
		if err := member(ctx, *memberOf, *redisURL); err != nil {
			log.Fatal(err)
		}
		return
	}
	if *redisURL == "" {
		log.Fatal("give -redis redis://HOST:PORT")
	}
	fmt.Println("| Budget | Time / floor | Refusals | Least share | Most share |\n|---|---|---|---|---|")
	for _, run := range [][2]string{{"Each its own", ""}, {"Shared", *redisURL}} {
		if err := compete(run[0], run[1]); err != nil {
			log.Fatal(err)
		}
	}
}

// compete lets the clients call until the job's number has been served. Shares
// count the calls after the first burst, as a multiple of an equal share.
func compete(name, redisURL string) error {
	mock, err := mockserver.New(mockserver.WithBucket(*capacity, *refill), mockserver.WithSlots(1000, 0, 0),
		mockserver.WithFaults(mockserver.Fault{Latency: 20 * time.Millisecond}), mockserver.WithRequestLog(1_000_000))
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute)
	defer stop()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mock.ServeHTTP(w, r); mock.Spent() >= *calls {
			stop()
		}
	}))
	defer server.Close()
	var group errgroup.Group
	for range *clients {
		group.Go(func() error {
			if *processes {
				return spawn(ctx, server.URL, redisURL)
			}
			return member(ctx, server.URL, redisURL)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return report(name, mock.Requests())
}

func report(name string, requests []mockserver.Request) error {
	slices.SortFunc(requests, func(a, b mockserver.Request) int { return a.Time.Compare(b.Time) })
	served, refused, byMember := 0, 0, make(map[string]float64)
	for _, r := range requests {
		id := r.Header.Get("User-Agent")
		if r.Status == http.StatusTooManyRequests {
			refused++
		}
		served += r.Tokens
		if byMember[id] += 0; served > *capacity {
			byMember[id] += float64(r.Tokens**clients) / float64(*calls-*capacity)
		}
		if served == *calls {
			shares := slices.Collect(maps.Values(byMember))
			floor := float64(*calls-*capacity) / *refill
			fmt.Printf("| %s | %.3f | %d | %.2f | %.2f |\n", name, r.Time.Sub(requests[0].Time).Seconds()/floor, refused, slices.Min(shares), slices.Max(shares))
			return nil
		}
	}
	return errors.New("the job did not finish")
}

func spawn(ctx context.Context, url, redisURL string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "-member-of", url, "-redis", redisURL)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { stdin.Close() })
	return cmd.Run()
}

var members atomic.Int64

// member is one client, whose callers go on until the context ends.
func member(ctx context.Context, url, redisURL string) error {
	opts := []atlas.Option{atlas.WithBaseURL(url + "/v1")}
	if redisURL != "" {
		settings, err := redis.ParseURL(redisURL)
		if err != nil {
			return err
		}
		client := redis.NewClient(settings)
		defer client.Close()
		opts = append(opts, atlas.WithSharedBudget(redisstore.NewBudget(client)))
	}
	transport, err := atlas.NewTransport(opts...)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodHead, url+"/v1/atlas-release", nil)
	if err != nil {
		return err
	}
	req.Header.Set("User-Agent", fmt.Sprint(os.Getpid(), "-", members.Add(1)))
	callers, stop := context.WithCancel(req.Context()) // without the deadline, which would end a wait early
	defer context.AfterFunc(ctx, stop)()
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			for {
				resp, err := transport.RoundTrip(req.WithContext(callers))
				if callers.Err() != nil {
					return nil
				}
				if err != nil {
					return err
				}
				if resp.Body.Close(); resp.StatusCode != http.StatusOK {
					return errors.New("a call failed: " + resp.Status)
				}
			}
		})
	}
	return group.Wait()
}
