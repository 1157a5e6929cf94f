package progress

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/athrun/athrun/internal/event/timeline"
)

func TestLine(t *testing.T) {
	for got, want := range map[string]string{
		Line(1000, 91_000, 500):     "Processed 1000 of 91000 events (500 events/s, 3m01s left)",
		Line(3, 10, 0.25):           "Processed 3 of 10 events (0.250 events/s, 29s left)",
		Line(10, 10, 200):           "Processed 10 of 10 events (200 events/s)",
		Line(7, -1, 200):            "Processed 7 events (200 events/s)",
		Line(0, 5, 0):               "Processed 0 of 5 events (0 events/s)",
		Line(1, math.MaxInt64, 1e3): "Processed 1 of 9223372036854775807 events (1000 events/s)",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheBarFitsAnyTerminal(t *testing.T) {
	for _, b := range []*Bar{{}, {ascii: true}} {
		for columns := range 200 {
			for _, expected := range []int64{-1, 0, 10, 40_000, math.MaxInt64} {
				line := b.render(10_000, expected, 1234, time.Minute, columns)
				if width := utf8.RuneCountInString(line); width >= max(1, columns) || b.ascii && width != len(line) {
					t.Fatalf("in %d columns: %q", columns, line)
				}
			}
		}
	}
	for columns, want := range map[int]string{
		80: " 25% [######--------------------] 10,000/40,000  1.23k events/s  25s left",
		55: " 25% 10,000/40,000  1.23k events/s  25s left",
		40: " 25% 1.23k events/s  25s left",
	} {
		if got := (&Bar{ascii: true}).render(10_000, 40_000, 1234, 0, columns); got != want {
			t.Errorf("in %d columns: got %q, want %q", columns, got, want)
		}
	}
}

// screen is what a terminal shows after some output.
func screen(output string) string {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		parts := strings.Split(line, eraseLine)
		lines[i] = parts[len(parts)-1]
	}
	return strings.Join(lines, "\n")
}

func TestMessagesScrollAboveTheBar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		b, began := &Bar{terminal: &terminal, ascii: true, columns: func() int { return 40 }}, time.Now()
		expect := func(want string) {
			t.Helper()
			b.mu.Lock()
			defer b.mu.Unlock()
			if got := screen(terminal.String()); got != want {
				t.Errorf("the screen is %q, want %q", got, want)
			}
		}
		log := b.Above(&terminal)
		stop := b.Watch(timeline.Loop{Expected: 1000, Ended: func() int64 { return int64(time.Since(began) / (10 * time.Millisecond)) }})
		fmt.Fprintln(log, "first")
		expect("first\n")
		time.Sleep(2500 * time.Millisecond)
		fmt.Fprintln(log, "second")
		expect("first\nsecond\n 24% 100 events/s  8s left")
		stop()
		fmt.Fprintln(log, "third")
		expect("first\nsecond\nthird\n")
	})
}

func TestThePaceFollowsAChangeAndOutlastsSlowEvents(t *testing.T) {
	final := func(length time.Duration, done func(seconds float64) float64) (rate float64) {
		var p pace
		for at := redrawPeriod; at <= length; at += redrawPeriod {
			rate = p.update(at, int64(done(at.Seconds())))
		}
		return rate
	}
	if rate := final(5*time.Minute, func(s float64) float64 { return 1000*min(s, 100) + 100*max(s-100, 0) }); math.Abs(rate-100) > 1 {
		t.Errorf("after slowing to 100 events a second, the rate is %v", rate)
	}
	if rate := final(59*time.Minute, func(s float64) float64 { return s / 120 }); math.Abs(rate*120-1) > 0.15 {
		t.Errorf("at an event in 120 s, the rate is one in %v s", 1/rate)
	}
}
