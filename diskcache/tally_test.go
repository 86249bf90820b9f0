package diskcache

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARecountKeepsWhatIsAddedMeanwhile(t *testing.T) {
	shared := tally(filepath.Join(t.TempDir(), tallyName))
	shared.recount(func() int64 { return 100 })
	shared.recount(func() int64 {
		shared.add(3)
		return 40
	})
	total, _ := shared.add(1)
	assert.EqualValues(t, 44, total)
}
