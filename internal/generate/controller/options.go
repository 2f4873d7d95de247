package controller

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

// LeaderElectionID names the Lease of a manager that only generates.
const LeaderElectionID = "generate.mooring.dev"

// Options are the controller's flags.
type Options struct {
	// Interval is the longest time between two passes over a generator.
	Interval time.Duration
}

// AddFlags registers the flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.Interval, "generate-interval", 5*time.Minute,
		"how often each generator's objects are checked against the API server, whatever the watches say")
}

// Validate reports a flag that makes no sense.
func (o *Options) Validate() error {
	if o.Interval < time.Second {
		return fmt.Errorf("--generate-interval: %s is less than 1s", o.Interval)
	}
	return nil
}
