package download

import (
	"github.com/atlasgo/atlas-go/internal/ctxio"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// These have moved, and go once package table has followed them.
type (
	Row    = datafile.Row
	Series = datafile.Series
	Record = datafile.Record
	Page   = datafile.Page
	Export = datafile.Export
	Prefix = datafile.Prefix
)

// As above.
var (
	CSVRows     = datafile.CSVRows
	IsKey       = datafile.IsKey
	NewExport   = datafile.NewExport
	ErrNoColumn = datafile.ErrNoColumn
	Cancellable = ctxio.Reader
)
