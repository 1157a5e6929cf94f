// Package crosscheck runs a kernel in every form that it has, and fails a test
// unless all agree to the bit: the author's function, the Go copy, checking
// mode, each vector width, a task on the CPU, whole and in parts, one whose lengths
// only a device knows and, if there is one, the GPU.
package crosscheck

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/internal/cpupath"
	"github.com/athrun/athrun/kernel/internal/place"
)

// Kernel is a function, or a bound method, with the two generated for it.
// Author is nil where Go leaves the result to the processor.
type Kernel struct{ Author, CPU, Task any }

// Forms returns a Kernel, without its author's function if this build of Go fuses.
func Forms(author, cpu, task any) Kernel {
	if goFuses {
		author = nil
	}
	return Kernel{author, cpu, task}
}

// Rounded is Forms for a function that rounds each product explicitly.
func Rounded(author, cpu, task any) Kernel { return Kernel{author, cpu, task} }

// Slice is a slice argument.
type Slice struct {
	*memory
	from, to int
}

// memory is what some slice arguments share.
type memory struct {
	values reflect.Value
	// wrap makes a copy of values into an array, and returns what slices that.
	wrap func(values reflect.Value) func(from, to int) reflect.Value
}

// Of returns a slice argument. Run leaves the result in values.
func Of[T any](values []T) Slice {
	return Slice{to: len(values), memory: &memory{reflect.ValueOf(values), func(v reflect.Value) func(int, int) reflect.Value {
		array := kernel.Wrap(nil, v.Interface().([]T))
		return func(from, to int) reflect.Value { return reflect.ValueOf(array.Slice(from, to)) }
	}}}
}

// Struct is a struct of slices that the kernel only reads, with the generated function that wraps them.
type Struct struct{ Value, Wrap any }

func (s Struct) argument(arrays bool) reflect.Value {
	value, wrap := reflect.ValueOf(s.Value), reflect.ValueOf(s.Wrap)
	if arrays {
		return wrap.Call([]reflect.Value{reflect.Zero(wrap.Type().In(0)), value})[0]
	}
	return value
}

// Sub returns an argument that overlaps s.
func (s Slice) Sub(from, to int) Slice { return Slice{s.memory, s.from + from, s.from + to} }

//go:noinline
func multiplyAdd(a, b, c float64) float64 { return a*b + c }

// goFuses says whether this build of Go fuses a product with a sum, in which
// case an author's function is not expected to agree.
var goFuses = multiplyAdd(1+0x1p-30, 1+0x1p-30, -(1+0x1p-29)) != 0

// guard is how many elements on each side of a slice must stay zero.
const guard = 32

// attempt is one run, on its own copy of the memory.
type attempt struct {
	name    string
	err     error
	printed string
	padded  map[*memory]reflect.Value
	// arguments are in that memory.
	arguments []reflect.Value
}

func (a *attempt) result(m *memory) reflect.Value {
	n := m.values.Len()
	return a.padded[m].Slice3(guard, guard+n, guard+n)
}

func try(t *testing.T, name string, args []any, arrays bool, run func([]reflect.Value) error) *attempt {
	a := newAttempt(name, args, arrays)
	a.printed = Printed(t, func() { a.err = run(a.arguments) })
	return a
}

func newAttempt(name string, args []any, arrays bool) *attempt {
	a := &attempt{name: name, padded: map[*memory]reflect.Value{}}
	wrapped := map[*memory]func(int, int) reflect.Value{}
	var in []reflect.Value
	for _, arg := range args {
		if s, ok := arg.(Struct); ok {
			in = append(in, s.argument(arrays))
			continue
		}
		s, ok := arg.(Slice)
		if !ok {
			in = append(in, reflect.ValueOf(arg))
			continue
		}
		if wrapped[s.memory] == nil {
			n := s.values.Len() + 2*guard
			a.padded[s.memory] = reflect.MakeSlice(s.values.Type(), n, n)
			reflect.Copy(a.result(s.memory), s.values)
			wrapped[s.memory] = s.wrap(a.result(s.memory))
		}
		if arrays {
			in = append(in, wrapped[s.memory](s.from, s.to))
		} else {
			in = append(in, a.result(s.memory).Slice3(s.from, s.to, s.to))
		}
	}
	a.arguments = in
	return a
}

