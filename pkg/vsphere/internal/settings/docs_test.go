package settings

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the reference page")

const pagePath = "../../../../docs/vsphere-config.md"

func contents(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	require.NoError(tb, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestReferencePageIsCurrent(t *testing.T) {
	ini := contents(t, "testdata/example.conf")
	_, faults := load(strings.NewReplacer("SMALL", "HUGE", "host =", "hots =").Replace(ini), nil)
	require.Error(t, faults)
	page, err := template.New("page").Parse(contents(t, "testdata/page.md.tmpl"))
	require.NoError(t, err)
	var want strings.Builder
	require.NoError(t, page.Execute(&want, map[string]string{
		"INI":       ini,
		"YAML":      contents(t, "testdata/example.yaml"),
		"Faults":    faults.Error(),
		"Reference": schema.Reference(),
	}))

	if *update {
		require.NoError(t, os.WriteFile(pagePath, []byte(want.String()), 0o644))
	}
	assert.Equal(t, want.String(), contents(t, pagePath), "run: go test ./pkg/vsphere/internal/settings -update")
}

func TestDocumentedExamplesLoadAlike(t *testing.T) {
	internal := Class{
		IPPoolName: "internal", TCPProfileName: "default-tcp-lb-app-profile", UDPProfileName: "default-udp-lb-app-profile",
	}
	public := internal
	public.IPPoolName = "internet"

	for _, path := range []string{"testdata/example.conf", "testdata/example.yaml"} {
		file, err := os.Open(path)
		require.NoError(t, err)
		s, err := Load(file, nil)
		require.NoError(t, file.Close())
		require.NoError(t, err)

		assert.Empty(t, s.Warnings)
		assert.Contains(t, fmt.Sprint(s.Effective), `"nsx.example.com" `+path+":2}")
		assert.Equal(t, &NSXT{Host: "nsx.example.com", SecretName: "nsx-credentials", SecretNamespace: "kube-system"}, s.NSXT)
		assert.Equal(t, &LoadBalancer{
			Size:        "SMALL",
			GatewayPath: "/infra/tier-1s/cluster-gateway",
			Tags:        map[string]string{"team": "platform"},
			Classes:     map[string]Class{DefaultClass: internal, "public": public},
		}, s.LoadBalancer)
	}
}
