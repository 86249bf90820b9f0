package sheet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/postcode"
)

// Content says how to recognise a column.
type Content struct {
	Noun string // in the plural

	// Both are tried on headings in lower case, without spaces or punctuation.
	heading *regexp.Regexp // that the column may have
	exact   *regexp.Regexp // that leaves little doubt

	// Whether a cell is a value, and whether it has one among other text. Both
	// are nil if any text may be a value.
	is, has func(cell string) bool
}

// Postcodes is a column of postcodes, or of addresses that end in them.
func Postcodes() Content {
	const short = `pcds?|pcd?[278]|pcode|pc|zip|zipcode`
	return Content{
		Noun:    "postcodes",
		heading: regexp.MustCompile(`post(al)?codes?|^(` + short + `)$`),
		exact:   regexp.MustCompile(`^(post(al)?codes?|` + short + `)$`),
		is:      postcode.Is, has: postcode.IsIn,
	}
}

// AreaNames is a column of the names of areas of a geography, such as "ward", or
// with "" of any.
func AreaNames(geography string) Content {
	synonyms := map[string]string{
		"localAuthority": `localauthority|localauthorities|(localauthority)?district|authority|council|borough|lad?`,
		"ward":           `(electoral)?ward|wd`,
		"constituency":   `(parliamentary)?constituency|constituencies|seat|pcon`,
	}
	own := cmp.Or(synonyms[geography], squash(geography), strings.Join(slices.Sorted(maps.Values(synonyms)), "|"))
	const suffix = `(s|names?|\d*nm)?$` // as in the ONS's LAD23NM
	return Content{
		Noun:    "area names",
		heading: regexp.MustCompile(`^(` + own + `|area|place|geography|name)` + suffix),
		exact:   regexp.MustCompile(`^(` + own + `|area)` + suffix),
	}
}
