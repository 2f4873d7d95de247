package volumes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/cloud"
)

func FuzzParseID(f *testing.F) {
	f.Add(" 0A1B2C3D-0000-4000-8000-000000000001\r\n")
	f.Add("0A1B2C3D-0000-4000-8000-000000000001*")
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
