package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

const turns = 7

// A reader adds up every figure of an export, so that readers can be checked
// against each other.
type reader func(ctx context.Context, e atlas.Export, content []byte) (sum float64, err error)

// compareReaders times both readers in turns, and takes the best time of each.
func compareReaders(ctx context.Context, baseURL string) error {
	c, err := atlas.NewClient(atlas.WithBaseURL(baseURL))
	if err != nil {
		return err
	}
	exports, _, err := c.Exports(ctx)
	if err != nil {
		return err
	}
	fmt.Println("| File | MB | `json.Unmarshal`, ms | Row reader, ms | Ratio |")
	fmt.Println("|---|--:|--:|--:|--:|")
	for _, artifact := range []string{"census-2021-ts021-lsoa-2021-table", "house-price-median-observations"} {
		i := slices.IndexFunc(exports, func(e atlas.Export) bool { return e.Artifact == artifact })
		if i < 0 {
			return fmt.Errorf("no export has the file %s", artifact)
		}
		var content bytes.Buffer
		if _, err := c.Download(ctx, exports[i].Files[0], &content, atlas.DownloadOptions{}); err != nil {
			return err
		}
		best, sums := [2]time.Duration{time.Hour, time.Hour}, [2]float64{}
		for range turns {
			for j, read := range []reader{unmarshal, readRows} {
				start := time.Now()
				sums[j], err = read(ctx, exports[i], content.Bytes())
				if err != nil {
					return err
				}
				best[j] = min(best[j], time.Since(start))
			}
		}
		if sums[0] != sums[1] || sums[0] == 0 {
			return fmt.Errorf("%s: the readers' sums are %v", artifact, sums)
		}
		fmt.Printf("| `%s` | %.1f | %d | %d | %.2f |\n", artifact, float64(content.Len())/1e6,
			best[0].Milliseconds(), best[1].Milliseconds(), best[1].Seconds()/best[0].Seconds())
	}
	return nil
}

func unmarshal(_ context.Context, _ atlas.Export, content []byte) (sum float64, err error) {
	var file struct {
		Periods []struct{ Records []atlas.Observation }
		Records [][]any
	}
	err = json.Unmarshal(content, &file)
	for _, period := range file.Periods {
		for _, r := range period.Records {
			sum += r.Value
		}
	}
	for _, row := range file.Records {
		for _, cell := range row {
			value, _ := cell.(float64)
			sum += value
		}
	}
	return sum, err
}

func readRows(ctx context.Context, e atlas.Export, content []byte) (sum float64, err error) {
	export := datafile.NewExport(bytes.NewReader(content))
	for _, period := range e.Periods {
		if err := export.Seek(ctx, period); err != nil {
			return 0, err
		}
		for more, err := export.Next(); more || err != nil; more, err = export.Next() {
			for column := 0; column < len(export.Columns()) && err == nil; column++ {
				var r datafile.Record
				r, _, err = export.Record(column)
				sum += r.Value
			}
			if err != nil {
				return 0, err
			}
		}
	}
	return sum, nil
}
