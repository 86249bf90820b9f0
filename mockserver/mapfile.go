package mockserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A MapFile is a download of a map resource. The mock does not look inside it.
type MapFile struct {
	Geography string
	Release   string // the latest by default
	Tier      string // "full", "high", "medium" or "low" for GeoParquet; "" for the PMTiles archive
	Data      []byte
}

// AddMapFile serves a PMTiles or GeoParquet file, with ranges, and lists its size
// and hash in the map resource's descriptor. It replaces the synthetic archive, or
// all of the release's synthetic GeoParquet files. It publishes a new release.
func (s *Server) AddMapFile(f MapFile) error {
	_, err := s.publish(func(next *world.World) error {
		r := next.Release(f.Geography, f.Release)
		if r == nil {
			return fmt.Errorf("there is no release %q of the geography %q", cmp.Or(f.Release, "latest"), f.Geography)
		}
		mediaType := content.PMTiles
		if f.Tier != "" {
			mediaType = content.Parquet
			if !slices.Contains(api.DetailTiers, f.Tier) {
				return fmt.Errorf("unknown tier %q: want one of %s", f.Tier, strings.Join(api.DetailTiers, ", "))
			}
		}
		next.MapFiles[world.MapFileKey{Release: r.Ref(), Tier: f.Tier}] = content.New(mediaType, slices.Clone(f.Data))
		return nil
	})
	return err
}
