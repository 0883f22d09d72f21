package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const megabyte = 1_000_000

type trial func() time.Duration

func timed(work func()) trial {
	return func() time.Duration {
		check(interrupted.Err())
		start := time.Now()
		work()
		return time.Since(start)
	}
}

// medians runs the trials in turn, so that a busy moment costs them all alike.
func medians(rounds int, trials ...trial) []time.Duration {
	samples := make([][]time.Duration, len(trials))
	for range rounds {
		for i, try := range trials {
			samples[i] = append(samples[i], try())
		}
	}
	var middles []time.Duration
	for _, times := range samples {
		slices.Sort(times)
		middles = append(middles, times[rounds/2])
	}
	return middles
}

func ms(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func peakRSS(pid int) string { return memory(pid, "VmHWM") }

// memory reads a size of the process alone, without its shells.
func memory(pid int, field string) string {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), field+":")
	var kib float64
	must(fmt.Sscan(rest, &kib))
	return fmt.Sprintf("%.0f MiB", kib/1024)
}

// cpuTime asks the scheduler, because clock ticks are too coarse for an idle process.
func cpuTime(pid int) (total time.Duration) {
	for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		var used time.Duration
		must(fmt.Sscan(string(must(os.ReadFile(thread))), &used))
		total += used
	}
	return total
}
