package settings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const manager = "nsxt: {host: nsx, user: admin, password: hunter2}\n"

type namedReader struct{ *strings.Reader }

func (namedReader) Name() string { return "vsphere.conf" }

func environ(env map[string]string) []string {
	var list []string
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

func load(text string, env map[string]string) (*Settings, error) {
	return Load(namedReader{strings.NewReader(text)}, environ(env))
}

func mustLoad(t *testing.T, text string) *Settings {
	t.Helper()
	s, err := load(text, nil)
	require.NoError(t, err)
	return s
}

func TestEveryManagerKeyIsRead(t *testing.T) {
	s := mustLoad(t, `[NSXT]
host = nsx:8443
user = admin
password = hunter2
insecure-flag
remote-auth = true
secret-name = login
secret-namespace = system
vmc-access-token = hunter3
vmc-auth-host = auth.example.com/authorize
client-auth-cert-file = /cert
client-auth-key-file = /key
ca-file = /ca
`)
	assert.Equal(t, &NSXT{
		Host: "nsx:8443", User: "admin", Password: "hunter2", Insecure: true, RemoteAuth: true,
		SecretName: "login", SecretNamespace: "system", VMCAccessToken: "hunter3", VMCAuthHost: "auth.example.com/authorize",
		ClientCertFile: "/cert", ClientKeyFile: "/key", CAFile: "/ca",
	}, s.NSXT)
	assert.Nil(t, s.LoadBalancer)
	require.Len(t, s.Warnings, 1)
	assert.Contains(t, s.Warnings[0], "vsphere.conf:5: [NSXT] insecure-flag: the manager's certificate is not verified")
	assert.Len(t, s.Effective, len(nsxtSection.Keys))
	assert.NotContains(t, fmt.Sprint(s.Effective), "hunter")
}

func TestEnvironmentAloneConfiguresTheManager(t *testing.T) {
	s, err := Load(nil, environ(map[string]string{
		"NSXT_MANAGER_HOST": "nsx", "NSXT_USERNAME": "admin", "NSXT_PASSWORD": ` #"\ `,
		"NSXT_ALLOW_UNVERIFIED_SSL": "T", "NSXT_CA_FILE": "/ca",
		"NSXT_CLIENT_AUTH_CERT_FILE": "/cert", "NSXT_CLIENT_AUTH_KEY_FILE": "/key",
		"NSXT_SECRET_NAME": "login", "NSXT_SECRET_NAMESPACE": "system",
	}))
	require.NoError(t, err)
	assert.Equal(t, &NSXT{
		Host: "nsx", User: "admin", Password: ` #"\ `, Insecure: true, CAFile: "/ca",
		ClientCertFile: "/cert", ClientKeyFile: "/key", SecretName: "login", SecretNamespace: "system",
	}, s.NSXT)
	require.Len(t, s.Warnings, 1)
	assert.Contains(t, s.Warnings[0], "environment variable NSXT_ALLOW_UNVERIFIED_SSL")
}

func TestEnvironmentOverridesAndCompletesTheFileBeforeItIsChecked(t *testing.T) {
	s, err := load("nsxt: {host: old, user: admin, insecureFlag: true}", map[string]string{
		"NSXT_MANAGER_HOST": "new", "NSXT_USERNAME": "", "NSXT_PASSWORD": "hunter2", "NSXT_ALLOW_UNVERIFIED_SSL": "false",
	})
	require.NoError(t, err)
	assert.Equal(t, &NSXT{Host: "new", User: "admin", Password: "hunter2"}, s.NSXT)
	assert.Empty(t, s.Warnings)
}

func TestHalfAPairOfCredentialsIsAnError(t *testing.T) {
	for key, other := range map[string]string{
		"user": "password", "password": "user",
		"secret-name": "secret-namespace", "secret-namespace": "secret-name",
		"vmc-access-token": "vmc-auth-host", "vmc-auth-host": "vmc-access-token",
		"client-auth-cert-file": "client-auth-key-file", "client-auth-key-file": "client-auth-cert-file",
	} {
		_, err := load("[NSXT]\nhost = nsx\n"+key+" = x", nil)
		assert.EqualError(t, err, "vsphere.conf:3: [NSXT] "+key+": needs "+other+" as well")
	}
	_, err := load("[NSXT]\nhost = nsx", nil)
	assert.ErrorContains(t, err, "vsphere.conf:1: [NSXT]: needs credentials: user and password, or ")
}

func TestHostMayHaveAPortAndPathButNoCredentials(t *testing.T) {
	for host, want := range map[string]string{
		"[::1]:8443": "[::1]:8443", "nsx/vmc/proxy": "nsx/vmc/proxy", "HTTPS://nsx/": "nsx",
	} {
		assert.Equal(t, want, mustLoad(t, "[NSXT]\nuser = u\npassword = p\nhost = "+host).NSXT.Host)
	}
	for _, host := range []string{"http://nsx", "u:hunter2@nsx", "nsx hunter2", "nsx:hunter2", "nsx:70000", "nsx?a", ":443"} {
		_, err := load("[NSXT]\nuser = u\npassword = p\nhost = "+host, nil)
		require.Error(t, err, host)
		assert.Regexp(t, `^vsphere.conf:4: \[NSXT\] host: .*must be.*$`, err.Error())
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestEveryFaultIsReportedOnce(t *testing.T) {
	_, err := load(`nsxt:
  secretName: Not A Name
  secretNamespace: kube.system
loadBalancer:
  size: huge
  snatDisabled: maybe
  ipPoolId: a
  ipPoolName: b
  tcpAppProfileName: tcp
`, nil)
	assert.EqualError(t, err, `vsphere.conf:1: nsxt.host: is required
vsphere.conf:2: nsxt.secretName: must be a Secret's name: up to 253 lower-case letters, digits, "-" and "."
vsphere.conf:3: nsxt.secretNamespace: must be a namespace's name: up to 63 lower-case letters, digits and "-"
vsphere.conf:4: loadBalancer: needs lbServiceId or tier1GatewayPath
vsphere.conf:4: loadBalancer: needs udpAppProfileName or udpAppProfilePath, here or in loadBalancerClass.default
vsphere.conf:5: loadBalancer.size: must be one of SMALL, MEDIUM, LARGE, XLARGE, DLB
vsphere.conf:6: loadBalancer.snatDisabled: must be true or false
vsphere.conf:8: loadBalancer.ipPoolName: cannot be set together with ipPoolId`)
}

func TestBlankSectionsLeaveTheirPartsOff(t *testing.T) {
	s := mustLoad(t, "nsxt: {host: '', insecureFlag: false}\nloadBalancer: {size: ''}\nloadBalancerClass: {}")
	assert.Nil(t, s.NSXT)
	assert.Nil(t, s.LoadBalancer)
	assert.Empty(t, s.Warnings)
}

func FuzzLoadedSettingsAreComplete(f *testing.F) {
	f.Add(contents(f, "testdata/example.conf"))
	f.Add(contents(f, "testdata/example.yaml"))
	f.Add(withClasses("ipPoolId: a", "default: {ipPoolName: b, tcpAppProfilePath: /t}, c: {ipPoolName: c}"))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := load(text, nil)
		if err != nil || s.LoadBalancer == nil {
			return
		}
		require.NotEmpty(t, s.NSXT.Host)
		require.Contains(t, keySize.Choices, s.LoadBalancer.Size)
		require.Contains(t, s.LoadBalancer.Classes, DefaultClass)
		for _, c := range s.LoadBalancer.Classes {
			require.NotEqual(t, c.IPPoolID == "", c.IPPoolName == "")
			require.NotEqual(t, c.TCPProfilePath == "", c.TCPProfileName == "")
			require.NotEqual(t, c.UDPProfilePath == "", c.UDPProfileName == "")
		}
	})
}
