package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mooring-project/mooring/pkg/scope"
)

func TestTheCloudConfigsClusterNameWinsOverTheFlag(t *testing.T) {
	f := newFixture(t)
	f.everyVerdict()
	f.cloud.name = "staging"
	r := f.run("audit")
	assert.Contains(t, r.stdout, `No objects are tagged with the cluster name "staging"`)
	assert.Contains(t, r.stderr, `working on cluster "staging"`)
}

func TestAuditFlagsALoadBalancerThatChangedHands(t *testing.T) {
	f := newFixture(t)
	f.everyVerdict()
	assert.NotContains(t, f.run("audit", "-o", "json").stdout, "changedHands")

	server := f.cloud.objects["live/server"]
	server.NamedAfter, server.Addresses = "7f61ece7907644119952ad63f000da7", []string{"lb.example.com"}
	f.cloud.objects[server.ID] = server
	assert.Contains(t, f.run("audit", "-o", "json").stdout, `"changedHands": true`)
	assert.Contains(t, f.run("audit").stdout, "the upstream provider would not find it")
}

func TestTeardownRemovesARuleThatIsAllThatIsLeft(t *testing.T) {
	f := newFixture(t)
	f.cloud.objects["rule"] = scope.Resource{ID: "rule", Kind: "Rule", Cluster: "prod", Stampless: true}
	f.run("teardown", "--yes")
	assert.Empty(t, f.cloud.objects)
}

func TestATeardownThatRefusesLeavesRulesToo(t *testing.T) {
	f := newFixture(t)
	f.everyVerdict()
	f.cloud.objects["rule"] = scope.Resource{ID: "rule", Kind: "Rule", Cluster: "prod", Stampless: true}
	assert.Contains(t, f.run("teardown", "--yes").stderr, "covers 2 groups")
	assert.Empty(t, f.cloud.writes)
}
