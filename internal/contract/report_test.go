package contract

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A report is the outcome of one run.
type report struct {
	mu          sync.Mutex
	server      string
	release     string
	requests    int
	tokens      int
	differences []difference
	unchecked   []string
}

// A difference is one way in which the server is not as expected, and everywhere that it was seen.
type difference struct {
	where     []string
	want, got string
}

func (r *report) differs(where, want, got string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.differences, func(d difference) bool { return d.want == want && d.got == got })
	switch {
	case i < 0:
		r.differences = append(r.differences, difference{where: []string{where}, want: want, got: got})
	case !slices.Contains(r.differences[i].where, where):
		r.differences[i].where = append(r.differences[i].where, where)
	}
}

// equal compares two values as they print, and reports whether they agree.
func (r *report) equal(where, what string, want, got any) bool {
	same := fmt.Sprint(want) == fmt.Sprint(got)
	if !same {
		r.differs(where, fmt.Sprintf("%s: %v", what, want), fmt.Sprint(got))
	}
	return same
}

// String gives the report in Markdown.
func (r *report) String() string {
	const mostRows, mostPlaces = 30, 3
	var b strings.Builder
	fmt.Fprintf(&b, "\nContract test of %s at release %s: %d requests, %d tokens.\n\n",
		cell(r.server), cell(r.release), r.requests, r.tokens)
	if len(r.differences) == 0 {
		b.WriteString("Nothing differs.\n")
	} else {
		b.WriteString("| Where | Expected | Got |\n|---|---|---|\n")
	}
	for i, d := range r.differences {
		if i == mostRows {
			fmt.Fprintf(&b, "| and %d more | | |\n", len(r.differences)-i)
			break
		}
		where := strings.Join(d.where[:min(len(d.where), mostPlaces)], ", ")
		if more := len(d.where) - mostPlaces; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		fmt.Fprintf(&b, "| %s | %s | %s |\n", cell(where), cell(d.want), cell(d.got))
	}
	if len(r.unchecked) > 0 {
		fmt.Fprintf(&b, "\nNot checked: %s.\n", strings.Join(r.unchecked, ", "))
	}
	return b.String()
}

// cell makes a server's text one short line of code, which neither a terminal nor Markdown acts on.
func cell(text string) string {
	const most = 240
	runes := []rune(strings.Map(func(r rune) rune {
		if r == '`' || !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	if len(runes) == 0 {
		return "nothing"
	}
	return "`" + strings.ReplaceAll(string(runes), "|", `\|`) + "`"
}
