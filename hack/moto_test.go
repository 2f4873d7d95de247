package hack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	condaMoto = `until [ "$1" = --prefix ]; do shift; done; programs "$2/bin" moto_server`
	// python stands for python3, and for its copy in the venv.
	python = `case "$2" in
venv) mkdir -p "$3/bin"; cp "$0" "$3/bin/python" ;;
pip) programs "${0%/*}" moto_server ;;
esac`
)

func TestMotoIsInstalledOnceByTheFirstMethodThatWorks(t *testing.T) {
	for name, test := range map[string]struct {
		programs map[string]string
		want     string
	}{
		"micromamba":       {map[string]string{"micromamba": condaMoto, "python3": python}, "moto=5.1.22 flask flask-cors"},
		"micromamba fails": {map[string]string{"micromamba": "exit 1", "python3": python}, "pip install --quiet moto[server]==5.1.22"},
		"broken on PATH":   {map[string]string{"moto_server": "exit 127", "python3": python}, "python3 -m venv"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			for name, body := range test.programs {
				m.add(name, body)
			}

			_, calls := m.run("install-moto.sh", 0)
			assert.Contains(t, calls, test.want)

			_, calls = m.run("install-moto.sh", 0)
			assert.Empty(t, calls)
			assert.FileExists(t, m.tool("moto/moto_server"))
		})
	}
}

func TestMotoOnPathIsUsed(t *testing.T) {
	m := newMachine(t)
	m.add("micromamba", condaMoto)
	m.add("moto_server", "")

	m.run("install-moto.sh", 0)

	assert.Empty(t, m.installs())
}

func TestFailedMotoInstallSaysWhatToInstall(t *testing.T) {
	m := newMachine(t)

	stderr, _ := m.run("install-moto.sh", 1)

	assert.Contains(t, stderr, "moto[server]==5.1.22")
	assert.Empty(t, m.installs())
}
