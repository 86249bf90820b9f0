package main

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/time/rate"

	atlas "github.com/atlasgo/atlas-go"
)

// A peer is a way of meeting a rate limit.
type peer struct {
	name      string
	transport func(base http.RoundTripper) http.RoundTripper
}

var peers = []peer{
	{"atlas-go", func(base http.RoundTripper) http.RoundTripper {
		transport, err := atlas.NewTransport(atlas.WithBaseTransport(base))
		if err != nil {
			panic(err)
		}
		return transport
	}},
	{"go-retryablehttp", func(base http.RoundTripper) http.RoundTripper {
		client := retryablehttp.NewClient()
		client.Logger, client.HTTPClient = nil, &http.Client{Transport: base}
		return client.StandardClient().Transport
	}},
	{"Retry for ever", retryForEver},
	{"Sleep until reset", func(base http.RoundTripper) http.RoundTripper { return retryForEver(sleepAtZero(base)) }},
	{"x/time/rate by hand", func(base http.RoundTripper) http.RoundTripper { return retryForEver(handTuned(base)) }},
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// retryForEver has each caller obey its own Retry-After.
func retryForEver(base http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		for {
			resp, err := base.RoundTrip(req)
			if err != nil {
				return nil, err
			}
			seconds, err := strconv.Atoi(resp.Header.Get("Retry-After"))
			if err != nil {
				return resp, nil
			}
			resp.Body.Close()
			time.Sleep(time.Duration(seconds) * time.Second)
		}
	})
}

// sleepAtZero holds every caller for t seconds once an answer says r=0.
func sleepAtZero(base http.RoundTripper) http.RoundTripper {
	var mu sync.Mutex
	var until time.Time
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		mu.Lock()
		wait := time.Until(until)
		mu.Unlock()
		time.Sleep(wait)
		resp, err := base.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		var seconds time.Duration
		if _, err := fmt.Sscanf(resp.Header.Get("RateLimit"), `"default";r=0;t=%d`, &seconds); err == nil {
			mu.Lock()
			until = time.Now().Add(seconds * time.Second)
			mu.Unlock()
		}
		return resp, nil
	})
}

// handTuned has the Atlas's documented policy typed in.
func handTuned(base http.RoundTripper) http.RoundTripper {
	limiter := rate.NewLimiter(10, 600)
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		if err := limiter.Wait(req.Context()); err != nil {
			return nil, err
		}
		return base.RoundTrip(req)
	})
}
