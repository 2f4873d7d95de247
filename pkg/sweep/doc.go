// Package sweep is the one way to delete.
//
// NewPlan, a pure function, gives each resource a verdict and selects the
// orphans that may go. An Engine feeds it from an Inventory and an
// OwnerSource, and applies the plan in dependency order.
package sweep
