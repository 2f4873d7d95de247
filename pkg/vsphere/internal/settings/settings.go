// Package settings declares, reads and checks the vSphere cloud-config.
package settings

import (
	"io"

	"github.com/mooring-project/mooring/internal/config"
)

// Settings is a valid cloud-config with the environment applied.
type Settings struct {
	// NSXT is nil when no NSX manager is configured.
	NSXT *NSXT
	// LoadBalancer is nil when load balancing is off. Otherwise NSXT is set too.
	LoadBalancer *LoadBalancer
	Warnings     []string
	// Effective lists each value with its source. Secrets are hidden.
	Effective []config.Setting
}

var schema = config.Schema{
	nsxtSection,
	loadBalancerSection,
	classSection,
	{Name: "Global", YAMLName: "global", Unused: true},
	{Name: "VirtualCenter", YAMLName: "vcenter", Named: true, Unused: true},
	{Name: "Labels", YAMLName: "labels", Unused: true},
	{Name: "Nodes", YAMLName: "nodes", Unused: true},
	{Name: "Route", YAMLName: "route", Unused: true},
}

// Load reads a cloud-config in INI or YAML. Either argument may be nil.
// The error lists every fault, one to a line, and shows no secret.
func Load(r io.Reader, lookupEnv func(string) (string, bool)) (*Settings, error) {
	file, err := schema.Read(r, lookupEnv)
	if err != nil {
		return nil, err
	}
	manager := file.Section(nsxtSection)
	s := &Settings{NSXT: readNSXT(manager), LoadBalancer: readLoadBalancer(file)}
	if s.LoadBalancer != nil && s.NSXT == nil {
		file.Section(loadBalancerSection).Errorf(nil,
			"load balancing needs the %s section, with a host and credentials", manager.Title())
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	s.Warnings, s.Effective = file.Warnings(), file.Effective()
	return s, nil
}
