package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// Postcode is a postcode with the areas that it lies in.
type Postcode struct {
	Postcode   string      `json:"postcode"`
	Status     string      `json:"status"`               // "live" or "terminated"
	Terminated string      `json:"terminated,omitempty"` // YYYY-MM
	Country    string      `json:"country"`              // a code such as E92000001
	Point      *Point      `json:"point"`                // nil if its position is not known
	Placements []Placement `json:"results"`
}

// Postcode looks up one postcode, in any letter case and spacing. For more than
// five, [Client.Postcodes] is cheaper.
func (c *Client) Postcode(ctx context.Context, postcode string, scope Scope) (Postcode, *Response, error) {
	r := route("/postcodes/{postcode}", compactPostcode(postcode)).with("view", "compact").within(scope)
	return fetch[Postcode](ctx, c, r)
}

// PostcodeResult is the outcome for one input of [Client.Postcodes].
type PostcodeResult struct {
	Input    string
	Status   string   // "placed", "not-placed", "invalid", "not-found" or "not-served"
	Postcode Postcode // repeats of a postcode share its slices
	Err      error    // nil if it was placed; it may match ErrInvalidInput or ErrNotFound
}

// Postcodes looks up any number of postcodes, 100 to a request, and yields a
// result for each in order. Repeats are sent once, and blanks not at all. The
// iterator's own error is for a request that failed, and ends it.
func (c *Client) Postcodes(ctx context.Context, postcodes []string, scope Scope) iter.Seq2[PostcodeResult, error] {
	return sequence(func(yield func(PostcodeResult) bool) error {
		keys := make([]string, len(postcodes))
		for i, input := range postcodes {
			if key := compactPostcode(input); mayBePostcode(key) {
				keys[i] = key
			}
		}
		// The server drops a blank and renumbers the rest, so none is sent.
		known := map[string]PostcodeResult{"": {Status: "invalid", Err: invalidf("not a postcode")}}
		resolve := func(batch []string) ([]PostcodeResult, error) { return c.resolvePostcodes(ctx, batch, scope) }
		return inBatches(keys, known, resolve, func(i int, result PostcodeResult) bool {
			result.Input = postcodes[i]
			return yield(result)
		})
	})
}

func (c *Client) resolvePostcodes(ctx context.Context, batch []string, scope Scope) ([]PostcodeResult, error) {
	r := route("/postcodes:batch").with("view", "compact").within(scope).post(map[string][]string{"postcodes": batch})
	data, _, err := fetch[struct {
		Postcodes []struct {
			numbered
			Status, Detail string
			Postcode       Postcode
			Point          *Point
			Results        []Placement
		}
	}](ctx, c, r)
	if err := cmp.Or(err, sortEntries(data.Postcodes, len(batch))); err != nil {
		return nil, err
	}
	results := make([]PostcodeResult, len(batch))
	for i, entry := range data.Postcodes {
		entry.Postcode.Point, entry.Postcode.Placements = entry.Point, entry.Results
		results[i] = PostcodeResult{Status: entry.Status, Postcode: entry.Postcode}
		switch why := plain.Text(cmp.Or(entry.Detail, entry.Status)); entry.Status {
		case "placed":
		case "invalid":
			results[i].Err = invalidf("%s", why)
		case "not-found":
			results[i].Err = fmt.Errorf("%w: %s", ErrNotFound, why)
		default:
			results[i].Err = errors.New(why)
		}
	}
	return results, nil
}

func compactPostcode(text string) string {
	return strings.ToUpper(strings.Join(strings.Fields(text), ""))
}

// mayBePostcode rules out only what could never be one. The server judges the rest.
func mayBePostcode(compact string) bool {
	return len(compact) <= 8 && !strings.ContainsFunc(compact, func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}
