// Package nsxstage sets the stage with the NSX-T simulator as its cloud.
package nsxstage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/mooring-project/mooring/test/nsxsim"
	"github.com/mooring-project/mooring/test/stage"
)

const (
	// Provider names the back end, and its folder of manifests.
	Provider = "vsphere"
	// ClusterName is the cluster's name in NSX.
	ClusterName = "prod"
	// PrivateClass takes its addresses from the simulator's second pool.
	PrivateClass = "private"

	secretName      = "nsx-credentials"
	annotationClass = "loadbalancer.vmware.io/class"
)

// The classes come last, so that a caller can append one.
const cloudConfig = `nsxt:
  host: %q
  caFile: %q
  secretName: ` + secretName + `
  secretNamespace: kube-system
loadBalancer:
  size: SMALL
  tier1GatewayPath: ` + nsxsim.Gateway1 + `
  ipPoolName: ` + nsxsim.Pool1Name + `
  tcpAppProfileName: ` + nsxsim.TCPProfileName + `
  udpAppProfileName: ` + nsxsim.UDPProfileName + `
loadBalancerClass:
  ` + PrivateClass + `:
    ipPoolName: ` + nsxsim.Pool2Name + `
`

// Stage is a cluster with an NSX-T simulator.
type Stage struct {
	*stage.Stage
	NSX *nsxsim.Sim
}

// New connects a cluster to a simulator, with files in dir. The cluster gets
// the shipped RBAC and the login's Secret.
func New(ctx context.Context, cluster *stage.Cluster, sim *nsxsim.Sim, dir string) (*Stage, error) {
	kubeconfig, err := cluster.GrantRights(ctx, Provider)
	if err != nil {
		return nil, err
	}
	s := &Stage{NSX: sim, Stage: &stage.Stage{
		Cluster: cluster, Dir: dir, ControllerKubeconfig: kubeconfig, Env: blankOverrides(),
		Provider: Provider, CloudConfig: filepath.Join(dir, "vsphere.yaml"), ClusterName: ClusterName,
	}}
	caFile := filepath.Join(dir, "nsx-ca.crt")
	return s, errors.Join(
		os.WriteFile(caFile, sim.CAPEM(), 0o600),
		os.WriteFile(s.CloudConfig, fmt.Appendf(nil, cloudConfig, sim.Host(), caFile), 0o600),
		s.StorePassword(ctx, nsxsim.Password),
	)
}

// blankOverrides keeps the developer's own variables from pointing a program at a real manager.
func blankOverrides() []string {
	var env []string
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "NSXT_") || strings.HasPrefix(name, "VSPHERE_") {
			env = append(env, name+"=")
		}
	}
	return env
}

// StorePassword writes the Secret that the cloud-config names.
func (s *Stage) StorePassword(ctx context.Context, password string) error {
	secret := applyv1.Secret(secretName, metav1.NamespaceSystem).
		WithData(map[string][]byte{"username": []byte(nsxsim.User), "password": []byte(password)})
	_, err := s.Client.CoreV1().Secrets(metav1.NamespaceSystem).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "stage", Force: true})
	return err
}

// InClass puts a Service in a load-balancer class of the cloud-config.
func InClass(name string) stage.Edit { return stage.Annotated(annotationClass, name) }

// PartsOf returns the paths of the objects that are tagged for a Service of this cluster's name, sorted.
func (s *Stage) PartsOf(service string) []string {
	var paths []string
	for _, object := range s.NSX.Tagged("service", stage.Namespace+"/"+service) {
		if object.Tag("cluster") == s.ClusterName {
			paths = append(paths, object.Path)
		}
	}
	return paths
}
