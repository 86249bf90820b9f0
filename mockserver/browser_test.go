//go:build !race

package mockserver_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const browserTimeout = time.Minute

// A browser is one tab of a headless Chromium, driven by the DevTools protocol over pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	pipe     *os.File // that events reads
	events   *bufio.Reader
	lastID   int
	session  string
}

type params map[string]any

// findBrowser returns $CHROMIUM, or else a browser on PATH. Without one the test is skipped, except in CI.
func findBrowser(t *testing.T) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot pass the browser its pipes")
	}
	if program := os.Getenv("CHROMIUM"); program != "" {
		return program
	}
	// Chrome comes first, as Ubuntu lets it have a sandbox and does not let every Chromium.
	for _, name := range []string{"google-chrome", "chromium"} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	const advice = "neither google-chrome nor chromium is on PATH, and CHROMIUM names no browser"
	if os.Getenv("CI") == "true" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	cmd := exec.Command(findBrowser(t), "--headless", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir(),
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	theirCommands, commands, err := os.Pipe()
	require.NoError(t, err)
	events, theirEvents, err := os.Pipe()
	require.NoError(t, err)
	cmd.ExtraFiles = []*os.File{theirCommands, theirEvents}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr // a pipe, so that Wait also waits for its child processes
	cmd.WaitDelay = browserTimeout
	require.NoError(t, cmd.Start())
	theirCommands.Close()
	theirEvents.Close()
	t.Cleanup(func() {
		commands.Close() // which makes it exit
		defer events.Close()
		defer time.AfterFunc(browserTimeout, func() { _ = cmd.Process.Kill() }).Stop()
		if err := cmd.Wait(); t.Failed() {
			t.Logf("%s ended with %v, and said:\n%s", cmd.Path, cmp.Or(err, errors.New("no error")), &stderr)
		}
	})

	b := &browser{t: t, commands: commands, pipe: events, events: bufio.NewReader(events)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	return b
}

// call sends a command and decodes its result, if result is not nil.
func (b *browser) call(method string, p params, result any) {
	b.t.Helper()
	require.NoError(b.t, b.pipe.SetReadDeadline(time.Now().Add(browserTimeout)))
	b.lastID++
	command, err := json.Marshal(params{"id": b.lastID, "sessionId": b.session, "method": method, "params": p})
	require.NoError(b.t, err)
	_, err = b.commands.Write(append(command, 0))
	require.NoError(b.t, err)
	for {
		data, err := b.events.ReadBytes(0)
		require.NoError(b.t, err, method)
		var message struct {
			ID            int
			Result, Error json.RawMessage
		}
		require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &message))
		if message.ID != b.lastID {
			continue
		}
		require.Empty(b.t, string(message.Error), method)
		if result != nil {
			require.NoError(b.t, json.Unmarshal(message.Result, result))
		}
		return
	}
}

func (b *browser) resize(width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride",
		params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *browser) visit(url string) {
	b.t.Helper()
	b.call("Page.navigate", params{"url": url}, nil)
	b.waitFor(`location.href === %q && document.readyState !== "loading"`, url)
}

// eval returns the value of a JavaScript expression, which may be a promise.
func (b *browser) eval(format string, args ...any) any {
	b.t.Helper()
	var outcome struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	expression := fmt.Sprintf(format, args...)
	b.call("Runtime.evaluate", params{"expression": expression, "awaitPromise": true, "returnByValue": true}, &outcome)
	require.Empty(b.t, string(outcome.ExceptionDetails), expression)
	return outcome.Result.Value
}

// waitFor waits until a JavaScript expression is true.
func (b *browser) waitFor(format string, args ...any) {
	b.t.Helper()
	timeout := time.After(browserTimeout)
	for b.eval(format, args...) != true {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-timeout:
			b.t.Fatalf("never true: %s\nThe page says:\n%s", fmt.Sprintf(format, args...),
				b.eval("document.body.innerText"))
		}
	}
}

func (b *browser) waitForText(selector, text string) {
	b.t.Helper()
	b.waitFor(`document.querySelector(%q).innerText.includes(%q)`, selector, text)
}

// click presses the mouse on the middle of an element.
func (b *browser) click(selector string) { b.t.Helper(); b.clickTimes(selector, 1, func() {}) }

// clickTimes makes a double or triple click, and calls between after each press.
func (b *browser) clickTimes(selector string, times int, between func()) {
	b.t.Helper()
	b.eval(`document.querySelector(%q).scrollIntoView({block: "nearest"})`, selector)
	box := b.eval(`document.querySelector(%q).getBoundingClientRect().toJSON()`, selector)
	at := func(edge string) float64 { return walk(box, edge).(float64) }
	for i := range times {
		for _, event := range []string{"mousePressed", "mouseReleased"} {
			b.call("Input.dispatchMouseEvent", params{
				"type": event, "button": "left", "clickCount": i + 1,
				"x": (at("left") + at("right")) / 2, "y": (at("top") + at("bottom")) / 2,
			}, nil)
		}
		between()
	}
}

// fill replaces the text of an input.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.eval(`document.activeElement.select()`)
	b.call("Input.insertText", params{"text": text}, nil)
}
