package world

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A Measure is a statistic. It decodes from an entry of the service's /measures.
type Measure struct {
	ID, Label, Description string
	Unit, ValueKind        string
	Aliases                []string
	Aggregation            Aggregation
	Uncertainty            *Uncertainty
	Dimensions             []Dimension
	Defaults               map[string]string // the members meant when a query names none
	Partitions             []*Partition      `json:"-"`
}

// A Dimension splits a measure into series, such as crimes by offence.
type Dimension struct {
	ID      string   `json:"id"`
	Label   string   `json:"label"`
	Total   string   `json:"total,omitempty"` // the member that holds all the others
	Members []Member `json:"members"`
}

// A Member is one value of a dimension.
type Member struct {
	Code   string `json:"code"`
	Label  string `json:"label"`
	Parent string `json:"parent,omitempty"`
}

// NewDimension returns a dimension whose members are all parts of its total, if it has one.
func NewDimension(id, total string, codes ...string) Dimension {
	d := Dimension{ID: id, Label: id, Total: total}
	for _, code := range codes {
		member := Member{Code: code, Label: code}
		if code != total {
			member.Parent = total
		}
		d.Members = append(d.Members, member)
	}
	return d
}

// Codes returns the codes of the members.
func (d Dimension) Codes() (codes []string) {
	for _, member := range d.Members {
		codes = append(codes, member.Code)
	}
	return codes
}

// The kinds of aggregation that can combine areas.
const (
	Extensive = "extensive" // by a sum
	Intensive = "intensive" // by a weighted mean
)

// An Aggregation says how a measure's areas can be combined.
type Aggregation struct {
	Kind      string  `json:"kind"`
	Operation string  `json:"operation,omitempty"`
	Weight    *Weight `json:"weight,omitempty"`
	Statistic string  `json:"statistic,omitempty"`
	Note      string  `json:"note,omitempty"`
	Available bool    `json:"available"`
}

// A Weight is what a mean is weighted by.
type Weight struct {
	Description  string `json:"description"`
	DatasetField string `json:"datasetField"`
	MeasureID    string `json:"measureId,omitempty"`
}

// Uncertainty describes a measure's intervals.
type Uncertainty struct {
	Kind  string  `json:"kind"`
	Level float64 `json:"level"`
	Note  string  `json:"note"`
}

// newAggregation describes a kind of aggregation. A mean needs a measure to weight it.
func newAggregation(kind, measure, weight string) Aggregation {
	switch kind {
	case Extensive:
		return Aggregation{Kind: kind, Operation: "sum", Available: true}
	case Intensive:
		return Aggregation{
			Kind: kind, Operation: "weighted-mean",
			Weight:    &Weight{Description: Note, DatasetField: cmp.Or(weight, "weight"), MeasureID: weight},
			Available: weight != "",
		}
	case "categorical":
		return Aggregation{Kind: kind, Note: "Categories cannot be added."}
	}
	a := Aggregation{Kind: "non-aggregatable", Statistic: "median", Note: "These figures cannot be added."}
	for _, statistic := range []string{"rank", "decile", "life-expectancy"} {
		if strings.HasSuffix(measure, statistic) {
			a.Statistic = statistic
		}
	}
	return a
}

// NewMeasure copies spec, but for its partitions, and fills in its defaults.
func NewMeasure(spec Measure) *Measure {
	m := spec
	m.Label = cmp.Or(m.Label, m.ID)
	m.Description = cmp.Or(m.Description, Note)
	m.Unit = cmp.Or(m.Unit, "count")
	m.ValueKind = cmp.Or(m.ValueKind, "count")
	m.Aliases = slices.Clone(m.Aliases)
	m.Dimensions = append([]Dimension{}, m.Dimensions...)
	m.Partitions = nil
	if m.Aggregation.Kind == "" {
		kind := m.ValueKind
		if kind == "count" || kind == "quantity" {
			kind = Extensive
		}
		m.Aggregation = newAggregation(kind, m.ID, "")
	}
	return &m
}

// A Series is the partitions of a measure that have the same key.
type Series []*Partition

// Series returns the measure's series.
func (m *Measure) Series() (all []Series) {
	for _, p := range m.Partitions {
		i := slices.IndexFunc(all, func(s Series) bool { return s[0].key == p.key })
		if i < 0 {
			i, all = len(all), append(all, nil)
		}
		all[i] = append(all[i], p)
	}
	return all
}

// A SeriesKey identifies a series.
type SeriesKey struct {
	Measure string            `json:"measure"`
	Members map[string]string `json:"dimensions,omitempty"`
	Dataset string            `json:"datasetId,omitempty"` // only where the members do not tell series apart
}

// String writes the key as the service's files do.
func (k SeriesKey) String() string {
	members := [][2]string{}
	for _, dimension := range SortedKeys(k.Members) {
		members = append(members, [2]string{dimension, k.Members[dimension]})
	}
	var dataset *string
	if k.Dataset != "" {
		dataset = &k.Dataset
	}
	return string(content.CompactJSON([]any{k.Measure, members, dataset}))
}

func parseSeriesKey(text string) (k SeriesKey, ok bool) {
	var members [][2]string
	if json.Unmarshal([]byte(text), &[]any{&k.Measure, &members, &k.Dataset}) != nil || k.Measure == "" {
		return k, false
	}
	k.Members = map[string]string{}
	for _, member := range members {
		k.Members[member[0]] = member[1]
	}
	return k, true
}

// kebab turns localAuthority into local-authority.
func kebab(camel string) string {
	var b strings.Builder
	for i, r := range camel {
		if i > 0 && 'A' <= r && r <= 'Z' {
			b.WriteByte('-')
		}
		b.WriteRune(r)
	}
	return strings.ToLower(b.String())
}

// Sentence turns an id such as second-homes into the label "Second homes".
func Sentence(id string) string {
	first, size := utf8.DecodeRuneInString(id)
	return strings.ToUpper(string(first)) + strings.ReplaceAll(id[size:], "-", " ")
}
