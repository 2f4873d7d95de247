package ccm

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/cloud"
)

func parse(t *testing.T, args ...string) (*options, error) {
	t.Helper()
	o, err := newOptions()
	require.NoError(t, err)
	flags := pflag.NewFlagSet(programName, pflag.ContinueOnError)
	for _, section := range o.flags().FlagSets {
		flags.AddFlagSet(section)
	}
	if err := flags.Parse(append([]string{"--cloud-provider=vsphere"}, args...)); err != nil {
		return nil, err
	}
	return o, o.validate()
}

func TestDefaultsDeleteStampedOrphansAndAllowBatching(t *testing.T) {
	o, err := parse(t)
	require.NoError(t, err)
	assert.Equal(t, cloud.SweepOptions{Grace: 10 * time.Minute}, o.cloudOptions().Sweep)
	assert.Equal(t, 5*time.Minute, o.sweep.interval)
	assert.EqualValues(t, 64, o.framework.ServiceController.ConcurrentServiceSyncs)
	assert.InDelta(t, 200, o.framework.Generic.ClientConnection.QPS, 0)
	assert.Equal(t, defaultClusterName, o.framework.KubeCloudShared.ClusterName)
}

func TestSweepFlagsReachTheBackEndAndACapOfZeroIsNotUnset(t *testing.T) {
	o, err := parse(t, "--sweep-mode=Report", "--sweep-grace=0", "--sweep-max-deletions=0", "--sweep-unstamped")
	require.NoError(t, err)
	assert.Equal(t, cloud.SweepOptions{ReportOnly: true, MaxDeletions: new(0), Unstamped: true}, o.cloudOptions().Sweep)
}

func TestABadFlagIsNamed(t *testing.T) {
	for _, arg := range []string{
		"--sweep-mode=dry-run", "--sweep-mode=", "--sweep-interval=0", "--sweep-interval=5", "--sweep-grace=-1s",
		"--sweep-max-deletions=-1", "--sweep-max-deletions=many", "--cluster-name=", "--cluster-name= ",
		"--concurrent-service-syncs=0", "--cloud-provider=", "--node-labels=a", "--node-labels=a b=c",
	} {
		_, err := parse(t, arg)
		flag, _, _ := strings.Cut(arg, "=")
		assert.ErrorContains(t, err, flag, arg)
	}
}

func TestWithoutTheServiceControllerTheSweeperNeverRepairsAndSweepsOnlyIfNamed(t *testing.T) {
	for _, tc := range []struct {
		mode          sweepMode
		controllers   string
		sweep, repair bool
	}{
		{modeDelete, "*", true, true},
		{modeReport, "*", true, true},
		{modeOff, "*", false, true},
		{modeDelete, "*,-service-lb-controller", false, false},
		{modeDelete, "sweeper", true, false},
		{modeOff, "sweeper", false, false},
	} {
		o := sweepOptions{mode: tc.mode}
		sweep, repair := o.jobs(strings.Split(tc.controllers, ","))
		assert.Equal(t, tc.sweep, sweep, "%+v", tc)
		assert.Equal(t, tc.repair, repair, "%+v", tc)
	}
}
