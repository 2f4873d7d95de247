package vcenter

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEverySecretLayoutIsRead(t *testing.T) {
	data := map[string][]byte{}
	for key, value := range map[string]string{
		"vc.example.com.username": "a\n", "vc.example.com.password": " p#\\ \r\n",
		"server_0": "2001:DB8:0::1", "username_0": "b", "password_0": "q",
		"shared.vc-session-manager-url": "https://manager", "shared.vc-session-manager-token": "t\n",
		"half.password": "hunter2", "username": "for NSX",
	} {
		data[key] = []byte(value)
	}
	for server, want := range map[string]Credentials{
		"VC.example.com": {User: "a", Password: ` p#\ `},
		"2001:db8::1":    {User: "b", Password: "q"},
		"shared":         {ManagerURL: "https://manager", ManagerToken: "t"},
	} {
		got, err := FromSecret(data, server)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, server := range []string{"half", "example.com"} {
		_, err := FromSecret(data, server)
		require.ErrorContains(t, err, server+".username")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSecretDirectoryIsReadAsTheKubeletMountsIt(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(directory, "..1"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(directory, "..1", "vc.username"), []byte("a"), 0o600))
	require.NoError(t, os.Symlink("..1", filepath.Join(directory, "..data")))
	data, err := ReadSecretDirectory(directory)
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"vc.username": []byte("a")}, data)

	require.NoError(t, os.WriteFile(filepath.Join(directory, "..1", "big"), make([]byte, maxSecretBytes+1), 0o600))
	_, err = ReadSecretDirectory(directory)
	assert.ErrorContains(t, err, "1 MiB")
}
