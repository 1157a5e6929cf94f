// Package kernelreport asks NVRTC and the C compiler what they make of the kernels in this binary.
package kernelreport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/internal/device/cuda"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
)

// Write prints a row for each generated kernel whose name contains one of names, or for all.
func Write(ctx context.Context, out io.Writer, names []string, arch int) error {
	kernels, err := choose(names)
	if err != nil {
		return err
	}
	// Without NVRTC the rest of the report is still of use.
	_, noNVRTC := cuda.Assemble(gpu.Program{Name: "nothing", CUDA: "\n"}, arch)
	rows, failures := make([]string, len(kernels)), make([]error, len(kernels))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, k := range kernels {
		workers.Go(func() error {
			needs := "-\t-\t-"
			if noNVRTC == nil {
				var log string
				log, failures[i] = cuda.Assemble(gpu.Program{Name: k.Name, CUDA: k.CUDA}, arch)
				needs = resources(log)
			}
			rows[i] = k.Name + "\t" + needs + "\t" + vectorising(ctx, k)
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Kernel\tRegisters\tStack\tShared\tOn the CPU\n%s\n", strings.Join(rows, "\n"))
	if noNVRTC != nil {
		fmt.Fprintf(table, "\nNo figures for the GPU: %v\n", noNVRTC)
	}
	return errors.Join(table.Flush(), errors.Join(failures...))
}

func choose(names []string) ([]*launch.Kernel, error) {
	all := slices.DeleteFunc(launch.Kernels(), func(k *launch.Kernel) bool { return k.Passes != nil || k.HandWritten })
	slices.SortFunc(all, func(a, b *launch.Kernel) int { return cmp.Compare(a.Name, b.Name) })
	var chosen []*launch.Kernel
	found := map[string]bool{}
	for _, k := range all {
		wanted := len(names) == 0
		for _, name := range names {
			if strings.Contains(k.Name, name) {
				wanted, found[name] = true, true
			}
		}
		if wanted {
			chosen = append(chosen, k)
		}
	}
	for _, name := range names {
		if !found[name] {
			return nil, fmt.Errorf("no kernel in this binary has %q in its name; 'athrun build' makes a binary with your own", name)
		}
	}
	return chosen, nil
}

var (
	registers = regexp.MustCompile(`Used (\d+) registers`)
	stack     = regexp.MustCompile(`(\d+) bytes (?:stack frame|cumulative stack)`)
	shared    = regexp.MustCompile(`(\d+) bytes smem`)
)

// resources returns the cells for the most that an entry point in the assembler's log needs.
func resources(log string) string {
	most := func(pattern *regexp.Regexp) (n int) {
		for _, match := range pattern.FindAllStringSubmatch(log, -1) {
			value, _ := strconv.Atoi(match[1]) // the pattern matches digits
			n = max(n, value)
		}
		return n
	}
	if most(registers) == 0 {
		return "-\t-\t-"
	}
	return fmt.Sprintf("%d\t%d B\t%d B", most(registers), most(stack), most(shared))
}
