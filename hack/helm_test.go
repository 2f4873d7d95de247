package hack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHelmIsInstalledOnceByTheFirstMethodThatWorks(t *testing.T) {
	for want, installer := range map[string][2]string{
		"kubernetes-helm=":          {"micromamba", `until [ "$1" = --prefix ]; do shift; done; programs "$2/bin" helm`},
		"helm.sh/helm/v4/cmd/helm@": {"go", `programs "$GOBIN" helm`},
	} {
		m := newMachine(t)
		stderr, _ := m.run("install-helm.sh", 1)
		assert.Contains(t, stderr, "Install Helm")

		m.add(installer[0], installer[1])
		_, calls := m.run("install-helm.sh", 0)
		assert.Contains(t, calls, want)
		assert.FileExists(t, m.tool("helm/helm"))

		_, calls = m.run("install-helm.sh", 0)
		assert.Empty(t, calls)
	}
}
