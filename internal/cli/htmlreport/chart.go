package htmlreport

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const day = 24 * time.Hour

// A band is a range of ages.
type band struct {
	Label string
	below time.Duration
}

// The last two bands have no limit: one takes what is older, and one what has no creation time.
var bands = []band{
	{"under 1 hour", time.Hour}, {"1 to 24 hours", day}, {"1 to 7 days", 7 * day}, {"7 to 30 days", 30 * day},
	{Label: "30 days or more"}, {Label: "age unknown"},
}

func bandOf(created, now time.Time) int {
	if created.IsZero() {
		return len(bands) - 1
	}
	return slices.IndexFunc(bands, func(b band) bool { return b.below == 0 || now.Sub(created) < b.below })
}

// A bar is the orphans of one kind, with a segment for each band that has any.
type bar struct {
	Kind     string
	Total    int
	Segments []segment
}

type segment struct {
	Band  int
	Label string
	Count int
	// Start and Width are percentages of the longest bar.
	Start, Width float64
}

// barsOf returns the longest bar first.
func barsOf(objects []Object, now time.Time) []bar {
	counts, totals, longest := map[string][]int{}, map[string]int{}, 0
	for _, o := range objects {
		if !o.unwanted() {
			continue
		}
		if counts[o.Kind] == nil {
			counts[o.Kind] = make([]int, len(bands))
		}
		counts[o.Kind][bandOf(o.Created, now)]++
		totals[o.Kind]++
		longest = max(longest, totals[o.Kind])
	}
	percent := func(n int) float64 { return 100 * float64(n) / float64(longest) }
	var bars []bar
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		b := bar{Kind: kind}
		for i, n := range counts[kind] {
			if n > 0 {
				b.Segments = append(b.Segments, segment{Band: i, Label: bands[i].Label, Count: n, Start: percent(b.Total), Width: percent(n)})
				b.Total += n
			}
		}
		bars = append(bars, b)
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.Total, a.Total) })
	return bars
}
