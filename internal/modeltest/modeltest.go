// Package modeltest plays random histories of two clusters that share a name
// and a cloud, and holds a back end to its promise at every step.
//
// What must survive and what must go is worked out from the history and from
// the simulator's own state. No verdict of the back end is ever consulted.
package modeltest

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/mooring-project/mooring/internal/faulttest"
)

const (
	// envSoak, when 1, plays new histories until the time is up.
	envSoak = "MOORING_SOAK"
	envTime = "MOORING_SOAK_TIME"
	envSeed = "MOORING_SOAK_SEED"
	// envReplay holds the seed of one history to play, and to shrink if it fails.
	envReplay = "MOORING_REPLAY"

	// defaultTime is how long a soak lasts, and the most that a replay spends on shrinking.
	defaultTime = "10m"
	// maxFailures ends a soak early: further histories would mostly show the same bug.
	maxFailures = 10
)

// Cloud is a simulated cloud that can show all that it holds.
type Cloud interface {
	faulttest.Cloud
	Observe() State
}

// Config describes a back end's test.
type Config struct {
	// Name is the value of CLOUD that makes "make soak" run this test.
	Name string
	// Clouds each return an empty cloud. Seeds take them in turn.
	Clouds []func(*testing.T) Cloud
	// Flavours are the kinds of load balancer that a new Service chooses from, if there are several.
	Flavours []func(*v1.Service)
	// Edits are changes to a Service that only this back end can serve.
	Edits []func(*v1.Service)
	// NeededToTakeOver names the calls without whose permission, as the manual says, a retained
	// load balancer is not found. They are not denied to a Service that may have one.
	NeededToTakeOver []string
	// Histories is how many an ordinary run plays, and Workers how many are played at once.
	Histories, Workers int
}

// Run plays the same few histories each time, unless the environment asks for a soak or a replay.
func Run(t *testing.T, config Config) {
	switch {
	case os.Getenv(envReplay) != "":
		replay(t, config, seedIn(t, envReplay))
	case os.Getenv(envSoak) == "1":
		soak(t, config)
	default:
		playSeeds(t, config, 1, func(seed int) bool { return seed <= config.Histories })
	}
}

func seedIn(t *testing.T, variable string) int {
	seed, err := strconv.Atoi(os.Getenv(variable))
	require.NoError(t, err, variable)
	require.Positive(t, seed, variable)
	return seed
}

func timeAllowed(t *testing.T) time.Duration {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv(envTime), defaultTime))
	require.NoError(t, err, envTime)
	return duration
}

func soak(t *testing.T, config Config) {
	first, duration := 1+rand.IntN(1e9), timeAllowed(t)
	if os.Getenv(envSeed) != "" {
		first = seedIn(t, envSeed)
	}
	t.Logf("soaking for %s from seed %d", duration, first)
	end := time.Now().Add(duration)
	playSeeds(t, config, first, func(seed int) bool { return seed == first || time.Now().Before(end) })
}

// playSeeds plays one history for each seed from the first on, while there are more.
func playSeeds(t *testing.T, config Config, first int, more func(seed int) bool) {
	var histories, steps, faults, failures, taken atomic.Int64
	next := func() int { return first + int(taken.Add(1)) - 1 }
	var workers sync.WaitGroup
	for range config.Workers {
		workers.Go(func() {
			for seed := next(); more(seed) && failures.Load() < maxFailures; seed = next() {
				passed := t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
					w := newWorld(t, config, seed)
					if err := w.play(scripts().Example(seed)); err != nil {
						t.Errorf("%v\n\nTo play it again and shrink it: make soak CLOUD=%s REPLAY=%d", err, config.Name, seed)
					}
					histories.Add(1)
					steps.Add(int64(w.steps))
					faults.Add(int64(w.faults))
				})
				if !passed {
					failures.Add(1)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("played %d histories: %d steps, %d faults struck", histories.Load(), steps.Load(), faults.Load())
}

// replay leaves the history to rapid.Check, which draws the same one from the same seed.
// It takes its settings from flags alone, and plays one history at a time.
func replay(t *testing.T, config Config, seed int) {
	settings := map[string]string{"seed": strconv.Itoa(seed), "checks": "1", "nofailfile": "true", "shrinktime": timeAllowed(t).String()}
	for name, value := range settings {
		require.NoError(t, flag.Set("rapid."+name, value))
	}
	rapid.Check(t, func(rt *rapid.T) {
		s := scripts().Draw(rt, "script")
		var err error
		t.Run("attempt", func(t *testing.T) { err = newWorld(t, config, seed).play(s) })
		if err != nil {
			// rapid shrinks only what fails twice with the same message, and ids differ from run to run.
			rt.Log(err)
			rt.Fatal("a promise was broken")
		}
	})
}
