package soak

import (
	"flag"
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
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
	slog.SetLogLoggerLevel(slog.LevelWarn) // or each refusal is logged
	bin := testenv.Build()
	code := m.Run()
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

func TestSoak(t *testing.T) {
	r := &run{T: t, world: newWorld(t)}
	// The warm-up does everything once, so that what is made on first use is in the baseline.
	r.everyKind(func(k kind, random *rand.Rand) { r.live(k, random, slices.Values(k.steps)) })
	r.world.server.checkEveryToolWasCalled(t)
	before := steadyUsage()

	r.operations.Store(0)
	r.lives.Store(0)
	end := time.Now().Add(*duration)
	r.everyKind(func(k kind, random *rand.Rand) {
		for time.Now().Before(end) {
			r.live(k, random, pacedSteps(k.steps, random, end))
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

// pacedSteps chooses the steps of one session, and pauses before each.
func pacedSteps(steps []step, random *rand.Rand, end time.Time) iter.Seq[step] {
	return func(yield func(step) bool) {
		for left := 1 + random.IntN(maxSteps); left > 0 && time.Now().Before(end); left-- {
			time.Sleep(time.Duration(random.Int64N(int64(2 * pace))))
			if !yield(steps[random.IntN(len(steps))]) {
				return
			}
		}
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
	for _, link := range r.world.links {
		link.Cut() // it remembers every connection until then
	}
	r.world.server.checkTrail(r.T)
}

// live takes one session from opening to closing, in a goroutine of its own so that a wrong answer ends only that.
func (r *run) live(k kind, random *rand.Rand, steps iter.Seq[step]) {
	l := &life{world: r.world, kind: k, random: random}
	t := &lenient{TB: r.T, run: r, kind: k.name}
	var living sync.WaitGroup
	living.Go(func() {
		time.Sleep(pace)
		r.lives.Add(1)
		defer l.close()
		l.open(t, "")
		for do := range steps {
			t.steps = append(t.steps, do)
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
	// steps are those begun so far, since a fault may come from an earlier one.
	steps []step
}

func (t *lenient) Fatal(args ...any) {
	t.Helper()
	if t.run.wrong.Add(1) <= maxReports {
		t.Errorf("%s, after %v: %s", t.kind, t.steps, fmt.Sprint(args...))
	}
	runtime.Goexit()
}

func (t *lenient) Fatalf(format string, args ...any) {
	t.Helper()
	t.Fatal(fmt.Sprintf(format, args...))
}
