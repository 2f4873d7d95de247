package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplainGivesAuditsVerdictsAndChangesNothing(t *testing.T) {
	f := newFixture(t)
	f.everyVerdict()
	audit := f.runJSON("audit")
	for name, status := range map[string]int{"live": exitDone, "orphan": exitPending, "young": exitPending, "retained": exitDone, "foreign": exitDone} {
		got, want := f.runJSON("explain", "service/shop/"+name, "--yes").exits(status).entry(name+"/server"), audit.entry(name+"/server")
		assert.Equal(t, want.Verdict, got.Verdict)
		assert.Equal(t, want.Reason, got.Reason)
	}
	assert.Empty(t, f.cloud.writes)
	f.run("explain", "service/shop/absent").cannotRun("there is no Service shop/absent")
	f.run("explain").cannotRun("expected exactly one Service, Node or id")
}

func TestExplainsJSONHasItsDocumentedFields(t *testing.T) {
	f := newFixture(t)
	f.parts("web", ourUID, retained)
	delete(f.cloud.objects, "web/server")

	assert.JSONEq(t, `{
		"formatVersion": 1, "cloudProvider": "memory", "clusterName": "prod", "clusterUID": "uid-ours",
		"owner": {"kind": "Service", "name": "shop/web", "exists": false, "state": "is gone"},
		"object": "web/address",
		"resources": [{
			"id": "web/address", "kind": "Address", "owner": "shop/web", "verdict": "retained", "reason": "tagged mooring.dev/retain",
			"created": "2026-03-01T11:00:00.123Z", "stamp": "this cluster's, for UID uid-ours-web, with the retain tag",
			"proven": true, "proof": "the stamp", "uses": [], "usedBy": []
		}],
		"events": [],
		"findings": [{
			"cause": "retained", "detail": "Parts have the tag mooring.dev/retain, and so outlive their owner.",
			"next": "The next Service of this name takes them over, address included. To have them swept, remove the tag in the cloud."
		}],
		"pending": false
	}`, f.runJSON("explain", "web/address").exits(exitDone).stdout)
}

func TestAnExplanationIsAPlanForOneOwner(t *testing.T) {
	f := newFixture(t)
	f.orphans(2)
	f.run("sweep", "--yes", "--plan", f.file(f.runJSON("explain", "service/shop/web0").stdout)).exits(exitPending)
	assert.Equal(t, []string{"web1"}, f.cloud.left())
}

func TestExplainsNextStepReachesTheSameCluster(t *testing.T) {
	f := newFixture(t)
	f.program = "/bin/kubectl-mooring"
	f.parts("web", ourUID, young)
	assert.Contains(t, f.run("explain", "service/shop/web", "--context", "my prod").stdout,
		" kubectl mooring sweep --min-age=0 --cloud-provider=memory --cluster-name=prod '--context=my prod'\n")
}
