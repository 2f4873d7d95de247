package ccm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mooring-project/mooring/pkg/cloud"
)

const defaultSweepInterval = 5 * time.Minute

type sweepMode string

const (
	modeDelete sweepMode = "delete"
	modeReport sweepMode = "report"
	modeOff    sweepMode = "off"
)

func (m *sweepMode) String() string { return string(*m) }
func (m *sweepMode) Type() string   { return "mode" }

func (m *sweepMode) Set(text string) error {
	mode := sweepMode(strings.ToLower(text))
	if !slices.Contains([]sweepMode{modeDelete, modeReport, modeOff}, mode) {
		return errors.New("must be delete, report or off")
	}
	*m = mode
	return nil
}

// optionalCount tells a flag that was not given from one that is 0.
type optionalCount struct{ value *int }

func (c *optionalCount) Type() string { return "int" }

func (c *optionalCount) String() string {
	if c.value == nil {
		return ""
	}
	return strconv.Itoa(*c.value)
}

func (c *optionalCount) Set(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return errors.New("must be a whole number, 0 or more")
	}
	c.value = &count
	return nil
}

type sweepOptions struct {
	mode            sweepMode
	interval, grace time.Duration
	maxDeletions    optionalCount
	unstamped       bool
}

func defaultSweepOptions() sweepOptions {
	return sweepOptions{mode: modeDelete, interval: defaultSweepInterval, grace: cloud.DefaultGrace}
}

func (o *sweepOptions) addFlags(flags *pflag.FlagSet) {
	flags.Var(&o.mode, "sweep-mode",
		"What to do about orphans: delete, report (log and count them) or off. Live Services are repaired in every mode.")
	flags.DurationVar(&o.interval, "sweep-interval", o.interval,
		"The time between sweeps, and between repairs, plus up to a tenth at random.")
	flags.DurationVar(&o.grace, "sweep-grace", o.grace,
		"An orphan is deleted only after two sweeps, at least this far apart, have seen it.")
	flags.Var(&o.maxDeletions, "sweep-max-deletions",
		"A sweep that would remove the parts of more Services than this deletes nothing. "+
			"If unset, the cap is 10 or a fifth of the Services, whichever is more.")
	flags.BoolVar(&o.unstamped, "sweep-unstamped", o.unstamped,
		"Also delete the orphans that lack this cluster's stamp, such as those that the upstream provider left.")
}

func (o *sweepOptions) validate() (errs []error) {
	if o.interval <= 0 {
		errs = append(errs, fmt.Errorf("--sweep-interval must be positive, not %s; to stop sweeps, use --sweep-mode=off", o.interval))
	}
	if o.grace < 0 {
		errs = append(errs, fmt.Errorf("--sweep-grace must be 0 or more, not %s", o.grace))
	}
	return errs
}

func (o *sweepOptions) forBackend() cloud.SweepOptions {
	return cloud.SweepOptions{
		ReportOnly:   o.mode != modeDelete,
		Grace:        o.grace,
		MaxDeletions: o.maxDeletions.value,
		Unstamped:    o.unstamped,
	}
}
