// Package controller runs Generators and ClusterGenerators.
package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Setup adds the controller to a manager.
func Setup(context.Context, manager.Manager, Options) error { return nil }
