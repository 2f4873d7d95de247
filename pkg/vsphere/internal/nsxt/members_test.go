package nsxt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPoolsShareTheirMembersOnlyIfTheyAreTheSame(t *testing.T) {
	d := newDecoder(Pools)
	members := func(list string) []Member { return d.object(`{"id": "pool", "members": ` + list + `}`).Pool.Members }
	first, twin := members(`[{"ip_address": "192.0.2.1"}]`), members(`[{"ip_address": "192.0.2.1"}]`)
	require.Equal(t, []Member{{Address: "192.0.2.1"}}, twin)
	assert.Same(t, &first[0], &twin[0])
	assert.Len(t, twin, cap(twin), "an append must copy")
	assert.NotEqual(t, first, members(`[{"ip_address": "192.0.2.1", "weight": 5}]`))
}
