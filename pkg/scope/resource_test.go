package scope_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mooring-project/mooring/pkg/scope"
)

func TestOnlyAStampOrALongNameTiesAPartToAnOwner(t *testing.T) {
	const uid, derived = "7f61ece7-9076-4411-9952-ad63f000da71", "7f61ece7907644119952ad63f000da7"
	assert.True(t, scope.Resource{NamedAfter: derived}.MadeFor(uid))
	assert.True(t, scope.Resource{Stamp: scope.Stamp{OwnerUID: uid}}.MadeFor(uid))
	assert.False(t, scope.Resource{}.MadeFor(uid))
	assert.False(t, scope.Resource{NamedAfter: derived[:8]}.MadeFor(uid), "so few digits can match by chance")
	assert.False(t, scope.Resource{NamedAfter: derived, Stamp: scope.Stamp{OwnerUID: "successor"}}.MadeFor(uid), "it has changed hands")
}
