package engine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/safefile"
)

// local runs an array in one process, "athrun worker pool", which outlives the terminal. It is
// known to be alive by a lock, and not by its process number, which another may come to have.
type local struct{}

// PoolOutput is the file of a pool's own messages, in the array's Folder.
const PoolOutput = "pool.out"

func poolLockPath(a Array) string { return filepath.Join(a.Root, a.Folder(), "pool.lock") }

func (local) Check(r Resources) ([]string, error) {
	return r.given("--gpus", "--memory", "--time", "--partition", "--directive"), r.check()
}

func (local) Divide(_ context.Context, whole Array) []Array { return []Array{whole} }

func (local) Script(a Array) (name, text string) {
	var b strings.Builder
	fmt.Fprintf(&b, "#!/bin/sh\n# Runs the shards %s on this machine.\n", Ranges(a.Shards, 0))
	fmt.Fprintf(&b, "exec %s worker pool %s %s\n", shellQuote(filepath.Join(a.Root, Binary)), shellQuote(a.Root), a.Name)
	return "job.sh", b.String()
}

func (local) Submit(ctx context.Context, a Array) (string, error) {
	// The pool and its children inherit the lock, so it is held from now until the last of them ends.
	lock, err := safefile.Lock(ctx, poolLockPath(a))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if !safefile.Held(poolLockPath(a)) {
		return "", fmt.Errorf("the local engine needs file locks, and the file system of %s has none", a.Root)
	}
	output, err := os.Create(filepath.Join(a.Root, a.Folder(), PoolOutput))
	if err != nil {
		return "", err
	}
	defer output.Close()
	pool := exec.Command(filepath.Join(a.Root, Binary), "worker", "pool", a.Root, a.Name)
	pool.Dir, pool.Stdout, pool.Stderr, pool.ExtraFiles, pool.SysProcAttr = a.Root, output, output, []*os.File{lock}, ownSession()
	if err := pool.Start(); err != nil {
		return "", err
	}
	go pool.Wait() //nolint:errcheck // the shards' records tell how it went
	return strconv.Itoa(pool.Process.Pid), nil
}

func (local) Queue(_ context.Context, arrays []Array) (map[Key]Task, error) {
	tasks := map[Key]Task{}
	for _, a := range arrays {
		if safefile.Held(poolLockPath(a)) {
			for _, shard := range a.Shards {
				tasks[Key{a.Name, shard}] = Task{Phase: Accepted}
			}
		}
	}
	return tasks, nil
}

// Cancel has nothing to do: a pool watches for the mark that is left in a cancelled array's folder.
func (local) Cancel(context.Context, Array, ...int) error { return nil }
