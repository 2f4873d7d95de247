package settings

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const oneVCenter = "global: {server: vc, user: u, password: hunter2}\n"

func TestVCentersInheritFromGlobal(t *testing.T) {
	sum := strings.Repeat("ab:", 19) + "ab"
	s := mustLoad(t, `[Global]
server = first
user = u
password = hunter2
port = "8443"
datacenters = "a, b"
secret-name = shared
secret-namespace = system
soap-roundtrip-count = 5
ca-file = /ca
thumbprint = `+sum+`
insecure-flag = 1
api-disable = true
api-binding = :43001
[VirtualCenter "2001:db8::1"]
port = ""
secret-name = own
insecure-flag = false
datacenters = c
ip-family = IPv6,ipv4
`)
	first := VCenter{
		Name: "first", Server: "first", Port: 8443, User: "u", Password: "hunter2",
		SecretName: "shared", SecretNamespace: "system", SecretsDirectory: "/etc/cloud/secrets", Datacenters: []string{"a", "b"},
		CAFile: "/ca", Thumbprint: strings.Repeat("AB", 20), Insecure: true, Attempts: 5, IPFamilies: []string{"ipv4"},
	}
	second := first
	second.Name, second.Server, second.SecretName, second.SecretsDirectory = "2001:db8::1", "2001:db8::1", "own", ""
	second.Datacenters, second.IPFamilies = []string{"c"}, []string{"ipv6", "ipv4"}
	assert.Equal(t, []VCenter{second, first}, s.VCenters)
	assert.Len(t, s.Warnings, 1)
	assert.Contains(t, fmt.Sprint(s.Effective), `{[VirtualCenter "first"] port 8443 vsphere.conf:5, inherited from [Global]}`)
	assert.NotContains(t, fmt.Sprint(s.Effective), "hunter2")
}

func TestEnvironmentAddsAndRefinesVCenters(t *testing.T) {
	s, err := load(oneVCenter, map[string]string{
		"VSPHERE_VCENTER": "extra", "VSPHERE_VCENTER_PORT": "444", "VSPHERE_PASSWORD": "a=b",
		"VSPHERE_VCENTER_X": "tenant", "VCENTER_X_SERVER": "third", "VCENTER_X_USERNAME": "x",
		"VCENTER_X_INSECURE": "true", "VCENTER_X_ROUNDTRIP": "7", "VCENTER_X_IP_FAMILY": "ipv6",
		"VSPHERE_LABEL_ZONE": "z", "VSPHERE_LABEL_REGION": "r", "SKIP_NODE_DELETION": "",
		"VSPHERE_NODES_INTERNAL_NETWORK_SUBNET_CIDR": "10.0.0.1/8", "VSPHERE_NODES_EXTERNAL_VM_NETWORK_NAME": "out",
	})
	require.NoError(t, err)
	require.Len(t, s.VCenters, 3)
	assert.Equal(t, "extra", s.VCenters[0].Server)
	assert.Equal(t, VCenter{
		Name: "tenant", Server: "third", Port: 444, User: "x", Password: "a=b", SecretsDirectory: "/etc/cloud/secrets",
		Insecure: true, Attempts: 7, IPFamilies: []string{"ipv6"},
	}, s.VCenters[1])
	assert.Equal(t, "vc", s.VCenters[2].Server, "a variable must not hide the file's vCenter")
	assert.Equal(t, Nodes{
		Internal: AddressRule{Subnets: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}, External: AddressRule{Network: "out"},
		ZoneCategory: "z", RegionCategory: "r", SkipDeletion: true,
	}, s.Nodes)
}

func TestExclusionsInTheINISpellingWorkInYAML(t *testing.T) {
	s := mustLoad(t, oneVCenter+"nodes:\n  exclude-internal-network-subnet-cidr: 192.0.2.1/32, fd00::/8\n  excludeExternalNetworkSubnetCdir: 10.0.0.0/8\n")
	assert.Equal(t, []netip.Prefix{netip.MustParsePrefix("192.0.2.1/32"), netip.MustParsePrefix("fd00::/8")}, s.Nodes.Internal.Excluded)
	assert.Equal(t, []string{`vsphere.conf:4: nodes: unknown key "excludeExternalNetworkSubnetCdir" is ignored; ` +
		`the nearest known key is "excludeExternalNetworkSubnetCidr"`}, s.Unknown)
}

func TestEveryVCenterFaultIsReportedOnce(t *testing.T) {
	_, err := load(`global:
  port: 70000
vcenter:
  a:
    thumbprint: nope
  b:
    server: https://u:hunter2@vc
    secretName: login
    ipFamily: [ipv4, ipv4]
nodes:
  internalNetworkSubnetCidr: 10.0.0.1
route:
  routerPath: /infra/tier-1s/a
`, nil)
	assert.EqualError(t, err, `vsphere.conf:2: global.port: must be between 1 and 65535
vsphere.conf:4: vcenter.a.server: is required
vsphere.conf:4: vcenter.a: needs credentials: user and password, or secretName and secretNamespace, or secretsDirectory
vsphere.conf:5: vcenter.a.thumbprint: must be a SHA-256 or SHA-1 fingerprint in hexadecimal
vsphere.conf:7: vcenter.b.server: must be a host name or IP address, with no scheme, port or path
vsphere.conf:8: vcenter.b.secretName: needs secretNamespace as well
vsphere.conf:9: vcenter.b.ipFamily: names a family twice
vsphere.conf:11: nodes.internalNetworkSubnetCidr: item 1: must be a subnet, such as 192.0.2.0/24 or 2001:db8::/64
vsphere.conf:12: route: routes need the nsxt section, with a host and credentials`)
}

func TestEachSectionSwitchesOnItsOwnPart(t *testing.T) {
	s := mustLoad(t, manager+"route: {routerPath: /infra/tier-1s/a}")
	assert.Equal(t, &Route{RouterPath: "/infra/tier-1s/a"}, s.Route)
	assert.Empty(t, s.VCenters)

	s = mustLoad(t, "global: {server: vc, secretsDirectory: /login}\nlabels: {zone: z}")
	assert.Len(t, s.VCenters, 1)
	assert.Nil(t, s.NSXT)
	assert.Empty(t, s.Nodes.ZoneCategory)
	assert.Equal(t, []string{"vsphere.conf:2: labels: Nodes get no zone or region, because that needs both keys"}, s.Warnings)
	assert.Empty(t, s.Unknown)
}

func TestExamplesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	utf16, swapSpelling := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder(),
		strings.NewReplacer("secret-name ", "secretName ", "secretName:", "secret-name:", "[Global]", "[GLOBAL]", "labels:", "Labels:")
	want := mustLoad(t, contents(t, "testdata/example.conf"))
	require.Len(t, want.VCenters, 1)
	for _, path := range []string{"testdata/example.conf", "testdata/example.yaml"} {
		clean := contents(t, path)
		wide, err := utf16.String(clean)
		require.NoError(t, err)
		for name, text := range map[string]string{
			"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean,
			"UTF-16": wide, "other spelling": swapSpelling.Replace(clean), "no last newline": strings.TrimSpace(clean),
		} {
			got := mustLoad(t, text)
			got.Effective = want.Effective
			assert.Equal(t, want, got, "%s, %s", path, name)
		}
	}
}
