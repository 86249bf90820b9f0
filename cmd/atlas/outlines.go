package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/table"
)

// An outlineFile is the outlines of one boundary release.
type outlineFile struct {
	atlas.File
	geography, credit string
}

// outlineReleases returns the boundary releases to try, in which "" is the newest.
func outlineReleases(fitting []string, job tableJob) []string {
	if job.release != "" || len(fitting) == 0 {
		return []string{job.release}
	}
	return fitting
}

// findOutlines returns the outlines of the first of some releases that has them.
func findOutlines(ctx context.Context, c *atlas.Client, geography string, releases []string, job tableJob) (outlineFile, error) {
	releases = outlineReleases(releases, job)
	var err error
	for _, release := range releases {
		var m atlas.MapResource
		m, _, err = c.MapResource(ctx, atlas.MapID{Geography: geography, BoundaryRelease: release})
		if err == nil {
			f, err := m.OutlineFile(atlas.GeoJSON, job.detail)
			return outlineFile{f, geography, "Outlines: " + m.Attribution}, err
		}
		if !errors.Is(err, atlas.ErrNotFound) {
			break
		}
	}
	return outlineFile{}, explainAreas(ctx, c, err, releases[0], geography)
}

func (f outlineFile) step(ctx context.Context, c *atlas.Client) table.Step {
	return table.Step{Purpose: "outlines", Path: f.Href, Tokens: c.OpenCost(ctx, f.File)}
}

// features are the properties to give outlines.
type features struct {
	columns []output.Column // after the area's own
	byCode  map[string]*feature
	only    bool // an outline that has none is left out
	credits []string
}

type feature struct {
	name  string
	cells []output.Cell
}

func (a *app) outlinesAlone(ctx context.Context, c *atlas.Client, job tableJob) error {
	f, err := findOutlines(ctx, c, job.Geography, nil, job)
	if err != nil {
		return err
	}
	all := features{byCode: make(map[string]*feature), only: len(job.Places) > 0}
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
	if job.dryRun {
		return a.showSteps(c, []table.Step{f.step(ctx, c)})
	}
	return a.writeFeatures(ctx, c, f, all)
}

// joinOutlines writes a feature for each area, with a property for each series and period.
func (a *app) joinOutlines(ctx context.Context, c *atlas.Client, plan *table.Plan, job tableJob) error {
	f, err := findOutlines(ctx, c, plan.Geography, plan.BoundaryReleases, job)
	if err != nil {
		return err
	}
	if f.Release != plan.Release {
		return atlas.ErrReleaseChanged
	}
	if job.dryRun {
		return a.showSteps(c, append(plan.Steps, f.step(ctx, c)))
	}

	all := features{byCode: make(map[string]*feature), only: len(job.Places) > 0, credits: describeCredits(plan.Attribution)}
	var first []int // each series' first column
	for _, s := range plan.Series {
		first = append(first, len(all.columns))
		for _, period := range s.Periods {
			all.columns = append(all.columns, seriesColumn(s, period, true))
		}
	}
	for r, err := range plan.Rows(ctx) {
		if err != nil {
			return err
		}
		area := all.byCode[r.AreaCode]
		if area == nil {
			area = &feature{r.AreaName, make([]output.Cell, len(all.columns))}
			all.byCode[r.AreaCode] = area
		}
		area.cells[first[r.Series.Index]+slices.Index(r.Series.Periods, r.Period)] = figure(r)
	}
	return a.writeFeatures(ctx, c, f, all)
}

func (a *app) writeFeatures(ctx context.Context, c *atlas.Client, f outlineFile, all features) error {
	file, err := c.OpenFile(ctx, f.File)
	if err != nil {
		return err
	}
	defer file.Close()
	credits := slices.Concat(all.credits, []string{f.credit})
	w := output.NewGeoJSON(a.Out, append(areaColumns(), all.columns...), strings.Join(credits, "\n"))
	written, empty := 0, &feature{cells: make([]output.Cell, len(all.columns))}
	write := func(outline output.Outline, area *feature) error {
		written++
		return w.Write(append(areaCells(f.geography, outline.Code, cmp.Or(outline.Name, area.name)), area.cells...), outline.Geometry)
	}
	for outline, err := range output.ReadOutlines(file) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		area := all.byCode[outline.Code]
		if area == nil && all.only {
			continue
		}
		delete(all.byCode, outline.Code)
		if err := write(outline, cmp.Or(area, empty)); err != nil {
			return err
		}
	}
	unmapped := slices.Sorted(maps.Keys(all.byCode))
	for _, code := range unmapped {
		_ = write(output.Outline{Code: code}, all.byCode[code]) // Close reports it
	}
	if err := w.Close(); err != nil {
		return err
	}
	if len(unmapped) > 0 {
		a.Error(fmt.Errorf("these outlines lack %s, such as %s, whose features have no geometry", console.Count(len(unmapped), "area"), unmapped[0]),
			"--release chooses other outlines.")
	}
	a.sayWritten(console.Count(written, "feature"), credits)
	return nil
}
