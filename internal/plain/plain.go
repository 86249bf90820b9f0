// Package plain makes text from a server safe to print.
package plain

import (
	"strings"
	"unicode"
)

// Text replaces whatever a terminal or log would act on, rather than show.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
