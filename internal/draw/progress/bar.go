package progress

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/athrun/athrun/internal/amount"
	"github.com/athrun/athrun/internal/event/timeline"
)

const (
	// redrawPeriod is also how long a job must last to get a bar at all.
	redrawPeriod = 200 * time.Millisecond
	// memory is how far back the rate looks, so that the time left follows a job that changes pace.
	memory = 20 * time.Second

	eraseLine = "\r\x1b[K"
)

// Bar draws the event loop's progress on a terminal's last line. Libraries of bars, such as mpb, hold
// other output back until their next redraw, and the last lines of a job that crashes must not wait.
type Bar struct {
	terminal io.Writer
	// columns is the terminal's present width; 0 if nothing should be drawn now.
	columns func() int
	ascii   bool

	mu    sync.Mutex
	shown string // the line on the screen, if any
}

// NewBar returns a bar on out, or nil if that is not a terminal that can erase a line. It is nil
// too if the job's log goes into a pipe, whose reader may be writing to the same terminal.
func NewBar(out, log io.Writer) *Bar {
	if !IsTerminal(out) || os.Getenv("TERM") == "dumb" || isPipe(log) {
		return nil
	}
	fd := int(out.(*os.File).Fd())
	return &Bar{terminal: out, ascii: !localeIsUTF8(), columns: func() int {
		if inBackground(fd) {
			return 0
		}
		if columns, _, err := term.GetSize(fd); err == nil && columns > 0 {
			return columns
		}
		return 80
	}}
}

// IsTerminal reports whether a person is reading out as it is written.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func isPipe(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

func localeIsUTF8() bool {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToUpper(os.Getenv(name)); locale != "" {
			return strings.Contains(locale, "UTF-8") || strings.Contains(locale, "UTF8")
		}
	}
	return false
}

// Watch is a timeline.Watcher. The bar is gone when its result returns.
func (b *Bar) Watch(loop timeline.Loop) (stop func()) {
	var pace pace
	stopTicks := loop.Every(redrawPeriod, func(elapsed time.Duration, done int64) {
		b.show(b.render(done, loop.Expected, pace.update(elapsed, done), elapsed, b.columns()))
	})
	return func() {
		stopTicks()
		b.show("")
	}
}

// The bar's own writes are unchecked: a terminal that has gone is no reason to fail a job.
func (b *Bar) show(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if line != b.shown {
		_, _ = io.WriteString(b.terminal, eraseLine+line)
	}
	b.shown = line
}

// Above returns a writer for whole lines that may share the bar's terminal. They appear at once, so
// none is lost if the process is killed.
func (b *Bar) Above(log io.Writer) io.Writer { return above{b, log} }

type above struct {
	bar *Bar
	log io.Writer
}

func (a above) Write(lines []byte) (int, error) {
	b := a.bar
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.shown == "" {
		return a.log.Write(lines)
	}
	_, _ = io.WriteString(b.terminal, eraseLine)
	n, err := a.log.Write(lines)
	_, _ = io.WriteString(b.terminal, b.shown)
	return n, err
}

// render stays clear of the last column, where a terminal would wrap. The less room there is, the
// more it leaves out: first the bar, then the counts.
func (b *Bar) render(done, expected int64, rate float64, elapsed time.Duration, columns int) string {
	const narrowest, widest, figures = 10, 40, 30
	speed := amount.Rate(rate) + " events/s"
	if expected <= 0 {
		return clip(fmt.Sprintf("%s events  %s  %s", amount.Count(done), speed, amount.Clock(elapsed)), columns-1)
	}
	if left, ok := timeLeft(done, expected, rate); ok {
		speed += "  " + left + " left"
	}
	share, total := min(1, float64(done)/float64(expected)), amount.Count(expected)
	percent, counts := fmt.Sprintf("%3d%%", int(100*share)), fmt.Sprintf("%*s/%s", len(total), amount.Count(done), total)
	// The figures get fixed room, so that the bar does not twitch with them.
	switch room := columns - 1 - len(percent) - len(counts) - figures - 6; {
	case room >= narrowest:
		return clip(fmt.Sprintf("%s %s %s  %s", percent, b.gauge(share, min(room, widest)), counts, speed), columns-1)
	case room >= -2:
		return clip(fmt.Sprintf("%s %s  %s", percent, counts, speed), columns-1)
	}
	return clip(percent+" "+speed, columns-1)
}

func (b *Bar) gauge(share float64, width int) string {
	filled := int(share * float64(width))
	if b.ascii {
		return "[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "]"
	}
	return "▕" + strings.Repeat("█", filled) + strings.Repeat("░", width-filled) + "▏"
}

func clip(line string, width int) string {
	if utf8.RuneCountInString(line) <= width {
		return line
	}
	return string([]rune(line)[:max(0, width)])
}

// pace is a rate in which the past counts for less and less.
type pace struct {
	at              time.Duration
	done            int64
	events, seconds float64
}

func (p *pace) update(at time.Duration, done int64) float64 {
	// Where events are slow, the memory stretches over several of them.
	reach := max(memory.Seconds(), 10*at.Seconds()/float64(max(done, 1)))
	step := (at - p.at).Seconds()
	kept := math.Exp(-step / reach)
	p.events, p.seconds = kept*p.events+float64(done-p.done), kept*p.seconds+step
	p.at, p.done = at, done
	return p.events / p.seconds
}
