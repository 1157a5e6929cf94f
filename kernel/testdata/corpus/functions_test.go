package corpus

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
	c "github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/testdata/corpus/geometry"
)

func someCloud() cloud {
	points := cloud{radius: 0.9, spare: make([]float64, 3)}
	for i := range 200 {
		if i%4 == 0 {
			points.starts = append(points.starts, int32(i))
		}
		points.X, points.Y = append(points.X, float32(i)/4), append(points.Y, float32(i*i%7)/4)
	}
	points.starts = append(points.starts, 200)
	return points
}

func TestStructsOfSlicesAndIterators(t *testing.T) {
	points := someCloud()
	arrays := wrapCloudArrays(nil, points)
	sums := make([]float32, 200)
	must(t, c.Forms(points.density, points.densityCPU, arrays.densityTask).Run(t, 1, 200, c.Of(sums), some[int32](200)))
	if !slices.ContainsFunc(sums, func(sum float32) bool { return sum > 1 }) {
		t.Error("no point has neighbours")
	}
	must(t, c.Forms(cursors, cursorsCPU, cursorsTask).Run(t, 1, n-2, some[int32](n), some[int32](n+1)))
	must(t, c.Forms(closures, closuresCPU, closuresTask).Run(t, 1, n-2, some[[4]int32](n), some[int32](n+1)))

	err := c.Forms(heedless, heedlessCPU, heedlessTask).Run(t, 1, 9, some[int32](9))
	if err == nil || !strings.Contains(err.Error(), "at index 3: "+lineOf(t, "functions.go", "yield(1)")+": the iterator went on") {
		t.Errorf("got %v", err)
	}
}

