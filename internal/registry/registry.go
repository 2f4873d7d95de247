// Package registry makes a back end from the providers that are registered with k8s.io/cloud-provider.
package registry

import (
	"fmt"
	"io"

	cloudprovider "k8s.io/cloud-provider"
)

// Load returns the provider of this name. config may be nil. Backend is
// cloud.Backend, which cannot be named here because its package imports this one.
func Load[Backend cloudprovider.Interface](name string, config io.Reader) (backend Backend, err error) {
	if !cloudprovider.IsCloudProvider(name) {
		return backend, fmt.Errorf("unknown cloud provider %q", name)
	}
	provider, err := cloudprovider.GetCloudProvider(name, config)
	if err != nil {
		return backend, err
	}
	backend, ok := provider.(Backend)
	if !ok {
		return backend, fmt.Errorf("cloud provider %q keeps no inventory", name)
	}
	return backend, nil
}
