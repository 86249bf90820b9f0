package table

import (
	"context"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// A parentColumn is a user's column of larger areas, with the crosswalks that
// lead to them. The zero value knows no area.
type parentColumn struct {
	links map[string][]link   // by the code of a smaller area
	names map[string]string   // of the larger areas, by code
	codes map[string][]string // that each cell of the column names
}

// newRouter reads the index of lookups.
func newRouter(ctx context.Context, c *atlas.Client) (*router, error) {
	all, resp, err := c.Lookups(ctx)
	if err != nil {
		return nil, err
	}
	return &router{client: c, lookups: all, release: resp.Release}, nil
}

// readParents finds the geography that has the most of some distinct parents,
// among those that some areas lie in. It stops at one that has over half.
func (r *router) readParents(ctx context.Context, geography string, own areas, cells []string) (parentColumn, error) {
	var best parentColumn
	routes, err := r.routesFrom(ctx, geography)
	if err != nil {
		return best, err
	}
	for _, to := range appendNew([]string{authorities}, ends(routes)...) { // the likeliest first
		if to == geography || 2*len(best.codes) > len(cells) {
			continue
		}
		column, err := r.readParentsIn(ctx, geography, own, to, cells)
		if err != nil {
			return best, err
		}
		if best.links == nil || len(column.codes) > len(best.codes) {
			best = column
		}
	}
	return best, nil
}

// readParentsIn reads the parents as areas of one geography. If no crosswalk leads there, it knows no area.
func (r *router) readParentsIn(
	ctx context.Context, geography string, own areas, to string, cells []string,
) (parentColumn, error) {
	c, err := r.parents(ctx, geography, own, to)
	if c == nil {
		return parentColumn{}, err
	}
	return newParentColumn(c.links, c.last().targets, to, cells), nil
}

// askParents is for a server with no lookups of crosswalks. It costs a token for each area.
func askParents(ctx context.Context, c *atlas.Client, rows []*AreaMatch) (parentColumn, error) {
	links := make(map[string][]link)
	var targets areas
	for _, row := range rows {
		for _, area := range areasOf(row.AreaResult) {
			parents, _, err := c.AreaParents(ctx, area.ID())
			if err != nil {
				return parentColumn{}, err
			}
			for _, parent := range parents {
				links[area.Code] = appendNew(links[area.Code], link{target: parent.Code})
				targets.add(parent.Code, parent.Labels)
			}
		}
	}
	return newParentColumn(links, targets, "", distinctParents(rows)), nil
}

func newParentColumn(links map[string][]link, targets areas, geography string, cells []string) parentColumn {
	column := parentColumn{links: links, names: targets.names, codes: make(map[string][]string)}
	byName := targets.byName()
	for _, cell := range cells {
		for _, name := range slices.Concat(readings(cell, geography)...) {
			if codes := byName[fold(name)]; codes != nil {
				column.codes[cell] = codes
				break
			}
		}
	}
	return column
}

// holds reports whether an area is known to lie in a parent, wholly or partly.
func (p parentColumn) holds(parent, code string) bool {
	return slices.ContainsFunc(p.links[code], func(l link) bool { return slices.Contains(p.codes[parent], l.target) })
}

// around returns the names of the larger areas that an area is known to lie in.
func (p parentColumn) around(code string) (names []string) {
	for _, l := range p.links[code] {
		if l.target != "" {
			names = appendNew(names, p.names[l.target])
		}
	}
	return names
}

// distinctParents lists the parents of some rows, without blanks or repeats.
func distinctParents(rows []*AreaMatch) (cells []string) {
	for _, row := range rows {
		if row.Input.Parent != "" {
			cells = append(cells, row.Input.Parent)
		}
	}
	slices.Sort(cells)
	return slices.Compact(cells)
}
