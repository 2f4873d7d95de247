package aws

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mooring-project/mooring/pkg/aws/internal/settings"
)

func TestASampleConfigReadsTheSameHoweverItIsSaved(t *testing.T) {
	replacing := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	keys := func(change func(string) string) func(string) string {
		key := regexp.MustCompile(`(?m)^ *\[?[A-Za-z]+`)
		return func(text string) string { return key.ReplaceAllStringFunc(text, change) }
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			require.NoError(t, err)
			return encoded
		}
	}
	ways := map[string]func(string) string{
		"as it is":             replacing(),
		"CRLF":                 replacing("\n", "\r\n"),
		"a BOM":                func(text string) string { return "\ufeff" + text },
		"UTF-16LE":             utf16(unicode.LittleEndian),
		"UTF-16BE":             utf16(unicode.BigEndian),
		"a leading ---":        func(text string) string { return "---\n" + text },
		"no last newline":      strings.TrimSpace,
		"trailing blanks":      replacing("\n", "  \n\n"),
		"upper-case keys":      keys(strings.ToUpper),
		"lower-case keys":      keys(strings.ToLower),
		"hyphenated keys":      replacing("ClusterID", "-cluster-id", "IPFamilies", "-ip-families"),
		"quoted values":        replacing("true", `"true"`, "10257", `"10257"`),
		"choices in any case":  replacing("Managed", "managed", "ipv6", "IPv6", "true", "True"),
		"no blanks around '='": replacing(" = ", "="),
	}
	want := &settings.Settings{
		Region: "us-east-1", VPC: "vpc-0123456789abcdef0", ClusterID: "prod", RoleARN: "arn:aws:iam::123456789012:role/ccm",
		Overrides: []settings.Override{{Service: settings.EC2, Region: "us-east-1", URL: "https://ec2.example.com", SigningRegion: "us-east-1"}},
		LoadBalancer: settings.LoadBalancer{
			FallbackSubnet: "subnet-0123456789abcdef0", LeaveNodeGroups: true, NetworkGroups: true,
			SharedProbe: &settings.Probe{Port: 10257, Path: "/healthz"},
		},
		NodeIPFamilies: []string{"ipv6", "ipv4"}, TopologyPattern: "^(p5|trn2)[.]",
	}
	for _, sample := range []string{"full.conf", "full.yaml"} {
		clean, err := os.ReadFile("testdata/" + sample)
		require.NoError(t, err)
		for way, save := range ways {
			t.Run(sample+" with "+way, func(t *testing.T) {
				got, err := settings.Load(strings.NewReader(save(string(clean))))
				require.NoError(t, err)
				got.Effective = nil
				assert.Equal(t, want, got)
			})
		}
	}
}
