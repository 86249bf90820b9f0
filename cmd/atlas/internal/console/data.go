package console

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// Table writes rows as data, in columns.
func (c *Console) Table(rows [][]string) error {
	out := bufio.NewWriter(c.Out)
	columns := tabwriter.NewWriter(out, 0, 0, len(gap), ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = plain.Text(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // out keeps the error
	return out.Flush()
}

// JSON writes a value as data.
func (c *Console) JSON(value any) error {
	e := json.NewEncoder(c.Out)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	return e.Encode(value)
}
