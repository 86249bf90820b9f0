//go:build unix

// Download times a verified download on loopback by the atlas command and by
// its peers, each as a process of its own, in turns.
//
//	go run ./bench/download
//	go run ./bench/download -mib 5120 -runs 1 -only atlas
//
// It needs twice the file's size free in the temporary folder. A peer that is
// not installed is left out.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/atlasgo/atlas-go/bench/internal/process"
)

func main() {
	mib := flag.Int("mib", 512, "the file's size in MiB")
	runs := flag.Int("runs", 7, "turns for each")
	only := flag.String("only", "", "run only those whose names hold this `text`")
	bare := flag.String("bare", "", "be the bare loop, and fetch this `URL`")
	flag.Parse()
	var err error
	if *bare != "" {
		err = bareLoop(*bare)
	} else {
		err = compare(*mib, *runs, *only)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A contender is a command that saves the file in its working folder.
type contender struct {
	name   string
	needs  string // a program that may not be installed
	args   []string
	prints string // if it leaves the check to its caller

	times []time.Duration
	peak  int // MiB
}

func contenders(self, atlas string, s *server) []*contender {
	url := s.URL + "/v1/exports/big"
	download := []string{atlas, "--base-url", s.URL + "/v1", "--no-cache", "--quiet", "download", "big", "--format"}
	pipeline := "curl -sS " + url + " | tee big | openssl dgst -sha256"
	aria := []string{"aria2c", "--no-conf", "-q", "--file-allocation=none", "--checksum=sha-256=" + s.fileHash, url}
	return []*contender{
		{name: "atlas, Parquet", args: append(slices.Clip(download), "parquet")},
		{name: "atlas, JSON export", args: append(slices.Clip(download), "json")},
		{name: "bare Go loop", args: []string{self, "-bare", url}, prints: s.fileHash},
		{name: "aria2c --checksum (no flush)", needs: "aria2c", args: aria},
		{name: "curl | tee | openssl (no flush)", needs: "curl", args: []string{"sh", "-c", pipeline}, prints: s.fileHash},
	}
}

func compare(mib, runs int, only string) error {
	if mib < 1 || runs < 1 {
		return errors.New("-mib and -runs must be at least 1")
	}
	dir, err := os.MkdirTemp("", "atlas-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	atlas, err := process.BuildAtlas(dir)
	if err != nil {
		return err
	}
	s, err := serve(filepath.Join(dir, "source"), mib)
	if err != nil {
		return err
	}
	defer s.Close()

	field := slices.DeleteFunc(contenders(self, atlas, s), func(c *contender) bool {
		_, err := exec.LookPath(c.needs)
		return c.needs != "" && err != nil || !strings.Contains(c.name, only)
	})
	for turn := range runs {
		for i := range field {
			c := field[(i+turn)%len(field)] // none always goes first
			if err := c.run(filepath.Join(dir, "out")); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}

	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d MiB, %d runs\tmedian\tfastest\tslowest\tfirst / this\tpeak memory\n", mib, runs)
	for _, c := range field {
		fmt.Fprintf(w, "%s\t%.2f s\t%.2f s\t%.2f s\t%.2f\t%d MiB\n", c.name, c.median(),
			slices.Min(c.times).Seconds(), slices.Max(c.times).Seconds(), field[0].median()/c.median(), c.peak)
	}
	return w.Flush()
}

func (c *contender) run(dir string) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	syscall.Sync() // so that none pays for another's writes

	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, os.Stderr, append(os.Environ(), "no_proxy=127.0.0.1", "ATLAS_API_KEY=")
	began := time.Now()
	out, err := cmd.Output()
	c.times = append(c.times, time.Since(began))
	if err != nil {
		return err
	}
	if !strings.Contains(string(out), c.prints) {
		return fmt.Errorf("it printed another hash: %s", out)
	}
	c.peak = max(c.peak, process.PeakMiB(cmd.ProcessState))
	return nil
}

func (c *contender) median() float64 {
	return slices.Sorted(slices.Values(c.times))[len(c.times)/2].Seconds()
}
