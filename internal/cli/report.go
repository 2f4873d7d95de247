package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"k8s.io/apimachinery/pkg/types"

	"github.com/mooring-project/mooring/pkg/sweep"
)

// formatVersion goes up only when a reader of older reports would misread a new one.
const formatVersion = 1

// report is what -o json prints, and what --plan reads. Its prose is clean.
// Its ids and UIDs are exact, so that they still match when they are read back.
type report struct {
	FormatVersion int       `json:"formatVersion"`
	CloudProvider string    `json:"cloudProvider"`
	ClusterName   string    `json:"clusterName"`
	ClusterUID    types.UID `json:"clusterUID,omitempty"`
	Refusal       string    `json:"refusal,omitempty"`
	Error         string    `json:"error,omitempty"`
	Warnings      []string  `json:"warnings,omitempty"`
	Groups        []group   `json:"groups,omitempty"`
	Resources     []entry   `json:"resources"`
}

type entry struct {
	ID           string        `json:"id"`
	Kind         string        `json:"kind"`
	Owner        string        `json:"owner"`
	Verdict      sweep.Verdict `json:"verdict"`
	Reason       string        `json:"reason"`
	Result       sweep.Result  `json:"result"`
	Detail       string        `json:"detail,omitempty"`
	Blocker      string        `json:"blocker,omitempty"`
	Created      time.Time     `json:"created,omitzero"`
	ClusterUID   types.UID     `json:"clusterUID,omitempty"`
	ChangedHands bool          `json:"changedHands,omitempty"`
}

func (s *session) reportOf(plan *sweep.Plan) report {
	r := report{
		FormatVersion: formatVersion,
		CloudProvider: s.flags.provider,
		ClusterName:   plan.Scope().Name(),
		ClusterUID:    plan.Scope().UID(),
		Resources:     make([]entry, len(plan.Items)),
	}
	for i, item := range plan.Items {
		r.Resources[i] = entryOf(item)
	}
	sortEntries(r.Resources)
	return r
}

func entryOf(item *sweep.Item) entry {
	r := item.Resource
	e := entry{
		ID: r.ID, Kind: clean(string(r.Kind)), Owner: clean(r.Owner.String()),
		Verdict: item.Verdict, Reason: clean(item.Reason),
		Result: item.Result, Detail: clean(item.Detail), Blocker: item.Blocker,
		ClusterUID: r.Stamp.ClusterUID,
	}
	if e.ChangedHands = r.ChangedHands() && item.Verdict != sweep.Foreign; e.ChangedHands {
		e.Reason += "; named after an earlier owner, so the upstream provider would not find it"
	}
	// JSON has no form for other years, and one absurd time must not cost the report.
	if created := r.Created.UTC(); created.Year() >= 1 && created.Year() <= 9999 {
		e.Created = created
	}
	return e
}

func sortEntries(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID))
	})
}

func (e *entry) settle(result sweep.Result, detail string) {
	e.Result, e.Detail, e.Blocker = result, clean(detail), ""
}

func (e entry) remains() bool { return unwanted(e.Verdict) && e.Result != sweep.Deleted }

func unwanted(verdict sweep.Verdict) bool { return verdict == sweep.Orphan || verdict == sweep.Young }

func (r report) with(result sweep.Result) []entry {
	return slices.DeleteFunc(slices.Clone(r.Resources), func(e entry) bool { return e.Result != result })
}

func (r report) orphansRemain() bool { return slices.ContainsFunc(r.Resources, entry.remains) }

func (r report) json() (string, error) { return safeJSON(r) }

// safeJSON escapes the unprintable characters that encoding/json lets through.
func safeJSON(r any) (string, error) {
	var encoded, escaped strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r); err != nil {
		return "", err
	}
	for _, char := range encoded.String() {
		if char <= '~' || !unprintable(char) {
			escaped.WriteRune(char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String(), nil
}
