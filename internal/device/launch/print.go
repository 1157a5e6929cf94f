package launch

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"unsafe"
)

// PrintWords is the room for what one task prints. A call takes two words, and one for each value:
//
//	site<<48 | flat index
//	step<<32 | thread, where step counts the starts and ends of a group's phases, and thread is as in Record
const PrintWords = 1 << 14

// Print describes a call of fmt.Printf in a kernel.
type Print struct {
	Format string
	// Args has a zero of the type of each value that the call records, or a constant string.
	Args []any
}

// printed is one call, as a kernel recorded it.
type printed struct {
	call   *Print
	flat   int64
	order  uint64
	values []uint64
}

// Log returns the words that follow the record of a kernel that prints.
func (r *Record) Log() *[PrintWords]uint64 {
	return (*[PrintWords]uint64)(unsafe.Add(unsafe.Pointer(r), unsafe.Sizeof(*r)))
}

// print writes a launch's lines to the standard output in order of index. Which calls find room
// depends on the device, so if some found none it writes none.
func (k *Kernel) print(r *Record, space Space, prefix string) {
	if r.Printed > PrintWords {
		fmt.Fprintf(os.Stdout, "%skernel %s printed more than a task may (%d values, with 2 more for each call); print for fewer indices\n", prefix, k.Name, PrintWords)
		return
	}
	calls := k.printedCalls(slices.Clone(r.Log()[:r.Printed]))
	slices.SortStableFunc(calls, func(a, b printed) int {
		return cmp.Or(cmp.Compare(a.flat, b.flat), cmp.Compare(a.order, b.order))
	})
	var text strings.Builder
	lineStart := true
	for i, c := range calls {
		if r.Word != 0 && c.flat > r.flat() {
			break // the CPU would not have come so far
		}
		for line := range strings.Lines(c.text()) {
			if lineStart {
				fmt.Fprintf(&text, "%s%s %s: ", prefix, k.Name, k.position(c.flat, int64(uint32(c.order)), space))
			}
			text.WriteString(line)
			lineStart = strings.HasSuffix(line, "\n")
		}
		last := i+1 == len(calls) || calls[i+1].flat != c.flat || calls[i+1].order != c.order
		if last && !lineStart {
			text.WriteByte('\n')
			lineStart = true
		}
	}
	fmt.Fprint(os.Stdout, text.String())
}

func (k *Kernel) printedCalls(words []uint64) (calls []printed) {
	for len(words) > 0 {
		c := printed{call: &k.Prints[words[0]>>48], flat: int64(words[0] & (MaxIndices - 1)), order: words[1]}
		end := 2
		for _, arg := range c.call.Args {
			if _, constant := arg.(string); !constant {
				end++
			}
		}
		c.values, words = words[2:end], words[end:]
		calls = append(calls, c)
	}
	return calls
}

// text formats the call. Integers were recorded extended to 64 bits, and floats as the bits of a float64.
func (c printed) text() string {
	args, values := slices.Clone(c.call.Args), c.values
	for i, arg := range args {
		switch arg.(type) {
		case string:
			continue
		case bool:
			args[i] = values[0] != 0
		case int64:
			args[i] = int64(values[0])
		case uint64:
			args[i] = values[0]
		case float32:
			args[i] = float32(math.Float64frombits(values[0]))
		case float64:
			args[i] = math.Float64frombits(values[0])
		}
		values = values[1:]
	}
	return fmt.Sprintf(c.call.Format, args...)
}
