package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/mooring-project/mooring/pkg/sweep"
)

const noOwner = "<none>"

var (
	verdictOrder = []sweep.Verdict{sweep.Live, sweep.Orphan, sweep.Young, sweep.Retained, sweep.Foreign}
	resultOrder  = []sweep.Result{sweep.Planned, sweep.Deleted, adopted, sweep.Failed, sweep.Blocked, sweep.Skipped}

	verdictColours = map[sweep.Verdict]text.Color{
		sweep.Live: text.FgGreen, sweep.Orphan: text.FgRed, sweep.Young: text.FgYellow, sweep.Retained: text.FgCyan,
	}
	resultColours = map[sweep.Result]text.Color{
		sweep.Planned: text.FgYellow, sweep.Deleted: text.FgGreen, adopted: text.FgGreen,
		sweep.Failed: text.FgRed, sweep.Blocked: text.FgRed,
	}
)

// tableView lays a report out for one stream. An id is never cut or wrapped, so that it can be copied.
type tableView struct {
	stream
	now      time.Time
	readOnly bool
}

func (v tableView) render(r report) string {
	// In a plan, thousands of live objects would bury the few that are about to go.
	rows := slices.DeleteFunc(slices.Clone(r.Resources), func(e entry) bool {
		return !v.readOnly && e.Verdict == sweep.Live && e.Result == sweep.Kept
	})
	var lines []string
	if len(rows) > 0 {
		if lines = v.wide(rows); !v.fits(lines) {
			lines = v.stacked(rows)
		}
		lines = append(lines, "")
	}
	summary := v.summary(r, len(rows) < len(r.Resources))
	if line := strings.Join(summary, " "); v.fits([]string{line}) {
		summary = []string{line}
	}
	return strings.Join(append(lines, summary...), "\n") + "\n"
}

func (v tableView) fits(lines []string) bool {
	return v.width == 0 || !slices.ContainsFunc(lines, func(line string) bool {
		return text.StringWidthWithoutEscSequences(line) > v.width
	})
}

// wide gives each object one line, which suits grep.
func (v tableView) wide(rows []entry) []string {
	cells := [][]string{slices.Concat([]string{"OWNER", "KIND", "ID"}, v.stateHeadings(), []string{"REASON"})}
	for _, e := range rows {
		reason := e.Reason
		if detail := v.detail(e); detail != "" {
			reason += "; " + detail
		}
		cells = append(cells, slices.Concat([]string{cmp.Or(e.Owner, noOwner), e.Kind, clean(e.ID)}, v.state(e), []string{reason}))
	}
	return align(cells)
}

// stacked is for a narrow terminal. The owner heads its objects, and what is long gets a line of its own.
func (v tableView) stacked(rows []entry) []string {
	cells := [][]string{slices.Concat([]string{"OWNER / KIND / ID"}, v.stateHeadings(), []string{"REASON"})}
	for _, e := range rows {
		cells = append(cells, slices.Concat([]string{"  " + e.Kind}, v.state(e), []string{""}))
	}
	aligned := align(cells)
	reasonColumn := len(aligned[0]) - len("REASON")
	lines := []string{aligned[0]}
	for i, e := range rows {
		if i == 0 || e.Owner != rows[i-1].Owner {
			lines = append(lines, v.paint(cmp.Or(e.Owner, noOwner), text.Bold))
		}
		id := "    " + v.paint(clean(e.ID), text.Faint)
		if line := text.Pad(aligned[i+1], reasonColumn, ' ') + e.Reason; v.fits([]string{line}) {
			lines = append(lines, line, id)
		} else {
			lines = append(lines, aligned[i+1], id, "    "+e.Reason)
		}
		if detail := v.detail(e); detail != "" {
			lines = append(lines, "    "+detail)
		}
	}
	return lines
}

func (v tableView) stateHeadings() []string {
	if v.readOnly {
		return []string{"AGE", "VERDICT"}
	}
	return []string{"AGE", "VERDICT", "RESULT"}
}

func (v tableView) state(e entry) []string {
	age := "-"
	if !e.Created.IsZero() {
		age = duration.HumanDuration(max(v.now.Sub(e.Created), 0))
	}
	cells := []string{age, v.paint(string(e.Verdict), verdictColours[e.Verdict])}
	if !v.readOnly {
		cells = append(cells, v.paint(string(e.Result), resultColours[e.Result]))
	}
	return cells
}

// detail leaves out what an audit has no use for, and the refusal that every row would repeat.
func (v tableView) detail(e entry) string {
	if v.readOnly && e.Result != sweep.Blocked || e.Detail == sweep.ErrRefused.Error() {
		return ""
	}
	return e.Detail
}

func (v tableView) summary(r report, liveHidden bool) []string {
	if len(r.Resources) == 0 {
		return []string{fmt.Sprintf("No objects are tagged with the cluster name %q.", r.ClusterName)}
	}
	verdicts, results := map[sweep.Verdict]int{}, map[sweep.Result]int{}
	for _, e := range r.Resources {
		verdicts[e.Verdict]++
		results[e.Result]++
	}
	sentences := []string{fmt.Sprintf("%s for cluster %q: %s.", count(len(r.Resources), "object"), r.ClusterName, tally(verdictOrder, verdicts))}
	if done := tally(resultOrder, results); done != "" && !v.readOnly {
		sentences = append(sentences, "Result: "+done+".")
	}
	if liveHidden {
		sentences = append(sentences, "Live objects are not listed.")
	}
	return sentences
}

func tally[T ~string](order []T, counts map[T]int) string {
	var parts []string
	for _, word := range order {
		if counts[word] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[word], word))
		}
	}
	return strings.Join(parts, ", ")
}

// align returns one line for each row of cells, in borderless columns.
func align(cells [][]string) []string {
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
