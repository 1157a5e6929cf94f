//go:build linux

package outputsvc_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/athrun/athrun/core"
)

// TestMain lets the test binary stand in for athrun. The job's arguments are its folder and settings.
func TestMain(m *testing.M) {
	mishap, isChild := os.LookupEnv("OUTPUT_TEST_MISHAP")
	if !isChild {
		os.Exit(m.Run())
	}
	kind, number, _ := strings.Cut(mishap, "=")
	n, _ := strconv.ParseInt(number, 10, 64)
	var err error
	switch kind {
	case "kill":
		kill := func(evt *core.Event) {
			if evt.Entry() == n {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
		}
		hook.Store(&kill)
	case "quota": // writes past the limit fail, as on a full disk
		err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(n), Max: uint64(n)})
	}
	if err == nil {
		_, err = newJob(os.Args[1], os.Args[2:]...).Run(context.Background())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

func child(mishap, dir string, settings ...string) (string, error) {
	cmd := exec.Command(os.Args[0], append([]string{dir}, settings...)...)
	cmd.Env = append(os.Environ(), "OUTPUT_TEST_MISHAP="+mishap, "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestSameBytesFromSeparateProcesses(t *testing.T) {
	first := t.TempDir()
	run(t, first, append(twoFailures, "AvalancheSchedulerSvc.ThreadPoolSize=1", "EventDataSvc.EventSlots=1")...)
	for _, slots := range []string{"3", "200"} {
		dir := t.TempDir()
		out, err := child("", dir, append(twoFailures, "AvalancheSchedulerSvc.ThreadPoolSize=5", "EventDataSvc.EventSlots="+slots,
			"ApplicationMgr.Device=cpu", "Maker.OutputLevel=DEBUG", "Maker.Cardinality=2")...)
		if err != nil {
			t.Fatal(out, err)
		}
		sameFiles(t, dir, contents(t, first))
	}
}

func TestResumeAfterKill(t *testing.T) {
	whole, killed := t.TempDir(), t.TempDir()
	run(t, whole, noPlots)
	// At this interval the first checkpoint is taken as soon as any event has ended.
	for _, at := range []string{"kill=1000", "kill=2900"} {
		if out, err := child(at, killed, noPlots, resume, "OutputSvc.CheckpointInterval=1ns", "EventLoopMgr.MaxLead=20"); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatal(out, err)
		}
		for name := range contents(t, killed) {
			if !strings.HasPrefix(name, ".") && !strings.Contains(name, "/.") {
				t.Errorf("the killed job left %s", name)
			}
		}
	}
	if s := run(t, killed, noPlots, resume); s.Events.Resumed == 0 || s.Events.Processed != 3000 {
		t.Errorf("the events are %+v", s.Events)
	}
	sameFiles(t, killed, contents(t, whole))
}

func TestFullDisk(t *testing.T) {
	large := []string{noPlots, "Maker.BlobSize=1000", "Skim.Drop=Label", "Skim.Compression=none"}
	whole := t.TempDir()
	run(t, whole, large...)
	// The first limit is met in the event loop, and the second only while the files are made.
	for quota, want := range map[string]string{"quota=10000": "Skim cannot write the events of Skim.root", "quota=1000000": "Skim.root: file too large"} {
		dir := t.TempDir()
		run(t, dir, noPlots, "ApplicationMgr.EvtMax=10")
		earlier := contents(t, dir)
		if out, err := child(quota, dir, large...); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s gave %v: %s", quota, err, out)
		}
		after := contents(t, dir)
		for name, hash := range earlier {
			if after[name] != hash {
				t.Errorf("%s has changed", name)
			}
		}
		run(t, dir, append(large, resume)...)
		sameFiles(t, dir, contents(t, whole))
	}
}
