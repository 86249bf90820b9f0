// Package spec reads settings written as name=value pairs, such as
// "status=503,count=2", into the fields of a [flag.FlagSet].
package spec

import (
	"flag"
	"fmt"
	"strings"
)

// Parse sets the fields that text names. A bare name means true.
func Parse(text string, fields *flag.FlagSet) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(strings.TrimSpace(pair), "=")
		if !ok {
			value = "true"
		}
		if err := Set(fields, name, value); err != nil {
			return err
		}
	}
	return nil
}

// Set sets one field. Its name may be in any case, and "retryAfter" and
// "retry_after" both mean "retry-after".
func Set(fields *flag.FlagSet, name, value string) error {
	var names []string
	fields.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	for _, known := range names {
		if !strings.EqualFold(separators.Replace(known), separators.Replace(name)) {
			continue
		}
		if err := fields.Set(known, value); err != nil {
			return fmt.Errorf("%s cannot be %q: %w", name, value, err)
		}
		return nil
	}
	return fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
}

var separators = strings.NewReplacer("-", "", "_", "")