// Printed returns what f writes to the standard output. Tests that use it cannot run in parallel.
func Printed(t *testing.T, f func()) string {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	text := make(chan []byte, 1)
	go func() {
		all, _ := io.ReadAll(r)
		text <- all
	}()
	func() {
		defer w.Close()
		usual := os.Stdout
		defer func() { os.Stdout = usual }()
		os.Stdout = w
		f()
	}()
	return string(<-text)
}

// Paths makes each of the CPU's paths the current one in turn, and yields its name.
func Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		defer cpupath.Set(cpupath.Current())
		for _, path := range []cpupath.Path{cpupath.Go, cpupath.Check, cpupath.Narrow, cpupath.Wide} {
			cpupath.Set(path)
			if !yield(path.String()) {
				return
			}
		}
	}
}

// agree reports whether a GPU's fault names a line, and is the CPU's if it names the same index.
func agree(gpu, cpu error) bool {
	index, _, _ := strings.Cut(gpu.Error(), ": ")
	if strings.HasPrefix(cpu.Error(), index+": ") {
		return gpu.Error() == cpu.Error()
	}
	return strings.Contains(gpu.Error(), ".go:")
}

// Run calls the kernel with the arguments of its CPU function, of which slices
// are given by Of; dims says how many are sizes. It returns the error that all
// forms gave.
func (k Kernel) Run(t *testing.T, dims int, args ...any) error {
	t.Helper()
	var attempts []*attempt
	for path := range Paths() {
		attempts = append(attempts, try(t, path, args, false, func(in []reflect.Value) error {
			err, _ := reflect.ValueOf(k.CPU).Call(in)[0].Interface().(error)
			return err
		}))
	}
	var groupSize int
	task := func(in []reflect.Value) *kernel.Task {
		made := reflect.ValueOf(k.Task).Call(in)[0].Interface().(*kernel.Task)
		groupSize = tasktwin.Task(made).Kernel().Group
		return made
	}
	attempts = append(attempts, try(t, "task", args, true, func(in []reflect.Value) error { return execute(task(in), nil) }))
	for path := range Paths() {
		if path != cpupath.Check.String() {
			attempts = append(attempts, try(t, path+" in parts", args, true, func(in []reflect.Value) error { return executeInParts(task(in)) }))
		}
	}
	want := attempts[0]
	for _, a := range attempts {
		if fmt.Sprint(a.err) != fmt.Sprint(want.err) {
			t.Fatalf("the Go copy gave the error %v, and %s gave %v", want.err, a.name, a.err)
		}
	}
	if k.Author != nil {
		a := try(t, "author", args, false, func(in []reflect.Value) error { return k.loop(dims, groupSize, in) })
		if (a.err == nil) != (want.err == nil) || a.err != nil && !strings.Contains(want.err.Error(), a.err.Error()) {
			t.Fatalf("the Go copy gave the error %v, and the author's function %v", want.err, a.err)
		}
		attempts = append(attempts, a)
	}
	onDevice := []*attempt{tryCounted(t, dims, args, task)}
	if gpu := GPU(t); gpu != nil {
		onDevice = append(onDevice, try(t, "GPU", args, true, func(in []reflect.Value) error { return execute(task(in), gpu) }))
	}
	for _, a := range onDevice {
		// Any failing index may be the one reported.
		if (a.err == nil) != (want.err == nil) || a.err != nil && !agree(a.err, want.err) {
			t.Fatalf("the Go copy gave the error %v, and %s %v", want.err, a.name, a.err)
		}
		attempts = append(attempts, a)
	}
	for _, a := range attempts {
		// The author's function does not name the index before each line.
		if a.name != "author" && want.err == nil && a.printed != want.printed {
			t.Fatalf("the Go copy printed\n%.1000s\nand %s\n%.1000s", want.printed, a.name, a.printed)
		}
	}
	for m := range want.padded {
		for _, a := range attempts {
			compare(t, m, want, a)
		}
		reflect.Copy(m.values, want.result(m))
	}
	return want.err
}

