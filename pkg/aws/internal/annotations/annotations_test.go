package annotations

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"text/template"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/aws/internal/tags"
)

var update = flag.Bool("update", false, "rewrite the reference page")

const pagePath = "../../../../docs/aws-annotations.md"

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestReferencePageIsCurrent(t *testing.T) {
	_, fault := Parse(map[string]string{Prefix + "healthcheck-interval": "10s"})
	require.Error(t, fault)
	page, err := template.New("page").Parse(contents(t, "testdata/page.md.tmpl"))
	require.NoError(t, err)
	var want strings.Builder
	require.NoError(t, page.Execute(&want, map[string]string{"Prefix": Prefix, "Fault": fault.Error(), "Reference": reference()}))
	if *update {
		require.NoError(t, os.WriteFile(pagePath, []byte(want.String()), 0o644))
	}
	assert.Equal(t, want.String(), contents(t, pagePath), "run: go test ./pkg/aws/internal/annotations -update")
}

// only returns annotations with one value, on the type that it is for.
func only(d declaration, text string) map[string]string {
	annotations := map[string]string{d.name: text}
	if d.only == network {
		annotations[Type] = "nlb"
	}
	return annotations
}

func TestEveryFaultNamesTheAnnotationItsValueAndWhatIsAllowed(t *testing.T) {
	for _, d := range declarations {
		_, err := Parse(only(d, ""))
		assert.NoError(t, err, "an empty %s is unset", d.name)
		if d.name == Type || d.name == Internal {
			continue
		}
		_, err = Parse(only(d, "no\x1b[2J good"))
		assert.EqualError(t, err, "annotation "+d.name+` is "no\x1b[2J good", but it must be `+strings.ReplaceAll(d.value.allowed, "`", ""))
	}
}

func TestValuesJustPastTheirLimitsAreRefused(t *testing.T) {
	for suffix, values := range map[string][]string{
		"healthcheck-interval":     {"4", "301", "1.5", "99999999999"},
		"healthcheck-port":         {"0", "65536"},
		"access-log-emit-interval": {"10"},
		"access-log-enabled":       {"true"},
		"proxy-protocol":           {"80"},
		"target-group-attributes":  {"proxy_protocol_v2.enabled=true"},
		"subnets":                  {strings.Repeat("x", 1<<18)},
		"additional-resource-tags": {"=v", "aws:x=1", "mooring.dev/retain=true", "elbv2.k8s.aws/cluster=prod", strings.Repeat("k", 129)},
	} {
		for _, value := range values {
			_, err := Parse(map[string]string{Prefix + suffix: value})
			require.Error(t, err, "%s=%.20s", suffix, value)
			assert.Less(t, len(err.Error()), 600)
		}
	}
}

func TestAnnotationsOfTheOtherTypeAreIgnoredOrRefused(t *testing.T) {
	o, err := Parse(map[string]string{Type: "nlb", Prefix + "proxy-protocol": "*", Prefix + "connection-idle-timeout": "junk"})
	require.NoError(t, err)
	assert.Equal(t, Options{Network: true}, o)
	_, err = Parse(map[string]string{Type: "nlb", Prefix + "extra-security-groups": "sg-1", Prefix + "healthcheck-protocol": "SSL"})
	assert.ErrorContains(t, err, "only for classic")
	assert.ErrorContains(t, err, "healthcheck-protocol")
}

func TestListsTolerateSpacesRepeatsAndStrayCommas(t *testing.T) {
	o, err := Parse(map[string]string{SecurityGroups: " sg-2, sg-1,,sg-2,", Prefix + "additional-resource-tags": "a = 1=2 ,b=,c,"})
	require.NoError(t, err)
	assert.Equal(t, Options{SecurityGroups: []string{"sg-2", "sg-1"}, Tags: tags.Map{"a": "1=2", "b": "", "c": ""}}, o)
}

func TestUpperCaseTCPIsTheOnlyOtherSpellingOfABackendProtocol(t *testing.T) {
	o, err := Parse(map[string]string{Prefix + "backend-protocol": "TCP"})
	require.NoError(t, err)
	assert.Equal(t, "tcp", o.BackendProtocol)
	_, err = Parse(map[string]string{Prefix + "backend-protocol": "HTTP"})
	assert.Error(t, err)
}

func FuzzParse(f *testing.F) {
	f.Add(uint8(3), "a=b,c")
	f.Add(uint8(8), "443,https")
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		o, err := Parse(only(declarations[int(index)%len(declarations)], text))
		if err != nil {
			assert.True(t, utf8.ValidString(err.Error()))
			assert.NotContains(t, err.Error(), "\x1b")
			return
		}
		assert.Empty(t, o.Tags.OtherController())
		assert.LessOrEqual(t, len(o.Tags), maxTags)
	})
}

// reference returns a Markdown table of all annotations.
func reference() string {
	var b strings.Builder
	b.WriteString("| Suffix | For | Values | Default | Meaning |\n|---|---|---|---|---|\n")
	for _, d := range declarations {
		help := d.help
		if d.strict {
			help += " An error on the other type."
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s | %s |\n", strings.TrimPrefix(d.name, Prefix), d.only, d.value.allowed, d.fallback, help)
	}
	return b.String()
}
