package datafile

// Page is a page of a data route: its rows, and what leads to their export.
type Page struct {
	Measure struct {
		ID     string
		Unit   string
		Series Series
	}
	Period     string
	Dimensions map[string]struct{ Member string }
	Provenance struct {
		Source struct {
			Observations struct{ Artifact, ContentHash string }
		}
	}
	Records []Record
}

// Series returns the page's series, which an older server gives only in parts.
func (p Page) Series() Series {
	if p.Measure.Series.Measure != "" {
		return p.Measure.Series
	}
	s := Series{Measure: p.Measure.ID, Dimensions: make(map[string]string)}
	for dimension, chosen := range p.Dimensions {
		s.Dimensions[dimension] = chosen.Member
	}
	return s
}

// IsFrom reports whether the page was read from a file in the index of exports.
// One that does not say is taken to be from the export with its measure's id.
func (p Page) IsFrom(artifact, contentHash, measureID string) bool {
	from := p.Provenance.Source.Observations
	if from.ContentHash == "" {
		return p.Series().Column([]string{measureID}) == 0
	}
	return from.Artifact == artifact && from.ContentHash == contentHash
}
