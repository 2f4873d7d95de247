// Package metrics declares every metric of Mooring's own.
//
// A series appears when its work starts, so a replica that waits for the Lease
// shows none. A counter appears at 0 as early as its labels are known, since
// increase() cannot see an event that creates a series.
package metrics
