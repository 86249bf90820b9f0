package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/credit"
	"github.com/atlasgo/atlas-go/internal/outline"
	"github.com/atlasgo/atlas-go/internal/svgmap"
)

// MapOptions adjust a map. The zero value is the usual one.
type MapOptions struct {
	Detail          atlas.Detail // of the outlines; medium by default
	BoundaryRelease string       // of the outlines; by default those of the rows' codes
}

// A MapReport says what a map shows.
type MapReport struct {
	Areas   int      // how many were drawn
	Undrawn []string // the codes that have a figure but no outline
	Credits []string // as they are on the picture
}

// WriteSVG draws the table as a shaded map, with a legend, the attribution, and
// each area's name and figure on hover. The table must have one series, and one
// period for each area. The outlines cost 2 tokens for each boundary release.
// Nothing is written until everything has been read.
func (p *Plan) WriteSVG(ctx context.Context, w io.Writer, opts MapOptions) (MapReport, error) {
	if err := p.checkMappable(); err != nil {
		return MapReport{}, err
	}
	q := outline.Query{
		Geography: p.Geography, BoundaryReleases: p.BoundaryReleases, Detail: opts.Detail, Release: p.Release,
	}
	if opts.BoundaryRelease != "" {
		q.BoundaryReleases = []string{opts.BoundaryRelease}
	}
	outlines, err := outline.Find(ctx, p.client, q)
	if err != nil {
		return MapReport{}, err
	}
	figures, omitted, err := p.readFigures(ctx)
	if err != nil {
		return MapReport{}, err
	}

	picture := p.emptyMap()
	undrawn := maps.Clone(figures)
	_, err = outlines.Each(ctx, slices.Collect(maps.Keys(figures)), func(o outline.Outline) error {
		if !p.keeps(o.Code) {
			return nil
		}
		shape, err := svgmap.ParseShape(o.Geometry)
		if len(shape) > 0 { // an area can be too small for the detail
			area := svgmap.Area{Name: cmp.Or(o.Name, o.Code), Shape: shape, Figure: figures[o.Code]}
			picture.Areas = append(picture.Areas, area)
			delete(undrawn, o.Code)
		}
		return err
	})
	if err != nil {
		return MapReport{}, err
	}
	if omitted > 0 {
		picture.Notes = append(picture.Notes,
			fmt.Sprintf("Sums left out, as some of their areas have no figure: %d.", omitted))
	}
	if len(undrawn) > 0 {
		picture.Notes = append(picture.Notes,
			fmt.Sprintf("Figures left out, as their areas have no outline: %d.", len(undrawn)))
	}
	credits := slices.Concat(credit.Lines(p.Attribution), outlines.Credits)
	picture.Notes = append(picture.Notes, credits...)
	report := MapReport{Areas: len(picture.Areas), Undrawn: slices.Sorted(maps.Keys(undrawn)), Credits: credits}
	return report, picture.Write(w)
}

func (p *Plan) checkMappable() error {
	if len(p.Series) > 1 {
		return fmt.Errorf("%w: a map shows one series, and this table has %d, such as %s and %s",
			atlas.ErrInvalidInput, len(p.Series), p.Series[0].name, p.Series[1].name)
	}
	hasSeveral := func(src *seriesSource) bool { return len(src.periods) > 1 }
	if slices.ContainsFunc(p.sources, hasSeveral) || p.repeatsAreas() {
		return fmt.Errorf("%w: a map shows one period, and this table has %d",
			atlas.ErrInvalidInput, len(p.Series[0].Periods))
	}
	return nil
}

// readFigures returns the figures by area code, and counts the sums that were left out.
func (p *Plan) readFigures(ctx context.Context) (figures map[string]*svgmap.Figure, omitted int, err error) {
	counting := *p
	counting.query.OnOmit = func(o Omission) {
		if !o.Outside {
			omitted++
		}
		p.omit(o)
	}
	figures = make(map[string]*svgmap.Figure)
	for row, err := range counting.Rows(ctx) {
		if err != nil {
			return nil, 0, err
		}
		figures[row.AreaCode] = &svgmap.Figure{Value: row.Value, Category: row.Category, Partial: row.Status == Partial}
	}
	return figures, omitted, nil
}

func (p *Plan) emptyMap() svgmap.Map {
	s := p.Series[0]
	picture := svgmap.Map{
		Title:    cmp.Or(s.Label, s.name),
		Subtitle: fmt.Sprintf("By %s, %s (%s)", inWords(p.Geography), strings.Join(s.Periods, " and "), s.name),
	}
	if !s.Categorical {
		picture.Unit = s.Unit
	}
	if p.Synthetic {
		picture.Warning = "Synthetic data from a mock server. These figures and boundaries are not real."
	}
	for _, c := range p.conversions {
		if c.estimates() {
			picture.Notes = []string{estimatesNote}
		}
	}
	return picture
}

var capital = regexp.MustCompile(`[A-Z]`)

// inWords turns a geography such as localAuthority into "local authority".
func inWords(geography string) string {
	if strings.HasSuffix(geography, "soa") || strings.HasPrefix(geography, "itl") {
		return strings.ToUpper(geography)
	}
	return strings.ToLower(capital.ReplaceAllString(geography, " $0"))
}
