package world

// A Licence is the terms on which data may be used.
type Licence struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

// A Dataset is the credit for some exports.
type Dataset struct {
	ID        string  `json:"id"`
	Publisher string  `json:"publisher"`
	SourceURL string  `json:"sourceUrl"`
	Licence   Licence `json:"licence"`
	Theme     string  `json:"-"`
	Topic     string  `json:"-"`
}

// SyntheticCredit is the credit for everything that the mock makes up.
var SyntheticCredit = Dataset{
	Publisher: "atlas-go mock (synthetic data)",
	SourceURL: "http://mock.invalid/",
	Licence:   Licence{Name: "CC0 1.0", URL: "https://creativecommons.org/publicdomain/zero/1.0/"},
}

const notRecorded = "Not recorded"

// Dataset returns the credit for a dataset, which is the mock's own unless another is known.
func (w *World) Dataset(id string) Dataset {
	d, ok := w.datasets[id]
	if !ok {
		d = SyntheticCredit
		d.ID = id
	}
	return d
}

// Note fills the fields in which the service explains itself.
const Note = "Served by a mock. Its built-in data is synthetic and describes no real place."
