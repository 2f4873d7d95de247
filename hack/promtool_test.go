package hack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPromtoolIsInstalledOnceByTheFirstMethodThatWorks(t *testing.T) {
	for want, programs := range map[string]map[string]string{
		"download prometheus": {"apt-get": `case "$*" in *"download promtool") exit 100 ;; esac`, "dpkg-deb": "programs usr/bin promtool"},
		"go build":            {"apt-get": "exit 100", "go": `[ "$1" != build ] || programs bin promtool`},
	} {
		m := newMachine(t)
		for name, body := range programs {
			m.add(name, body)
		}

		_, calls := m.run("install-promtool.sh", 0)
		assert.Contains(t, calls, want)

		_, calls = m.run("install-promtool.sh", 0)
		assert.Empty(t, calls)
		assert.FileExists(t, m.tool("promtool/promtool"))
	}
}

func TestFailedPromtoolInstallSaysWhatToInstall(t *testing.T) {
	m := newMachine(t)

	stderr, _ := m.run("install-promtool.sh", 1)

	assert.Contains(t, stderr, "It comes with Prometheus")
	assert.Empty(t, m.installs())
}
