package terminal

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Wrap breaks prose between words, so that an id stays whole. Further lines get the second indent.
func Wrap(prose string, width int, first, further string) []string {
	var lines []string
	line, gap := first, ""
	for word := range strings.FieldsSeq(prose) {
		if gap != "" && text.StringWidthWithoutEscSequences(line+gap+word) > width {
			lines, line, gap = append(lines, line), further, ""
		}
		line, gap = line+gap+word, " "
	}
	return append(lines, line)
}

// Tally lists the counts that are not zero, as in "2 live, 1 orphan".
func Tally[T ~string](order []T, counts map[T]int) string {
	var parts []string
	for _, word := range order {
		if counts[word] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[word], word))
		}
	}
	return strings.Join(parts, ", ")
}

// Align returns one line for each row of cells, in borderless columns.
func Align(cells [][]string) []string {
	writer := table.NewWriter()
	style := writer.Style()
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	for _, line := range cells {
		row := make(table.Row, len(line))
		for i, cell := range line {
			row[i] = cell
		}
		writer.AppendRow(row)
	}
	lines := strings.Split(writer.Render(), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}
