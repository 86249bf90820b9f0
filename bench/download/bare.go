//go:build unix

package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
)

// bareLoop is the least that a Go program can do to copy, hash and flush.
func bareLoop(url string) error {
	resp, err := http.Get(url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	file, err := os.Create("big")
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.CopyBuffer(io.MultiWriter(file, sum), resp.Body, make([]byte, 256<<10)); err != nil {
		return err
	}
	fmt.Printf("%x\n", sum.Sum(nil))
	return file.Sync()
}
