package postcode_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/postcode"
)

func TestReadLeavesASoundPostcodeAlone(t *testing.T) {
	for typed, want := range map[string]string{
		" ls14ap ": "LS1 4AP", "SW1A\u00a01AA": "SW1A 1AA", "SO14 0AA": "SO14 0AA", "CR0 1AB": "CR0 1AB", "OL1 1AA": "OL1 1AA",
		"IG1 1AA": "IG1 1AA", "L1 1AA": "L1 1AA", "GIR 0AA": "GIR 0AA", "NPT 1AA": "NPT 1AA", "A1 1AA": "A1 1AA",
	} {
		code, note, err := postcode.Read(typed)
		assert.NoError(t, err, typed)
		assert.Equal(t, []string{want, ""}, []string{code.String(), note}, typed)
	}
}

func TestReadRepairsWhatHasOneReading(t *testing.T) {
	for want, spellings := range map[string][]string{
		"LS1 4AP":  {"LS1 4AP.", "'LS1-4AP'", "LS1\u200b 4AP", "\ufeffLS1 4AP\u200e", "LS1\u00ad4AP", "ＬＳ１ ４ＡＰ", "LSI 4AP", "LSl 4AP", "LS01 4AP"},
		"LS6 0AB":  {"LS6 OAB", "ls6oab", "1 Hill St, Leeds LS6 OAB"},
		"OX1 1AA":  {"0X1 1AA", "OX1 IAA"},
		"CO1 1AA":  {"C01 1AA"},
		"SO14 1AA": {"S014 1AA"},
		"SW10 1AA": {"SW1O 1AA"},
		"M1 1AE": {
			"M01 1AE", "2 Low Road, Manchester, M1 1AE", "2 Low Road\nManchester\nm11ae.", "Low Road M1 1AE, United Kingdom",
			"Unit B2 1st Floor, M1 1AE", "M1 1AE, M1 1AE",
		},
	} {
		for _, typed := range spellings {
			code, note, err := postcode.Read(typed)
			assert.NoError(t, err, typed)
			assert.Equal(t, []string{want, "read as " + want}, []string{code.String(), note}, typed)
		}
	}
}

func TestReadDoesNotGuess(t *testing.T) {
	for want, spellings := range map[string][]string{
		"no postcode":                   {"", " ", "\u200b", "-"},
		"not a postcode":                {"n/a", "LS1", "NOISE", "LS1£ 4AP", "LS1 4A?", "90210", "Unit B2 1st Floor, Leeds", "Flat 10AB"},
		"it could be SO1 1AA or S1 1AA": {"S01 1AA"},
		"it could be M2 2AB or M1 1AE":  {"M1 1AE / M2 2AB"},
	} {
		for _, typed := range spellings {
			_, _, err := postcode.Read(typed)
			assert.EqualError(t, err, want, typed)
		}
	}
}
