package atlas

import "github.com/atlasgo/atlas-go/internal/fleet"

// SharedBudget is a budget that several processes spend together. Package
// redisstore makes one. Its methods are for this module alone.
type SharedBudget interface{ fleet.Store }
