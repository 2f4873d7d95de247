// Package e2e drives the built programs against a real API server. The tests
// take turns with one cluster; each has its own simulator and controllers.
package e2e

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mooring-project/mooring/test/stage"
)

var shared struct {
	once    sync.Once
	dir     string
	cluster *stage.Cluster
	err     error
}

func TestMain(m *testing.M) {
	code := m.Run()
	if shared.cluster != nil {
		shared.cluster.Stop()
	}
	if code == 0 {
		_ = os.RemoveAll(shared.dir)
	} else if shared.dir != "" {
		fmt.Println("the API server's logs are kept in", shared.dir)
	}
	os.Exit(code)
}

// sharedCluster lends the cluster to a test, and empties it afterwards.
func sharedCluster(t testing.TB) *stage.Cluster {
	t.Helper()
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "mooring-e2e-"); shared.err == nil {
			shared.cluster, shared.err = stage.StartCluster(t.Context(), shared.dir)
		}
	})
	require.NoError(t, shared.err)
	t.Cleanup(func() { empty(t, shared.cluster) })
	return shared.cluster
}

func empty(t testing.TB, cluster *stage.Cluster) {
	ctx := context.WithoutCancel(t.Context())
	services, err := cluster.Services().List(ctx, metav1.ListOptions{FieldSelector: "metadata.name!=kubernetes"})
	require.NoError(t, err)
	for _, service := range services.Items {
		require.NoError(t, cluster.ForceDelete(ctx, service.Name))
	}
	now, all := metav1.DeleteOptions{}, metav1.ListOptions{}
	require.NoError(t, cluster.Client.CoreV1().Nodes().DeleteCollection(ctx, now, all))
	require.NoError(t, cluster.Client.CoreV1().Events(metav1.NamespaceSystem).DeleteCollection(ctx, now, all))
	require.NoError(t, cluster.PauseSweeps(ctx, false))
	require.NoError(t, freeLease(ctx, cluster))
}
