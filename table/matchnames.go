package table

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const wards = "ward"

// footnotes are marks such as "[note 1]", "(B)", "*" or "²" after a name.
var footnotes = regexp.MustCompile(
	`(\s*(\[[^]]*]|\((\p{Lu}{1,3}|(?i:\pL|(see )?note[^)]*)|[\d, ]+)\)|[*†‡#¹²³⁴-⁹]))+$`)

// footnoteNumber is one that has lost its superscript, as in "Cornwall UA4" or "Cornwall UA 4".
var footnoteNumber = regexp.MustCompile(`(\pL\pL| UA )\d{1,2}(, ?\d{1,2})*$`)

// statusWords are what publishers add to the names of each geography. They are
// removed in turn, so "Glasgow City Council" is "Glasgow City" before it is "Glasgow".
var statusWords = map[string][]*regexp.Regexp{
	authorities: {
		regexp.MustCompile(`(?i) (city )?\((met district|district|unitary( authority)?|borough)\)$`),
		regexp.MustCompile(`(?i) (council|unitary authority|UA|MD|LB|M?BC|CBC|CC|DC)$`),
		regexp.MustCompile(`(?i)( (london|county|metropolitan))? (borough|district)$`),
		regexp.MustCompile(`(?i)^((london|royal|metropolitan) )?borough of `),
	},
	wards:          {regexp.MustCompile(`(?i) (ward|ED)$`)},
	"constituency": {regexp.MustCompile(`(?i) (constituency|BC|CC)$`)},
}

// councilKind matches the end of "Leeds City Council". Only there is "City" surely not part of the name.
var councilKind = regexp.MustCompile(`(?i) (city|county) council$`)

// readings returns the ways to read a name in a geography, or with "" in any,
// the most literal first. Each way is one name, or the two of "Cardiff / Caerdydd".
func readings(name, geography string) [][]string {
	bare := footnotes.ReplaceAllString(name, "")
	forms := appendNew([]string{name}, bare, strings.TrimSpace(footnoteNumber.ReplaceAllString(bare, "$1")))
	bare = forms[len(forms)-1]
	for _, kind := range []string{authorities, wards, "constituency"} {
		if geography != "" && geography != kind {
			continue
		}
		form := bare
		for _, words := range statusWords[kind] {
			form = words.ReplaceAllString(form, "")
			forms = appendNew(forms, form)
		}
		if kind == authorities {
			forms = appendNew(forms, councilKind.ReplaceAllString(bare, ""))
		}
	}
	var whole, halves [][]string
	for _, form := range forms {
		whole = append(whole, []string{form})
		if first, second, ok := strings.Cut(form, "/"); ok {
			halves = append(halves, []string{strings.TrimSpace(first), strings.TrimSpace(second)})
		}
	}
	return append(whole, halves...)
}

// fold reduces a name to lower-case words, without accents or punctuation.
func fold(name string) string {
	letters := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		case r == '\'', r == '’', unicode.Is(unicode.Mn, r):
			return -1
		}
		return ' '
	}, strings.ReplaceAll(norm.NFD.String(name), "&", " and "))
	return strings.Join(strings.Fields(letters), " ")
}

// officialTitle is a part of a published name that people leave out, as in
// "Bristol, City of" or "North East (England)".
var officialTitle = regexp.MustCompile(`(?i),? ?\b(city|county) of\b ?| \(.*\)$`)

// byName returns the codes of the areas by their folded names, aliases and codes.
func (a *areas) byName() map[string][]string {
	codes := make(map[string][]string)
	for code, name := range a.names {
		for _, label := range append([]string{code, name}, a.aliases[code]...) {
			for _, key := range []string{fold(label), fold(officialTitle.ReplaceAllString(label, ""))} {
				codes[key] = appendNew(codes[key], code)
			}
		}
	}
	delete(codes, "")
	return codes
}
