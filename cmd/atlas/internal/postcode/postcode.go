// Package postcode reads UK postcodes as people type them.
package postcode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The reasons, besides ambiguity, why text gives no postcode.
var (
	ErrMissing = errors.New("no postcode")
	ErrInvalid = errors.New("not a postcode")
)

// Code is a postcode in capitals, without its space. It is an array so that a
// million of them take little memory.
type Code [7]byte

func newCode(compact string) (c Code) {
	copy(c[:], compact)
	return c
}

func (c Code) String() string {
	compact := strings.TrimRight(string(c[:]), "\x00")
	inward := max(len(compact)-3, 0)
	return compact[:inward] + " " + compact[inward:]
}

var (
	// usual is what Royal Mail issues, as far as that tells O from 0 and I from 1.
	usual = regexp.MustCompile(`^(([BEGLMNSW]|[CPSY]O|[A-Z][A-HJ-NP-Z])(\d[A-HJ-NP-Z]?|[1-9]\d)\d[A-Z]{2}|GIR0AA)$`)
	// possible is left for the server to judge.
	possible = regexp.MustCompile(`^([A-Z]{1,2}\d[A-Z\d]?|NPT)\d[A-Z]{2}$`)
	padded   = regexp.MustCompile(`^([A-Z]{1,2})0([1-9]\d[A-Z]{2})$`)

	inText  = regexp.MustCompile(`\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b`)
	ordinal = regexp.MustCompile(`(1ST|2ND|3RD|\dTH)$`) // as in "Unit B2 1st Floor"
	country = regexp.MustCompile(` (U ?K|GB|UNITED KINGDOM|GREAT BRITAIN|ENGLAND|SCOTLAND|WALES|NORTHERN IRELAND)$`)

	lookalikes = map[byte]string{'O': "0", '0': "O", 'I': "1", '1': "I", 'L': "1"}
)

// Is reports whether text is a postcode and nothing more.
func Is(text string) bool { return len(readings(strings.Join(words(text), ""))) == 1 }

// IsIn reports whether [Read] finds a postcode in text.
func IsIn(text string) bool {
	_, _, err := Read(text)
	return err == nil
}

// Read returns the postcode that text is, or that ends it as one ends an
// address. The note says how it was read, if more than letter case and spacing
// had to change. Text that can be read in several ways is an error.
func Read(text string) (code Code, note string, err error) {
	typed := strings.ToUpper(strings.Join(strings.Fields(text), ""))
	if usual.MatchString(typed) {
		return newCode(typed), "", nil
	}
	parts := words(text)
	found := readings(strings.Join(parts, ""))
	if found == nil {
		found = inAddress(parts)
	}
	switch {
	case len(parts) == 0:
		return Code{}, "", ErrMissing
	case len(found) == 0:
		return Code{}, "", ErrInvalid
	case len(found) > 1:
		return Code{}, "", fmt.Errorf("it could be %s or %s", newCode(found[0]), newCode(found[1]))
	case found[0] != typed:
		note = "read as " + newCode(found[0]).String()
	}
	return newCode(found[0]), note, nil
}

// words splits text at spaces and punctuation, in capitals and without invisible
// characters. Symbols stay, as one may stand for a digit.
func words(text string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r), strings.ContainsRune(`.,;:'"‘’“”_/()[]`, r), unicode.Is(unicode.Dash, r):
			return ' '
		case !unicode.IsGraphic(r), unicode.Is(unicode.Variation_Selector, r):
			return -1
		}
		return unicode.ToUpper(r)
	}, norm.NFKC.String(text)))
}

// readings returns the postcodes that compact text may stand for.
func readings(compact string) []string {
	if len(compact) > len(Code{}) || !strings.ContainsAny(compact, "0123456789") {
		return nil
	}
	if usual.MatchString(compact) {
		return []string{compact}
	}
	spellings := []string{compact}
	for i := range len(compact) - 2 { // the last two are never O or I
		for _, s := range spellings {
			if other, ok := lookalikes[s[i]]; ok {
				spellings = append(spellings, s[:i]+other+s[i+1:])
			}
		}
	}
	spellings = append(spellings, padded.ReplaceAllString(compact, "$1$2"))
	spellings = slices.DeleteFunc(spellings, func(s string) bool { return !usual.MatchString(s) })
	switch {
	case len(spellings) > 0:
		return spellings
	case possible.MatchString(compact):
		return []string{compact}
	}
	return nil
}

// inAddress returns the readings of an address's last words, and with them any
// other postcode that it has.
func inAddress(parts []string) []string {
	parts = strings.Fields(country.ReplaceAllString(strings.Join(parts, " "), ""))
	for n := 1; n <= min(2, len(parts)); n++ {
		before, last := parts[:len(parts)-n], parts[len(parts)-n:]
		found := readings(strings.Join(last, ""))
		if found == nil || n == 2 && len(last[1]) != 3 {
			continue
		}
		for _, other := range inText.FindAllString(strings.Join(before, " "), -1) {
			other = strings.ReplaceAll(other, " ", "")
			if !ordinal.MatchString(other) && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
		return found
	}
	return nil
}
