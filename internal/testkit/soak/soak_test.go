package soak

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pty-mcp/internal/testkit/testenv"
)

var (
	duration = flag.Duration("soak", 3*time.Second, "how long to work")
	seed     = flag.Uint64("seed", 1, "the seed of the workers' choices")
)

const (
	// pace is the mean pause between a worker's operations, which leaves the machine usable.
	pace = 150 * time.Millisecond
	// maxSteps bounds the operations of one session.
	maxSteps = 24
	// maxReports keeps a fault that repeats from filling the log.
	maxReports = 20
)

func TestMain(m *testing.M) {
	bin := testenv.Build()
	code := m.Run()
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

func TestSoak(t *testing.T) {
	r := &run{T: t, world: newWorld(t)}
	// The warm-up does everything once, so that what is made on first use is in the baseline.
	r.everyKind(func(k kind, random *rand.Rand) { r.live(k, random, k.steps) })
	before := steadyUsage()

	r.operations.Store(0)
	r.lives.Store(0)
	end := time.Now().Add(*duration)
	r.everyKind(func(k kind, random *rand.Rand) {
		for time.Now().Before(end) {
			steps := make([]step, 1+random.IntN(maxSteps))
			for i := range steps {
				steps[i] = k.steps[random.IntN(len(k.steps))]
			}
			r.live(k, random, steps)
		}
	})

	after := steadyUsage()
	for deadline := time.Now().Add(testenv.Patience); after.exceeds(before) && time.Now().Before(deadline); {
		after = steadyUsage()
	}
	t.Logf("%v, seed %d: %d operations in %d sessions, %d wrong; before: %v; after: %v",
		*duration, *seed, r.operations.Load(), r.lives.Load(), r.wrong.Load(), before, after)
	if after.exceeds(before) {
		t.Errorf("the process is not back where it began (the heap may grow by %d MiB)", heapMargin>>20)
		_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
	}
}

// run is one soak and its counts.
type run struct {
	*testing.T
	world                    *world
	operations, lives, wrong atomic.Int64
}

// everyKind runs a worker for each kind of session, and waits for them all.
func (r *run) everyKind(work func(kind, *rand.Rand)) {
	var workers sync.WaitGroup
	for i, k := range r.world.kinds {
		workers.Go(func() { work(k, rand.New(rand.NewPCG(*seed, uint64(i)))) })
	}
	workers.Wait()
	r.world.lab.Cut() // the link remembers every connection until it is cut
}

// live takes one session from opening to closing, in a goroutine of its own so that a wrong answer ends only that.
func (r *run) live(k kind, random *rand.Rand, steps []step) {
	l := &life{world: r.world, kind: k, random: random}
	t := &lenient{TB: r.T, run: r, kind: k.name}
	var living sync.WaitGroup
	living.Go(func() {
		time.Sleep(pace)
		r.lives.Add(1)
		l.open(t, "")
		defer l.close()
		for _, do := range steps {
			time.Sleep(time.Duration(random.Int64N(int64(2 * pace))))
			do(l)
			r.operations.Add(1)
		}
	})
	living.Wait()
}

// lenient turns a fatal failure into an error that ends only the calling goroutine.
type lenient struct {
	testing.TB
	run  *run
	kind string
}

func (t *lenient) Fatal(args ...any) {
	t.Helper()
	if t.run.wrong.Add(1) <= maxReports {
		t.Errorf("%s: %s", t.kind, fmt.Sprint(args...))
	}
	runtime.Goexit()
}

func (t *lenient) Fatalf(format string, args ...any) {
	t.Helper()
	t.Fatal(fmt.Sprintf(format, args...))
}