func TestATaskHasOnlyTheFieldsThatItUses(t *testing.T) {
	i := slices.IndexFunc(launch.Kernels(), func(k *launch.Kernel) bool { return k.Name == "corpus.cloud.density" })
	var names []string
	for _, s := range launch.Kernels()[i].Slices {
		names = append(names, s.Name)
	}
	if want := []string{"c.Points.X", "c.Points.Y", "c.starts", "sums", "first"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestArraysOfAStructOnTheHost(t *testing.T) {
	for name, runner := range c.Runners(t) {
		arrays := makeColumnsArrays[int16](nil, 3)
		arrays.low, arrays.by = kernel.Wrap(nil, []int16{5, -5, 7}), 2
		must(t, runner.Execute(nil, arrays.widenTask(3)))
		got, err := arrays.Host(nil)
		must(t, err)
		if !slices.Equal(got.high, []int16{7, 2, 9}) || got.by != 2 {
			t.Errorf("%s: got %v", name, got)
		}
	}
	points, err := WrapPointsArrays(nil, geometry.Points{X: []float32{1}}).Host(nil)
	if err != nil || len(points.X) != 1 || len(points.Y) != 0 {
		t.Errorf("got %v and %v", points, err)
	}
}

type uncompiled struct{ gain }

func TestGenericKernels(t *testing.T) {
	must(t, c.Forms(shaped[gain], shapedCPU[gain], shapedTask[gain]).Run(t, 1, n, some[float32](n), gain{3}))
	must(t, c.Forms(shaped[offset], shapedCPU[offset], shapedTask[offset]).Run(t, 1, n, some[float32](n), offset{3}))
	must(t, c.Forms(shaped[square], shapedCPU[square], shapedTask[square]).Run(t, 1, n, some[float32](n), square{}))
	wide := columns[float64]{[]float64{1, 5}, []float64{2, 3}, 0.5}
	must(t, wide.widenCPU(2))
	if !slices.Equal(wide.high, []float64{2.5, 5.5}) {
		t.Errorf("got %v", wide.high)
	}
	if err := shapedCPU(0, nil, uncompiled{}); err == nil || !strings.Contains(err.Error(), "corpus.shaped was not compiled for (corpus.uncompiled)") {
		t.Errorf("got %v", err)
	}
}

// raggedOffsets returns the offsets of rows of the given lengths.
func raggedOffsets(lengths ...int32) []int32 {
	offsets := []int32{0}
	for _, length := range lengths {
		offsets = append(offsets, offsets[len(offsets)-1]+length)
	}
	return offsets
}

func TestSortingWithinAnIndex(t *testing.T) {
	var lengths []int32
	for i := range int32(70) {
		lengths = append(lengths, i)
	}
	offsets := raggedOffsets(lengths...)
	must(t, c.Forms(sorts, sortsCPU, sortsTask).Run(t, 1, 70, some[int32](int(offsets[70])), c.Of(offsets), some[[3]int](70), some[[9]float32](70)))
}

func TestThreeDimensions(t *testing.T) {
	out := make([]int32, 19*5*3)
	must(t, c.Forms(box, boxCPU, boxTask).Run(t, 3, 19, 5, 3, c.Of(out), 19, 5))
	if last := out[len(out)-1]; last != 20418 {
		t.Errorf("the last index wrote %d", last)
	}
	err := c.Forms(box, boxCPU, boxTask).Run(t, 3, 19, 5, 3, c.Of(out[:len(out)-20]), 19, 5)
	if err == nil || !strings.Contains(err.Error(), "at (x, y, z) = (18, 3, 2): ") {
		t.Errorf("got %v", err)
	}
	must(t, c.Forms(box, boxCPU, boxTask).Run(t, 3, 19, 0, 3, c.Of(out), 19, 5))
	if err := boxCPU(1, -1, -1, out, 1, 1); err == nil || !strings.Contains(err.Error(), "index space") {
		t.Errorf("got %v", err)
	}
}

func TestPrinting(t *testing.T) {
	x := slices.Repeat([]float32{0.3, 1.7, 0.3}, 3000)
	var numbers, groups string
	for _, i := range []int{0, 3001, 6002} {
		numbers += fmt.Sprintf("corpus.chatty at index %d: x=%.2f %v %v %v %[2]v 0.1\n", i, x[i], int8(-i), uint64(i)<<62, x[i] > 1)
	}
	for g := range 2 {
		for _, line := range []string{": start", ", thread 0: 0 0", ", thread 40: 0 40", ", thread 0: 1 0", ", thread 40: 1 40", ": end"} {
			groups += fmt.Sprintf("corpus.chattyGroup in group %d%s\n", g, line)
		}
	}
	check := func(form string, chatter func(every int) error, chatterInGroups func() error) {
		if got := c.Printed(t, func() { must(t, chatter(3001)) }); got != numbers {
			t.Errorf("%s printed\n%swant\n%s", form, got, numbers)
		}
		if got := c.Printed(t, func() { must(t, chatter(1)) }); strings.Count(got, "\n") != 1 || !strings.Contains(got, "print for fewer indices") {
			t.Errorf("with too little room %s printed %.200s", form, got)
		}
		if got := c.Printed(t, func() { must(t, chatterInGroups()) }); got != groups {
			t.Errorf("%s printed\n%swant\n%s", form, got, groups)
		}
	}
	for path := range c.Paths() {
		check(path, func(every int) error { return chattyCPU(len(x), x, every) }, func() error { return chattyGroupCPU(2) })
	}
	for name, runner := range c.Runners(t) {
		check(name, func(every int) error { return runner.Execute(nil, chattyTask(len(x), kernel.Wrap(nil, x), every)) },
			func() error { return runner.Execute(nil, chattyGroupTask(2)) })
	}
}

func TestStagesNameTheFirstIndexThatFails(t *testing.T) {
	at := make([][3]int32, n)
	for i := range at {
		at[i] = [3]int32{int32(i), int32(i / 2), int32(i)}
	}
	forms := c.Forms(staged, stagedCPU, stagedTask)
	must(t, forms.Run(t, 1, n, some[float32](n), some[float32](n+1), c.Of(at), float32(2)))
	for part, index := range []int{250, 230, 200} {
		at[index][part] = -1
		err := forms.Run(t, 1, n, some[float32](n), c.Of(make([]float32, n)), c.Of(at), float32(2))
		if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("at index %d:", index)) {
			t.Errorf("got %v, want a fault at index %d", err, index)
		}
	}
}
