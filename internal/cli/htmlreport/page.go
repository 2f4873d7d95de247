package htmlreport

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/mooring-project/mooring/pkg/sweep"
)

// chunkRows is how many rows a browser lays out together. It skips the chunks that are off the screen.
const chunkRows = 100

type tally struct {
	Verdict sweep.Verdict
	Meaning string
	Count   int
}

// verdicts has what needs attention first.
var verdicts = []tally{
	{Verdict: sweep.Orphan, Meaning: "Its owner is gone, or no longer wants it"},
	{Verdict: sweep.Young, Meaning: "An orphan too new to remove yet"},
	{Verdict: sweep.Retained, Meaning: "Meant to outlive its owner"},
	{Verdict: sweep.Foreign, Meaning: "Not provably this cluster's"},
	{Verdict: sweep.Live, Meaning: "In use"},
}

func rank(verdict sweep.Verdict) int {
	return slices.IndexFunc(verdicts, func(t tally) bool { return t.Verdict == verdict })
}

// page is what the template reads.
type page struct {
	Audit
	Assets  assets
	Tallies []tally
	// Orphans and Young count one verdict each. Stuck counts the orphans that are blocked.
	Orphans, Young, Stuck int
	Bands                 []band
	Bars                  []bar
	Kinds                 []string
	Chunks                [][]row
}

type row struct {
	Object
	Age string
}

func pageOf(audit Audit) page {
	audit.Time = audit.Time.UTC()
	p := page{Audit: audit, Assets: inlineAssets(), Bands: bands, Bars: barsOf(audit.Objects, audit.Time)}
	rows, kinds, counts := make([]row, len(audit.Objects)), sets.New[string](), map[sweep.Verdict]int{}
	for i, o := range audit.Objects {
		o.Created = o.Created.UTC()
		rows[i] = row{Object: o, Age: age(o.Created, audit.Time)}
		kinds.Insert(o.Kind)
		counts[o.Verdict]++
		if o.Blocked != "" {
			p.Stuck++
		}
	}
	for _, t := range verdicts {
		t.Count = counts[t.Verdict]
		p.Tallies = append(p.Tallies, t)
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(rank(a.Verdict), rank(b.Verdict)) })
	p.Orphans, p.Young = counts[sweep.Orphan], counts[sweep.Young]
	p.Kinds, p.Chunks = sets.List(kinds), slices.Collect(slices.Chunk(rows, chunkRows))
	return p
}

// Unwanted counts the orphans, young or not.
func (p page) Unwanted() int { return p.Orphans + p.Young }

func age(created, now time.Time) string {
	if created.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(now.Sub(created), 0))
}
