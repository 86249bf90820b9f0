//go:build !race

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/mockserver"
)

// inputs are the files that documented commands read.
var inputs = map[string]string{
	"customers.csv": "name,postcode\nAda,SW1A 1AA\n",
	"old.csv":       "Delivery address\nCaf\xe9 Row M1 1AE\n",
	"councils.csv":  "council,spend\nAlderbeck,5\n",
	"wards.csv":     "Ward,Council\nAlderbeck Central,Alderbeck\n",
	"areas.csv":     "area\nE06000001\n",
	"batch.json":    `{"postcodes": ["M1 1AE"]}`,
}

// documentedCommands returns those of the help texts and of the manual's code blocks.
func documentedCommands(t *testing.T) [][]string {
	t.Helper()
	root := (&app{Console: new(console.Console)}).rootCommand()
	text := root.Example
	for _, cmd := range root.Commands() {
		text += "\n" + cmd.Example
	}
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "../../README.md") {
		content, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, block := range shellBlock.FindAllStringSubmatch(string(content), -1) {
			text += "\n" + block[1]
		}
	}
	commands := commandsIn(text)
	require.Greater(t, len(commands), 30)
	return commands
}

func TestDocumentedCommandsParse(t *testing.T) {
	for _, args := range documentedCommands(t) {
		cmd, rest, err := (&app{Console: new(console.Console)}).rootCommand().Find(args)
		require.NoError(t, err, args)
		require.NoError(t, cmd.ParseFlags(rest), args)
		assert.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), args)
	}
}

// isQuick reports whether a command needs none of the catalogue's files, which are slow to make.
func isQuick(args []string) bool {
	return slices.Contains([]string{"postcodes", "match", "get", "budget", "cache"}, args[0]) &&
		!slices.Contains(args, "--add") && !slices.Contains(args, "--parent")
}

// TestDocumentedCommands runs them against the service's catalogue: the quick
// ones, or with ATLAS_LONG_TESTS all.
func TestDocumentedCommands(t *testing.T) {
	commands := documentedCommands(t)
	srv := mockserver.Start(t, mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(0, 0))
	t.Chdir(t.TempDir())
	useTempCache(t)
	for name, content := range inputs {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o666))
	}
	for _, args := range commands {
		serves := args[0] == "proxy" // until it is signalled
		if serves || !isQuick(args) && os.Getenv("ATLAS_LONG_TESTS") == "" {
			continue
		}
		if args[0] == "sync" && !slices.Contains(args, "--only") { // all of it is 300 MB
			args = append(args, "--only", "population-*,areas-localAuthority-*")
		}
		var stdout, stderr bytes.Buffer
		code := run(t.Context(), append(args, "--base-url", srv.URL), console.New(nil, &stdout, &stderr))
		about := fmt.Sprintf("atlas %s\n%s", strings.Join(args, " "), &stderr)
		printsRows := slices.Contains([]string{"data", "table", "list"}, args[0]) &&
			!slices.Contains(args, "--dry-run") && !slices.Contains(args, "-o")
		if assert.Zero(t, code, about) && printsRows {
			assert.Greater(t, strings.Count(stdout.String(), "\n"), 1, "no rows: %s", about)
		}
	}
}

var (
	shellBlock = regexp.MustCompile("(?s)```(?:sh|console|bash)\n(.*?)```")
	command    = regexp.MustCompile(
		`(?m)(?:^\s*(?:\$ )?(?:\w+=\S+ )*|[|&;(] ?|go run \./cmd/)atlas ((?:'[^']*'|"[^"]*"|[^'"|&;)>#\n])+)`,
	)
	word       = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^'"\s])+`)
	serverFlag = regexp.MustCompile(`--mock(=\w+| service\b)?|--(base-url|redis)[ =]\S+`)
)

// commandsIn returns the arguments of each distinct atlas command in some lines
// of shell, without the flags that choose a server.
func commandsIn(text string) (commands [][]string) {
	for _, match := range command.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		args := mapped(
			word.FindAllString(serverFlag.ReplaceAllString(match[1], ""), -1),
			strings.NewReplacer(`'`, "", `"`, "").Replace,
		)
		if len(args) > 0 &&
			!slices.ContainsFunc(commands, func(other []string) bool { return slices.Equal(other, args) }) {
			commands = append(commands, args)
		}
	}
	return commands
}

func TestCommandsIn(t *testing.T) {
	assert.Equal(t, [][]string{{"verify", "d"}, {"sync", "d"}, {"get", "/places", "q=a | b"}, {"budget"}}, commandsIn(`
atlas verify d || atlas sync d > log # atlas no
go run ./cmd/atlas --mock=service get /places \
  'q=a | b' | jq .
go run ./cmd/atlas-mock --data d
KEY=1 atlas --base-url http://localhost/v1 budget`))
}
