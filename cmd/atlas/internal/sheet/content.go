package sheet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/postcode"
)

// A cellTest reports whether a cell's text is of some kind.
type cellTest func(cell string) bool

// Content says how to recognise a column.
type Content struct {
	noun         string   // in the plural
	exact, loose cellTest // for a heading that leaves little doubt, and for any that the column may have
	isValue      cellTest // nil if a value cannot be told from other text
	clues        []clue   // the surest first
}

// A clue picks the columns with such a heading and some such values. A nil test is passed by all.
type clue struct{ heading, value cellTest }

// Postcodes is a column of postcodes, or else of addresses that end in them.
func Postcodes() Content {
	const short = `pcds?|pcd?[278]|pcode|pc|zip|zipcode`
	exact, loose := headed(`^(post(al)?codes?|`+short+`)$`), headed(`post(al)?codes?|^(`+short+`)$`)
	return Content{noun: "postcodes", exact: exact, loose: loose, isValue: postcode.IsIn, clues: []clue{
		{heading: loose, value: postcode.IsIn},
		{heading: exact},
		{value: postcode.Is},
		{value: postcode.IsIn},
		{heading: loose},
	}}
}

// AreaNames is a column of the names, or else the codes, of areas of a geography such as "ward", or with "" of any.
func AreaNames(geography string) Content {
	synonyms := map[string]string{
		"localAuthority": `(local)?authorit(y|ies)|(localauthority)?district(unitary)?|council|borough|lad?`,
		"ward":           `(electoral)?ward|wd`,
		"constituency":   `(parliamentary)?constituency|constituencies|seat|pcon`,
	}
	own := cmp.Or(synonyms[geography], squash(geography), strings.Join(slices.Sorted(maps.Values(synonyms)), "|"))
	const before, after = `^(nameof)?(`, `)\d*(s|names?|nm)?\d*$` // as in the ONS's LAD23NM
	exact, loose := headed(before+own+`|area`+after), headed(before+own+`|area|place|geography|name`+after)
	codes := headed(`^(` + own + `|area|geography|ons|gss)?\d*(codes?|cd)$`)
	either := func(cell string) bool { return loose(cell) || codes(cell) }
	return Content{noun: "area names", exact: exact, loose: either, clues: []clue{
		{heading: exact, value: isName},
		{heading: loose, value: isName},
		{heading: codes, value: isAreaCode},
	}}
}

// named narrows the content to the column with a heading.
func (c Content) named(heading string) Content {
	wanted := squash(heading)
	c.exact = func(cell string) bool { return cell == heading || wanted != "" && squash(cell) == wanted }
	c.loose = func(cell string) bool { return c.exact(cell) || c.exact(remark.ReplaceAllString(cell, "")) }
	c.clues = []clue{{heading: c.exact}, {heading: c.loose}}
	return c
}

// likeness is 2 for a row that has an exact heading, 1 for one with a loose one, and otherwise 0.
func (c Content) likeness(row []string) int {
	return count(slices.ContainsFunc(row, c.exact)) + count(slices.ContainsFunc(row, c.loose))
}

var remark = regexp.MustCompile(`\(.*?\)|\[.*?]`)

// headed tests a heading, squashed and without any remark in brackets.
func headed(pattern string) cellTest {
	re := regexp.MustCompile(pattern)
	return func(cell string) bool { return re.MatchString(squash(remark.ReplaceAllString(cell, ""))) }
}

// squash drops a heading's letter case, spacing and punctuation.
func squash(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// isName reports whether text has a letter before any digit, as "12 ha" has not.
var isName = regexp.MustCompile(`^\PN*\pL`).MatchString

var isAreaCode = regexp.MustCompile(`^\s*[A-Za-z]\d{8}\s*$`).MatchString

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }
