package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/internal/credit"
	"github.com/atlasgo/atlas-go/internal/onerelease"
	"github.com/atlasgo/atlas-go/internal/outline"
	"github.com/atlasgo/atlas-go/table"
)

// outlineQuery picks the outlines of a plan's areas, unless --release names others.
func (job tableJob) outlineQuery(plan *table.Plan) outline.Query {
	q := outline.Query{
		Geography: plan.Geography, BoundaryReleases: plan.BoundaryReleases, Detail: job.detail, Release: plan.Release,
	}
	if job.release != "" {
		q.BoundaryReleases = []string{job.release}
	}
	return q
}

func findOutlines(ctx context.Context, c *atlas.Client, plan *table.Plan, job tableJob) (outline.Files, error) {
	files, err := outline.Find(ctx, c, job.outlineQuery(plan))
	return files, explainAreas(ctx, c, err, job.release, plan.Geography)
}

// showOutlineSteps is the answer to --dry-run for a job with outlines.
func (a *app) showOutlineSteps(ctx context.Context, c *atlas.Client, plan *table.Plan, job tableJob) error {
	files, err := findOutlines(ctx, c, plan, job)
	if err != nil {
		return err
	}
	return a.showSteps(c, slices.Concat(plan.Steps, mapped(files.Files, func(f atlas.File) table.Step {
		return table.Step{Purpose: "outlines", Path: f.Href, Tokens: c.OpenCost(ctx, f)}
	})))
}

// drawMap writes a table as SVG.
func (a *app) drawMap(ctx context.Context, c *atlas.Client, plan *table.Plan, job tableJob) error {
	report, err := plan.WriteSVG(ctx, a.Out, table.MapOptions{Detail: job.detail, BoundaryRelease: job.release})
	if err != nil {
		return explainAreas(ctx, c, err, job.release, plan.Geography)
	}
	a.warnOfMissingOutlines(report.Undrawn, "whose figures are not drawn")
	a.sayWritten("a map of "+console.Count(report.Areas, "area"), report.Credits)
	return nil
}

func (a *app) warnOfMissingOutlines(codes []string, result string) {
	if len(codes) > 0 {
		a.Error(fmt.Errorf("these outlines lack %s, such as %s, %s",
			console.Count(len(codes), "area"), codes[0], result),
			"--release chooses other outlines.")
	}
}

// features are the properties to give outlines.
type features struct {
	geography string
	columns   []output.Column // after the area's own
	byCode    map[string]*feature
	only      bool // an outline that has none is left out
	credits   []string
}

type feature struct {
	name  string
	cells []output.Cell
}

func (a *app) outlinesAlone(ctx context.Context, c *atlas.Client, job tableJob) error {
	ctx = onerelease.Pin(ctx)
	empty := &table.Plan{Geography: job.Geography}
	if job.dryRun {
		return a.showOutlineSteps(ctx, c, empty, job)
	}
	files, err := findOutlines(ctx, c, empty, job)
	if err != nil {
		return err
	}
	all := features{geography: job.Geography, byCode: make(map[string]*feature), only: len(job.Places) > 0}
	if all.only {
		year, _ := strconv.Atoi(fmt.Sprintf("%.4s", job.release)) // or 0, for the newest
		codes, err := table.FindPlaces(ctx, c, job.Geography, year, job.Places)
		if err != nil {
			return err
		}
		for _, code := range codes {
			all.byCode[code] = new(feature)
		}
	}
	return a.writeFeatures(ctx, files, all)
}

// joinOutlines writes a feature for each area, with a property for each series and period.
func (a *app) joinOutlines(ctx context.Context, c *atlas.Client, plan *table.Plan, job tableJob) error {
	files, err := findOutlines(ctx, c, plan, job)
	if err != nil {
		return err
	}
	all := features{
		geography: plan.Geography,
		byCode:    make(map[string]*feature),
		only:      len(job.Places) > 0,
		credits:   credit.Lines(plan.Attribution),
	}
	figures := figureColumns{withStatus: job.KeepPartial}
	var first []int // each series' first figure
	for _, s := range plan.Series {
		first = append(first, figures.count)
		for _, period := range s.Periods {
			figures.add(s, s.Name()+":"+period)
		}
	}
	all.columns = figures.columns
	for r, err := range plan.Rows(ctx) {
		if err != nil {
			return err
		}
		area := all.byCode[r.AreaCode]
		if area == nil {
			area = &feature{name: r.AreaName, cells: make([]output.Cell, len(all.columns))}
			all.byCode[r.AreaCode] = area
		}
		figures.set(area.cells, first[r.Series.Index]+slices.Index(r.Series.Periods, r.Period), r)
	}
	return a.writeFeatures(ctx, files, all)
}

func (a *app) writeFeatures(ctx context.Context, files outline.Files, all features) error {
	credits := slices.Concat(all.credits, files.Credits)
	written := 0
	var missing []string
	err := a.writeWhole(len(files.Files) > 1, func(out io.Writer) (err error) {
		w := output.NewGeoJSON(out, append(areaColumns(), all.columns...), strings.Join(credits, "\n"))
		empty := &feature{cells: make([]output.Cell, len(all.columns))}
		write := func(o outline.Outline) error {
			if all.only && all.byCode[o.Code] == nil {
				return nil
			}
			written++
			area := cmp.Or(all.byCode[o.Code], empty)
			cells := areaCells(all.geography, o.Code, cmp.Or(o.Name, area.name))
			return w.Write(append(cells, area.cells...), o.Geometry)
		}
		if missing, err = files.Each(ctx, slices.Collect(maps.Keys(all.byCode)), write); err != nil {
			return err
		}
		for _, code := range missing {
			_ = write(outline.Outline{Code: code}) // Close reports it
		}
		return w.Close()
	})
	if err != nil {
		return err
	}
	a.warnOfMissingOutlines(missing, "whose features have no geometry")
	a.sayWritten(console.Count(written, "feature"), credits)
	return nil
}
