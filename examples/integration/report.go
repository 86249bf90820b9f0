// Package integration shows how to test a program that uses the Atlas. Its test
// does ten minutes of rate-limited work in under a second.
package integration

import (
	"context"

	atlas "github.com/atlasgo/atlas-go"
)

// WardNames is the program under test. It asks for each ward in turn.
func WardNames(ctx context.Context, client *atlas.Client, codes []string) ([]string, error) {
	names := make([]string, len(codes))
	for i, code := range codes {
		ward, _, err := client.Area(ctx, atlas.AreaID{Geography: "ward", Code: code})
		if err != nil {
			return nil, err
		}
		names[i] = ward.Name
	}
	return names, nil
}
