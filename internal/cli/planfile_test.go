package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	v1 "k8s.io/api/core/v1"

	"github.com/mooring-project/mooring/pkg/sweep"
)

const minimalPlan = `{"resources": [
	{"id": "wëb/server", "verdict": "orphan"},
	{"id": "wëb/address", "verdict": "young"}
]}`

func TestPlanAllowsOnlyWhatItCondemnedAndIsStillAnOrphan(t *testing.T) {
	f := newFixture(t)
	f.everyVerdict()
	f.parts("restored", ourUID)
	f.parts("reused", ourUID)
	plan := f.file(f.runJSON("audit").stdout)
	require.NoError(t, f.kube.Tracker().Delete(v1.SchemeGroupVersion.WithResource("services"), "shop", "live"))
	f.service("restored")
	f.parts("reused", ourUID, recreated)
	f.parts("retained", ourUID)
	f.parts("new", ourUID)

	r := f.runJSON("sweep", "--yes", "--min-age=0", "--plan", plan).exits(exitPending)

	assert.Equal(t, []string{"foreign", "live", "new", "restored", "retained", "reused"}, f.cloud.left())
	assert.Len(t, f.cloud.writes, 4)
	assert.Equal(t, "not in the plan", r.entry("new/server").Detail)
	assert.Contains(t, r.stderr, "leaving reused/server")
}

func TestPlanBindsBothCommandsWithAndWithoutAPrompt(t *testing.T) {
	for _, command := range []string{"sweep", "teardown"} {
		for _, yes := range []string{"--yes=true", "--yes=false"} {
			f := newFixture(t)
			f.parts("wëb", ourUID)
			f.parts("spared", ourUID)
			f.answer("y\n")
			f.run(command, yes, "--plan", f.file(`{"resources": []}`)).exits(exitPending)
			assert.Empty(t, f.cloud.writes)
			r := f.runJSON(command, yes, "--plan", f.file(minimalPlan)).exits(exitPending)
			assert.Equal(t, []string{"wëb/server", "wëb/address"}, f.cloud.writes)
			assert.Equal(t, "not in the plan", r.entry("spared/server").Detail)
		}
	}
}

func TestAnotherClustersReportIsRefused(t *testing.T) {
	for _, field := range []string{`"clusterName": "Prod"`, `"clusterUID": "uid-other"`, `"cloudProvider": "aws"`} {
		for _, command := range []string{"sweep", "teardown"} {
			f := newFixture(t)
			f.parts("wëb", ourUID)
			f.run(command, "--yes", "--plan", f.file("{"+field+","+minimalPlan[1:])).cannotRun("another cluster's report")
			assert.Empty(t, f.cloud.writes)
		}
	}
}

func TestPlanReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8":              unicode.UTF8,
		"UTF-8 with BOM":     unicode.UTF8BOM,
		"UTF-16LE":           unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":           unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16LE, unmarked": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE, unmarked": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		saved, err := enc.NewEncoder().String(strings.NewReplacer("\n", "\r\n", "verdict", "Verdict", "orphan", "Orphan").Replace(minimalPlan))
		require.NoError(t, err)
		plan, err := readPlan(strings.NewReader(saved))
		require.NoError(t, err, name)
		assert.Equal(t, allowlist{"wëb/server": {}, "wëb/address": {}}, plan.allowed, name)
	}
}

func TestPlanReadsATimeAsScriptsRewriteIt(t *testing.T) {
	for _, spelling := range []string{"2026-03-01T12:00:00.5Z", "2026-03-01 12:00:00.500000+00:00", "2026-03-01T13:00:00.5+0100"} {
		plan, err := readPlan(strings.NewReader(`{"resources": [{"id": "a", "verdict": "orphan", "created": "` + spelling + `"}]}`))
		require.NoError(t, err)
		assert.WithinDuration(t, testTime.Add(time.Second/2), plan.allowed["a"], 0, spelling)
	}
}

func TestPlanSparesWhatAnyEntryDoubts(t *testing.T) {
	plan, err := readPlan(strings.NewReader(`{"later": 1, "resources": [
		{"id": "twice", "verdict": "orphan", "later": {}}, {"id": "twice", "verdict": "orphan", "created": null},
		{"id": "edited", "verdict": "keep"},
		{"id": "disputed", "verdict": "live"}, {"id": "disputed", "verdict": "orphan"},
		{"id": "redated", "verdict": "orphan", "created": "2026-01-01T00:00:00Z"}, {"id": "redated", "verdict": "orphan"}
	]}`))
	require.NoError(t, err)
	assert.Equal(t, allowlist{"twice": {}}, plan.allowed)
}

var badPlans = map[string]string{
	" \n":                                   "it is empty",
	"OWNER  KIND  ID":                       "made with -o json: line 1",
	"{\"resources\": [\n\n":                 "line 3",
	`{"resources": []} {"resources": []}`:   "after top-level value",
	`[]`:                                    "a JSON array, not an object",
	`null`:                                  `no "resources" list`,
	`{"items": []}`:                         `no "resources" list`,
	`{"resources": null}`:                   `no "resources" list`,
	`{"clusterName": 7, "resources": []}`:   `"clusterName" cannot be a JSON number`,
	`{"clusterUID": 7, "formatVersion": 2}`: "format version 2",
	`{"resources": ["a"]}`:                  "resources[0]: it is a JSON string",
	`{"resources": [{"id": "a"}]}`:          `resources[0] needs an "id" and a "verdict"`,
	`{"resources": [{"id": "a", "verdict": "orphan", "created": "3/1/2026"}]}`: `resources[0]: "created" is "3/1/2026"`,
}

func TestBadPlanNamesItsFault(t *testing.T) {
	for content, fault := range badPlans {
		_, err := readPlan(strings.NewReader(content))
		assert.ErrorContains(t, err, fault, content)
	}
}

func TestEndlessPlanIsRefusedAtTheLimit(t *testing.T) {
	_, err := readPlan(readerFunc(func(p []byte) (int, error) { return len(p), nil }))
	assert.ErrorContains(t, err, "limit of 64 MiB")
}

func FuzzReadPlan(f *testing.F) {
	f.Add(minimalPlan)
	f.Add("\xff\xfe{\x00}\x00")
	f.Add(`{"formatVersion": 1, "resources": [{"id": "a", "verdict": "orphan", "created": "2026-01-01T00:00:00.5+01:00"}]}`)
	for content := range badPlans {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		plan, err := readPlan(strings.NewReader(content))
		if err != nil {
			return
		}
		require.NotNil(t, plan.allowed, "a nil list would allow everything")

		data, err := readUnicode(strings.NewReader(content))
		require.NoError(t, err)
		var outer struct{ Resources json.RawMessage }
		require.NoError(t, json.Unmarshal(data, &outer))
		var entries []struct {
			ID, Verdict string
			Created     planTime
		}
		require.NoError(t, json.Unmarshal(outer.Resources, &entries))
		seen := map[string]bool{}
		for _, e := range entries {
			if created, allowed := plan.allowed[e.ID]; allowed {
				seen[e.ID] = true
				require.Contains(t, []sweep.Verdict{sweep.Orphan, sweep.Young}, sweep.Verdict(strings.ToLower(e.Verdict)))
				require.True(t, created.Equal(time.Time(e.Created)))
			}
		}
		require.Len(t, plan.allowed, len(seen))
	})
}
