package exporthash_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/atlasgo/atlas-go/internal/exporthash"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	os.Exit(m.Run())
}

// export makes a file as the service does, with its hash as the member at a position.
func export(members []string, position int) (file, hash string) {
	object := func(members []string) string { return "{" + strings.Join(members, ",") + "}" }
	hash = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(object(members))))
	return object(slices.Insert(slices.Clone(members), position, `"contentHash":"`+hash+`"`)) + "\n", hash
}

// matches writes a file in chunks of the given sizes, and then the rest.
func matches(t require.TestingT, file, hash string, sizes ...int) bool {
	c := exporthash.New(hash)
	for _, size := range append(sizes, len(file)) {
		chunk := []byte(file[:min(size, len(file))])
		n, err := c.Write(chunk)
		require.NoError(t, err)
		require.Len(t, chunk, n)
		require.Equal(t, file[:n], string(chunk), "the caller's bytes are left alone")
		clear(chunk) // and not kept
		file = file[n:]
	}
	return c.Matches()
}

var members = []string{
	`"schemaVersion":1`, `"value":1e-7`, `"category":"<a> & é"`, `"records":[["E1",null],["E2",1.50]]`,
	`"source":{"contentHash":"sha256:` + strings.Repeat("0", 64) + `","a":1}`,
	`"note":"\"contentHash\":\"sha256:\",\n"`,
}

func TestEveryPositionAndSplit(t *testing.T) {
	for position := range 3 {
		file, hash := export(members[:2], position)
		for split := range len(file) {
			require.True(t, matches(t, file, hash, split), "member %d, split at %d", position, split)
		}
		require.True(t, matches(t, file, hash, slices.Repeat([]int{1}, len(file))...))
	}
}

func TestAnyChunkingOfAnyFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chosen := rapid.SliceOfN(rapid.SampledFrom(members), 0, 8).Draw(t, "members")
		file, hash := export(chosen, rapid.IntRange(0, len(chosen)).Draw(t, "position"))
		sizes := rapid.SliceOf(rapid.IntRange(0, 120)).Draw(t, "chunks")
		require.True(t, matches(t, file, hash, sizes...))

		damaged := []byte(file)
		damaged[rapid.IntRange(0, len(file)-1).Draw(t, "damaged byte")] ^= rapid.ByteMin(1).Draw(t, "bits")
		require.False(t, matches(t, string(damaged), hash, sizes...))
	})
}

func TestOtherFilesDoNotMatch(t *testing.T) {
	file, hash := export(members, 1)
	member := `,"contentHash":"` + hash + `"`
	for name, other := range map[string]string{
		"empty":            "",
		"no member":        strings.Replace(file, member, "", 1),
		"the member twice": strings.Replace(file, member, member+member, 1),
		"cut":              file[:len(file)-2],
		"two newlines":     file + "\n",
	} {
		assert.False(t, matches(t, other, hash), name)
	}
	assert.False(t, matches(t, file, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(file)))),
		"the hash of the whole file")
}

func BenchmarkChecker(b *testing.B) {
	for name, position := range map[string]int{"member first": 0, "member last": 1} {
		text, hash := export([]string{`"records":[` + strings.Repeat(`["E01000001",1234],`, 1<<18) + `[]]`}, position)
		file := []byte(text)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				c := exporthash.New(hash)
				for chunk := range slices.Chunk(file, 32<<10) {
					_, _ = c.Write(chunk)
				}
				require.True(b, c.Matches())
			}
		})
	}
}
