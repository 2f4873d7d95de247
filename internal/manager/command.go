// Package manager wires mooring-manager: flags, the connection and the controllers.
package manager

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/mooring-project/mooring/internal/cluster"
	"github.com/mooring-project/mooring/internal/version"
)

const programName = "mooring-manager"

// NewCommand returns the program, which runs until its context ends.
func NewCommand() *cobra.Command {
	o := newOptions()
	command := &cobra.Command{
		Use:  programName,
		Long: "Mooring's manager makes objects inside the cluster, and removes them once nothing wants them.",
		Example: `  # Run the generators against the cluster of your kubeconfig
  mooring-manager --controllers=generate

  # In a Deployment with several replicas
  mooring-manager --controllers=generate --leader-elect`,
		Version:      version.String(),
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(command *cobra.Command, _ []string) error { return run(command.Context(), o) },
	}
	o.addFlags(command.Flags())
	return command
}

func run(ctx context.Context, o *options) error {
	chosen, err := o.validate()
	if err != nil {
		return err
	}
	// controller-runtime's caches use its global logger whatever their context has, and they list Secrets.
	ctx = cluster.WithoutBodies(klog.NewContext(ctx, o.zap.install()))
	log.SetLogger(klog.FromContext(ctx))
	config, err := o.restConfig()
	if err != nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		// The controllers' contexts would otherwise have klog's own logger, which logs bodies.
		BaseContext:                   func() context.Context { return context.WithoutCancel(ctx) },
		Metrics:                       metricsserver.Options{BindAddress: o.metricsAddress},
		HealthProbeBindAddress:        o.probeAddress,
		LeaderElection:                o.leaderElect,
		LeaderElectionID:              chosen[0].lease,
		LeaderElectionNamespace:       o.leaderNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return fmt.Errorf("starting the manager: %w", err)
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return fmt.Errorf("adding the probes: %w", err)
	}
	for _, c := range chosen {
		if err := c.setup(ctx, mgr); err != nil {
			return fmt.Errorf("starting the %s controller: %w", c.name, err)
		}
	}
	return mgr.Start(ctx)
}

// restConfig finds the cluster as kubectl does, then as a Pod does, and never falls back on localhost.
func (o *options) restConfig() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = o.kubeconfig, nil, false
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is named: pass --kubeconfig, set KUBECONFIG, or run in a Pod")
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	// The controllers bound their own concurrency, and the API server's priority and fairness sets the pace.
	config.QPS = -1
	return config, nil
}
