package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/atlasgo/atlas-go"

// linked lists what a template gives for each package that pkg links, once each.
func linked(t *testing.T, template, pkg string) []string {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", template, pkg).Output()
	require.NoError(t, err)
	return slices.Compact(slices.Sorted(strings.FieldsSeq(string(out))))
}

func TestTheRootPackageLinksOnlyTheseModules(t *testing.T) {
	t.Parallel()
	assert.Subset(t, []string{
		module,
		"github.com/dunglas/httpsfv",
		"github.com/hashicorp/go-cleanhttp",
		"github.com/hashicorp/go-retryablehttp",
		"github.com/hashicorp/golang-lru/v2",
		"github.com/peterhellberg/link",
		"golang.org/x/sync",
		"golang.org/x/time",
	}, linked(t, "{{with .Module}}{{.Path}}{{end}}", module))
}

// If they shared a parser or a wire type, one mistake would pass on both sides.
func TestTheMockSharesNoCodeWithTheClient(t *testing.T) {
	t.Parallel()
	const template = "{{if not .Standard}}{{.ImportPath}}{{end}}"
	mock := linked(t, template, module+"/mockserver")
	require.Contains(t, mock, module+"/mockserver/limiter")
	for _, pkg := range linked(t, template, module) {
		if strings.HasPrefix(pkg, module) || strings.HasSuffix(pkg, "/httpsfv") {
			assert.NotContains(t, mock, pkg)
		}
	}
	assert.NotContains(t, mock, "github.com/redis/go-redis/v9")
}

// The transport knows no Atlas route, and the pacer no cache.
func TestTheLayersDoNotImportEachOther(t *testing.T) {
	t.Parallel()
	for pkg, other := range map[string]string{"callopt": "routes", "pacer": "httpcache"} {
		assert.NotContains(t, linked(t, "{{.ImportPath}}", module+"/internal/"+pkg), module+"/internal/"+other)
	}
}
