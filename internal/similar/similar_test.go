package similar

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearest(t *testing.T) {
	names := []string{"population-density", "population", "turnout", "total-jobs"}
	assert.Equal(t, []string{"population", "population-density"}, Nearest("Poplation", names))
	assert.Equal(t, []string{"total-jobs"}, Nearest("jobs", names))
	assert.Empty(t, Nearest("weather", names))
}

func TestPair(t *testing.T) {
	older := []string{
		"crime-residential-burglary",
		"crime-theft-offences",
		"crime-burglary",
		"crime-non-residential-burglary",
	}
	newer := []string{
		"recorded-crimes-burglary",
		"recorded-crimes-non-residential-burglary",
		"recorded-crimes-residential-burglary",
		"recorded-crimes-theft",
	}
	assert.Equal(t, []int{2, 3, 0, 1}, Pair(older, newer))
	assert.Equal(t, []int{-1, -1}, Pair([]string{"pay-a", "pay-b"}, []string{"pay-x", "pay-y"}),
		"nothing tells them apart")
}
