package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
)

func useTempCache(t *testing.T) {
	for _, home := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(home, t.TempDir())
	}
}

func TestAStaleAnswerIsUsedOnRequestWithAWarning(t *testing.T) {
	useTempCache(t)
	var refusing atomic.Bool
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if refusing.Swap(true) {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Cache-Control", "public, max-age=300, must-revalidate")
		w.Header().Set("Age", "400")
		w.Header().Set("ETag", `"1"`)
		fmt.Fprint(w, "answer")
	}))
	defer srv.Close()
	get := func(flags ...string) (code int, stdout, stderr string) {
		var out, messages strings.Builder
		code = run(
			t.Context(),
			append(flags, "--base-url", srv.URL+"/v1", "get", "/measures"),
			console.New(nil, &out, &messages),
		)
		return code, out.String(), messages.String()
	}
	get()
	code, _, _ := get()
	assert.Equal(t, exitTryLater, code)
	code, stdout, stderr := get("--stale-if-error", "1h")
	assert.Equal(t, []any{exitOK, "answer"}, []any{code, stdout})
	assert.Regexp(t, `(?m)^warning: .*out of date`, stderr)
}
