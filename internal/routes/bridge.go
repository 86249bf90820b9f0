package routes

import "github.com/atlasgo/atlas-go/internal/callopt"

func init() { callopt.ForRoute = CallOptions }
