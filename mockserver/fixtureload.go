package mockserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// LoadFixtures adds fixtures to those loaded so far, and publishes a new release.
// If an entry is wrong, the error names it and nothing changes.
func (s *Server) LoadFixtures(f Fixtures) error {
	change, responses, err := f.compile()
	if err != nil {
		return fmt.Errorf("mockserver: %w", err)
	}
	_, err = s.publish(change, responses...)
	return err
}

// compile returns the change that the fixtures make to a world, and their canned answers, last first.
func (f Fixtures) compile() (edit, []response, error) {
	f, err := f.clone()
	if err != nil {
		return nil, nil, err
	}
	var responses []response
	for i, r := range f.Responses {
		compiled, err := r.compile()
		if err != nil {
			return nil, nil, entryError("responses", i, r.Route, err)
		}
		responses = append(responses, compiled)
	}
	slices.Reverse(responses)
	return f.apply, responses, nil
}

// clone returns a copy that the caller cannot change. Going through JSON also
// refuses numbers that are not finite, and raw JSON that is malformed.
func (f Fixtures) clone() (Fixtures, error) {
	err := cmp.Or(
		cloneEntries("areas", &f.Areas),
		cloneEntries("postcodes", &f.Postcodes),
		cloneEntries("observations", &f.Observations),
		cloneEntries("crosswalks", &f.Crosswalks),
		cloneEntries("responses", &f.Responses),
	)
	return f, err
}

func cloneEntries[T any](list string, entries *[]T) error {
	raw := make([]json.RawMessage, len(*entries))
	for i, entry := range *entries {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(entry); err != nil {
			return fmt.Errorf("%s[%d]: %w", list, i, err)
		}
		raw[i] = text.Bytes()
	}
	return decodeEntries(list, raw, entries)
}

func entryError(list string, i int, name string, err error) error {
	return fmt.Errorf("%s[%d] (%q): %w", list, i, name, err)
}

func (f Fixtures) apply(next *world.World) error {
	// Other fixtures make another release, even in another process, so that no cache confuses them.
	next.ReleaseID = content.HashOf(append(content.EncodeJSON(f), next.ReleaseID...)).String()
	if len(f.Areas)+len(f.Crosswalks)+len(f.Postcodes) > 0 {
		if err := next.EditMap(f.editMap); err != nil {
			return err
		}
	}
	return next.EditFigures(f.editFigures)
}

func (f Fixtures) editFigures(e *world.FigureEditor) error {
	for i, o := range f.Observations {
		if err := o.apply(e); err != nil {
			return entryError("observations", i, o.Measure, err)
		}
	}
	return nil
}

func (f Fixtures) editMap(e *world.Editor) error {
	if err := setAreas(e, f.Areas); err != nil {
		return err
	}
	for i, x := range f.Crosswalks {
		if err := x.apply(e); err != nil {
			return entryError("crosswalks", i, x.From+" to "+x.To, err)
		}
	}
	seen := map[string]bool{}
	for i, p := range f.Postcodes {
		err := p.apply(e)
		if seen[p.compact()] {
			err = errGivenTwice
		}
		if err != nil {
			return entryError("postcodes", i, p.Postcode, err)
		}
		seen[p.compact()] = true
	}
	return nil
}

var errGivenTwice = errors.New("it is given twice")

// setAreas sets each area after those of its parents that are in the list.
func setAreas(e *world.Editor, areas []AreaFixture) error {
	waiting := map[world.AreaRef]int{}
	for i, a := range areas {
		if _, twice := waiting[a.ref()]; twice {
			return entryError("areas", i, a.Code, errGivenTwice)
		}
		waiting[a.ref()] = i
	}
	var set func(world.AreaRef) error
	set = func(ref world.AreaRef) error {
		i, ok := waiting[ref]
		if !ok {
			return nil
		}
		delete(waiting, ref)
		a := areas[i]
		for _, geography := range world.SortedKeys(a.Parents) {
			if err := set(world.AreaRef{Geography: geography, Code: a.Parents[geography]}); err != nil {
				return err
			}
		}
		if err := a.apply(e); err != nil {
			return entryError("areas", i, a.Code, err)
		}
		return nil
	}
	for _, a := range areas {
		if err := set(a.ref()); err != nil {
			return err
		}
	}
	return nil
}
