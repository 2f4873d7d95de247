package hack

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestControllerManagerIsBuiltOnceAgainstThePublishedLibraries(t *testing.T) {
	m := newMachine(t)
	stderr, _ := m.run("install-controller-manager.sh", 1)
	assert.Contains(t, stderr, "install kube-controller-manager 1.34 on PATH")
	assert.Empty(t, m.installs())

	m.add("go", `case "$1" in
list) printf '\tk8s.io/api v0.0.0\n\tk8s.io/api => ./staging/src/k8s.io/api\n' >"$CALLS.mod"; echo "$CALLS.mod" ;;
build) programs bin kube-controller-manager ;;
esac`)
	_, calls := m.run("install-controller-manager.sh", 0)
	assert.Contains(t, calls, "-replace=k8s.io/api=k8s.io/api@v0.34.3")
	assert.FileExists(t, m.tool("kube-controller-manager/kube-controller-manager"))

	_, calls = m.run("install-controller-manager.sh", 0)
	assert.Empty(t, calls)
}