// loop calls the author's function for each index, until it panics. The error is the part of the
// kernel's own that names the index.
func (k Kernel) loop(dims, groupSize int, in []reflect.Value) (err error) {
	size, at := [3]int{1, 1, 1}, [3]int{}
	for axis := range dims {
		size[axis] = int(in[axis].Int())
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case runtime.Error, string:
			err = errors.New(position(at[:dims], groupSize))
		default:
			panic(r)
		}
	}()
	for flat := range size[0] * size[1] * size[2] {
		at = [3]int{flat % size[0], flat / size[0] % size[1], flat / size[0] / size[1]}
		args := in
		for axis := range dims {
			args[axis] = reflect.ValueOf(at[axis])
		}
		if groupSize > 0 {
			group := place.Group{X: at[0], Y: at[1], Z: at[2], Size: groupSize}
			args = args[dims-1:]
			args[0] = reflect.ValueOf(*(*kernel.Group)(unsafe.Pointer(&group)))
		}
		reflect.ValueOf(k.Author).Call(args)
	}
	return nil
}

func position(at []int, groupSize int) string {
	text := strings.NewReplacer("[", "(", " ", ", ", "]", ")").Replace(fmt.Sprint(at))
	switch {
	case len(at) > 1:
		return " " + text
	case groupSize > 0:
		return fmt.Sprint("in group ", at[0])
	}
	return fmt.Sprintf("at index %d:", at[0])
}

func execute(task *kernel.Task, stream *interfaces.Stream) error {
	var err error
	if stream == nil {
		err = task.Execute(interfaces.StreamHolder{})
	} else if err = task.Execute(interfaces.HoldStream(stream, nil)); err == nil {
		err = stream.Synchronize()
	}
	task.Finished(err, stream == nil)
	return task.Wait(nil)
}

// executeInParts runs a task as threads would that share it. The parts are of an odd size, and end within rows.
func executeInParts(public *kernel.Task) error {
	task := tasktwin.Task(public)
	if err := task.Begin(nil); err != nil {
		return err
	}
	return task.RunInParts(task.Indices()/7 | 1)
}

func compare(t testing.TB, m *memory, want, got *attempt) {
	t.Helper()
	x, y := want.padded[m], got.padded[m]
	raw := func(v reflect.Value) []byte {
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
	}
	if bytes.Equal(raw(x), raw(y)) {
		return
	}
	for i := range x.Len() {
		// What a failed kernel leaves inside its slices is not defined.
		inside := i >= guard && i < x.Len()-guard
		if (want.err == nil || !inside) && !same(x.Index(i), y.Index(i)) {
			t.Fatalf("element %d of a %v is %v in the Go copy, and %v in %s", i-guard, x.Type(), x.Index(i), y.Index(i), got.name)
		}
	}
}

// same compares bits, except that all NaNs are alike.
func same(a, b reflect.Value) bool {
	parts, part := 0, reflect.Value.Index
	switch a.Kind() {
	case reflect.Float32, reflect.Float64:
		x, y := a.Float(), b.Float()
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	case reflect.Array:
		parts = a.Len()
	case reflect.Struct:
		parts, part = a.NumField(), reflect.Value.Field
	default:
		return a.Equal(b)
	}
	for i := range parts {
		if !same(part(a, i), part(b, i)) {
			return false
		}
	}
	return true
}
