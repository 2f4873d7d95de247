package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mooring-project/mooring/pkg/scope"
)

func TestARouteFormsNoGroupAndGoesOnlyWithTheSoleOne(t *testing.T) {
	for name, c := range map[string]struct{ args, left []string }{
		"the only group": {args: []string{"--yes"}},
		"a chosen group": {args: []string{"--yes", "--cluster-uid", ourUID}, left: []string{"route"}},
	} {
		f := newFixture(t)
		f.parts("web", ourUID)
		f.cloud.objects["route"] = scope.Resource{ID: "route", Kind: "Route", Cluster: "prod", Stampless: true, Anchored: true}
		f.run("teardown", c.args...)
		assert.ElementsMatch(t, c.left, f.cloud.left(), name)
	}
}

func TestAGroupsFlagCanBePastedWhateverItsTagHolds(t *testing.T) {
	f := newFixture(t)
	f.parts("web", ourUID)
	f.parts("other", "x --unstamped --yes")
	assert.Contains(t, f.run("teardown").exits(exitTrouble).stderr, "--cluster-uid 'x --unstamped --yes': ")
}
