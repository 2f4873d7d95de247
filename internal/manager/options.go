package manager

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// controller is one part that --controllers can switch on.
type controller struct {
	name string
	// lease names the Lease that --leader-elect takes.
	lease    string
	addFlags func(*pflag.FlagSet)
	validate func() error
	setup    func(context.Context, manager.Manager) error
}

type options struct {
	known []controller

	controllers     []string
	kubeconfig      string
	leaderElect     bool
	leaderNamespace string
	metricsAddress  string
	probeAddress    string
	zap             zapOptions
}

func newOptions() *options { return &options{known: controllers()} }

func (o *options) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.controllers, "controllers", o.knownNames(), "`names` of the controllers to run")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default $KUBECONFIG, then ~/.kube/config, then the Pod's own account)")
	flags.BoolVar(&o.leaderElect, "leader-elect", false, "work only while holding a Lease, so that replicas take turns")
	flags.StringVar(&o.leaderNamespace, "leader-elect-resource-namespace", "", "`namespace` of the Lease (default the Pod's own)")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8080", "`address` that serves /metrics, or 0 for none")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "`address` that serves /healthz and /readyz, or 0 for none")
	for _, c := range o.known {
		c.addFlags(flags)
	}
	logging := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(logging)
	flags.AddGoFlag(logging.Lookup("v"))
	flags.AddGoFlag(logging.Lookup("vmodule"))
	o.zap.addFlags(flags)
}

func (o *options) knownNames() []string {
	names := make([]string, len(o.known))
	for i, c := range o.known {
		names[i] = c.name
	}
	slices.Sort(names)
	return names
}

// validate returns the controllers to run, of which there is at least one, or every fault in the flags.
func (o *options) validate() ([]controller, error) {
	var faults []error
	names := make([]string, len(o.controllers))
	for i, name := range o.controllers {
		names[i] = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(o.knownNames(), names[i]) {
			faults = append(faults, fmt.Errorf("--controllers: %q is not one of %s", name, strings.Join(o.knownNames(), ", ")))
		}
	}
	if len(names) == 0 {
		faults = append(faults, errors.New("--controllers: name at least one"))
	}
	chosen := slices.DeleteFunc(slices.Clone(o.known), func(c controller) bool { return !slices.Contains(names, c.name) })
	for _, c := range chosen {
		faults = append(faults, c.validate())
	}
	return chosen, errors.Join(faults...)
}
