package printer

import (
	"encoding/csv"
	"io"
	"strings"
)

// CSV writes rows for a spreadsheet. An apostrophe keeps a cell that looks like a formula from being run as one.
func CSV(out io.Writer, rows [][]string) error {
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			if cell = Safe(cell); strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
				cell = "'" + cell
			}
			texts[i] = append(texts[i], cell)
		}
	}
	return csv.NewWriter(out).WriteAll(texts)
}
