package mockserver

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/internal/spec"
)

// ParseFault reads a fault written as for atlas-mock's --fault flag, such as
// "route=/exports/*,status=503,retry-after=2s,count=1".
func ParseFault(text string) (Fault, error) {
	var f Fault
	if err := spec.Parse(text, f.fields()); err != nil {
		return Fault{}, err
	}
	return f, f.validate()
}

// decodeFault reads a JSON object that has the fields of [ParseFault].
func decodeFault(data []byte) (Fault, error) {
	var members map[string]json.RawMessage
	if err := decodeStrictly(data, &members); err != nil {
		return Fault{}, err
	}
	var f Fault
	fields := f.fields()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := string(members[name])
		if value == "null" {
			continue
		}
		_ = json.Unmarshal(members[name], &value) // unquotes a string, and leaves anything else as written
		if err := spec.Set(fields, name, value); err != nil {
			return Fault{}, err
		}
	}
	return f, f.validate()
}

// text writes the fault as [ParseFault] reads it.
func (f Fault) text() string {
	if f == (Fault{}) {
		return ""
	}
	var pairs []string
	defaults := new(Fault).fields()
	f.fields().VisitAll(func(field *flag.Flag) {
		if field.DefValue != defaults.Lookup(field.Name).DefValue {
			pairs = append(pairs, field.Name+"="+field.DefValue)
		}
	})
	return strings.Join(pairs, ",")
}

// fields gives the fields of f their names on the command line and over HTTP.
func (f *Fault) fields() *flag.FlagSet {
	var fields flag.FlagSet
	fields.StringVar(&f.Route, "route", f.Route, "")
	fields.StringVar(&f.Method, "method", f.Method, "")
	fields.IntVar(&f.Skip, "skip", f.Skip, "")
	fields.IntVar(&f.Count, "count", f.Count, "")
	fields.Var((*chanceField)(&f.Chance), "chance", "")
	fields.Var(durationField{value: &f.Latency}, "latency", "")
	fields.IntVar(&f.Status, "status", f.Status, "")
	fields.Var(durationField{value: &f.RetryAfter, defaultUnit: "s"}, "retry-after", "")
	fields.BoolVar(&f.Reset, "reset", f.Reset, "")
	fields.Var((*bodyField)(&f.Body), "body", "")
	fields.Int64Var(&f.After, "after", f.After, "")
	fields.Var(durationField{value: &f.StallFor}, "stall-for", "")
	return &fields
}

// A chanceField refuses 0, which a [Fault] would read as "always".
type chanceField float64

func (c *chanceField) String() string { return strconv.FormatFloat(float64(*c), 'g', -1, 64) }

func (c *chanceField) Set(text string) error {
	chance, err := strconv.ParseFloat(text, 64)
	if err != nil || chance == 0 {
		return errors.New("chance must be above 0 and at most 1")
	}
	*c = chanceField(chance)
	return nil
}

// A durationField takes a bare number only if it has a default unit.
type durationField struct {
	value       *time.Duration
	defaultUnit string
}

func (d durationField) String() string { return d.value.String() }

func (d durationField) Set(text string) error {
	for _, candidate := range []string{text, text + d.defaultUnit} {
		if duration, err := time.ParseDuration(candidate); err == nil {
			*d.value = duration
			return nil
		}
	}
	return errors.New("want a duration such as 200ms or 2s")
}

type bodyField BodyFault

var bodyFaultNames = []string{Cut: "cut", Stall: "stall", Corrupt: "corrupt"}

func (b *bodyField) String() string { return bodyFaultNames[*b] }

func (b *bodyField) Set(text string) error {
	i := slices.Index(bodyFaultNames, text)
	if i < int(Cut) {
		return errors.New("want cut, stall or corrupt")
	}
	*b = bodyField(i)
	return nil
}
