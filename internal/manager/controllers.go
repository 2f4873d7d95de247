package manager

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	generate "github.com/mooring-project/mooring/internal/generate/controller"
)

// controllers lists them all. The manager takes the Lease of the first one that runs.
func controllers() []controller {
	var generating generate.Options
	return []controller{
		{
			name:     "generate",
			lease:    generate.LeaderElectionID,
			addFlags: generating.AddFlags,
			validate: generating.Validate,
			setup:    func(ctx context.Context, mgr manager.Manager) error { return generate.Setup(ctx, mgr, generating) },
		},
	}
}
