package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/draw/progress"
)

func openTerminal(t *testing.T) (screen, terminal *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("needs a pseudo-terminal: ", err)
	}
	t.Cleanup(func() { screen.Close() })
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)); err == nil {
		terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	t.Setenv("TERM", "xterm")
	return screen, terminal
}

func TestATerminalGetsABarThatLeavesNoTrace(t *testing.T) {
	screen, terminal := openTerminal(t)
	drawn, output := make(chan struct{}), make(chan string)
	go func() {
		var text []byte
		for buffer, seen := make([]byte, 4096), false; ; {
			n, err := screen.Read(buffer)
			if text = append(text, buffer[:n]...); err != nil {
				output <- string(text)
				return
			}
			if !seen && bytes.Contains(text, []byte("s left")) {
				seen = true
				close(drawn)
			}
		}
	}()
	observed = func(evt *core.Event) error {
		if evt.Entry() == 1 {
			select {
			case <-drawn:
			case <-time.After(time.Minute):
			}
		}
		return nil
	}
	if err := observeJob(t, "ApplicationMgr: {EvtMax: 4, TopAlg: [Observed]}", "--concurrent-events 1", terminal, terminal); err != nil {
		t.Fatal(err)
	}
	terminal.Close()
	text := <-output
	before, after, _ := strings.Cut(text, "\r\x1b[KEventLoopMgr")
	if !strings.Contains(before, "\r\x1b[K 25% ") || !strings.Contains(before, " 1/4 ") || !strings.Contains(after, "4 event(s)") || strings.Contains(after, "\x1b") {
		t.Errorf("%q", text)
	}
}

func TestAnythingElseGetsPlainLines(t *testing.T) {
	_, terminal := openTerminal(t)
	reader, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer pipe.Close()
	if progress.NewBar(pipe, terminal) != nil || progress.NewBar(terminal, pipe) != nil {
		t.Error("there is a bar beside a pipe")
	}
	if t.Setenv("TERM", "dumb"); progress.NewBar(terminal, terminal) != nil {
		t.Error("there is a bar on a dumb terminal")
	}
	var log bytes.Buffer
	err = observeJob(t, "ApplicationMgr: {EvtMax: 4, TopAlg: [CPUCruncher]}\nEventLoopMgr: {EventPrintoutInterval: 2}", "", &log, &log)
	if text := log.String(); err != nil || !strings.Contains(text, "Processed 2 of 4 events") || !strings.Contains(text, " left)") || strings.ContainsAny(text, "\r\x1b") {
		t.Errorf("%v: %q", err, text)
	}
}
