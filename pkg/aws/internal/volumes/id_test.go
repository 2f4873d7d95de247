package volumes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/cloud"
)

func FuzzParseID(f *testing.F) {
	f.Add(" aws://us-east-1a/vol-0123abcd\r\n")
	f.Add("aws://us-east-1a/vol-0123abcd*")
	f.Fuzz(func(t *testing.T, text string) {
		id, err := new(Driver).ParseID(text)
		if err != nil {
			require.ErrorIs(t, err, cloud.ErrInvalidVolumeID)
			return
		}
		require.Contains(t, strings.ToLower(text), string(id))
		again, err := new(Driver).ParseID(string(id))
		require.NoError(t, err)
		require.Equal(t, id, again)
	})
}
