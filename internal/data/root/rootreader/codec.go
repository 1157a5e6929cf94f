package rootreader

import (
	"fmt"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
)

// An entry is a place within the entries of a basket.
type entry struct {
	buffer
	// origin is what references add to a position in the buffer.
	origin int
	// bounded means that the buffer ends where the entry does.
	bounded bool
	// fields is scratch space for the reader of a split member.
	fields []*columnar.Vector
}

// count checks that n values, of at least a byte each, can follow.
func (r *entry) count(n int) int {
	if n < 0 || n > len(r.data)-r.pos {
		r.fail("it has the impossible length %d", n)
		return 0
	}
	return n
}

// expectEnd checks that an object took the bytes that its header gave.
func (r *entry) expectEnd(end int, what string) {
	if r.pos != end {
		r.fail("a %.100s does not end where its members do", what)
	}
}

// A codec reads the values of one C++ type as ROOT streams them. Each value takes at least one byte,
// so that time and memory grow no faster than the data.
type codec struct {
	// Type is invalid if the values hold no data, or cannot be read. They are then only passed over.
	columnar.Type
	// read appends n values to v, which is nil if the Type is invalid. If read is nil, the values cannot
	// even be passed over.
	read func(r *entry, v *columnar.Vector, n int)
	// problem says why the values cannot be read.
	problem string
	// doubtful marks values with a class that may not be written as the file describes it.
	doubtful bool
	// omitted has the members within the values that cannot be read.
	omitted []omission
}

// An omission is a member that its object is read without.
type omission struct{ suffix, stored, problem string }

func (c codec) hasData() bool { return c.Kind != columnar.Invalid }

func refusal(format string, args ...any) codec { return codec{problem: fmt.Sprintf(format, args...)} }

// opaque passes over values that start with their length.
func opaque(problem string) codec {
	c := oneByOne(columnar.Type{}, func(r *entry, _ *columnar.Vector) { r.skipObject() })
	c.problem = problem
	return c
}

func oneByOne(t columnar.Type, readOne func(r *entry, v *columnar.Vector)) codec {
	return codec{Type: t, read: func(r *entry, v *columnar.Vector, n int) {
		for ; n > 0 && r.err == nil; n-- {
			readOne(r, v)
		}
	}}
}

var texts = oneByOne(columnar.Type{Kind: columnar.String}, func(r *entry, v *columnar.Vector) { v.AppendString(r.text()) })

// within gives the codec of a list, array or optional of c. If c has no data, that has none either.
func (c codec) within(outer func(columnar.Type) columnar.Type, read func(r *entry, v *columnar.Vector, n int)) codec {
	if c.hasData() {
		c.Type = outer(c.Type)
	}
	if c.read != nil {
		c.read = read
	}
	return c
}

// elemOf gives the elements of a vector, or nil for nil.
func elemOf(v *columnar.Vector) *columnar.Vector {
	if v == nil {
		return nil
	}
	return v.Elem()
}

// endList makes an entry of the last n elements of a list, unless that is nil.
func endList(v *columnar.Vector, n int) {
	if v != nil {
		v.Offsets = append(v.Offsets, v.Offsets[len(v.Offsets)-1]+n)
	}
}

// arrays reads fixed arrays of c, or c itself if there are no dimensions.
func (c codec) arrays(dimensions []int) codec {
	for _, length := range slices.Backward(dimensions) {
		if length < 1 || length > maxRecord {
			return refusal("it is an array of %d values", length)
		}
		read := c.read
		c = c.within(func(t columnar.Type) columnar.Type { return columnar.ArrayOf(length, t) },
			func(r *entry, v *columnar.Vector, n int) { read(r, elemOf(v), r.count(n*length)) })
	}
	return c
}

// lists reads lists of c, each after the length that the function reads or knows.
func (c codec) lists(length func(r *entry) int) codec {
	return c.within(columnar.ListOf, func(r *entry, v *columnar.Vector, n int) {
		for ; n > 0 && r.err == nil; n-- {
			elements := r.count(length(r))
			c.read(r, elemOf(v), elements)
			endList(v, elements)
		}
	})
}

// storedLength reads the length that stands before a list.
func storedLength(r *entry) int { return r.i32() }

// framed reads any number of values that share one header. That lets it pass over those that it cannot read.
func (c codec) framed(what string) codec {
	read := c.read
	c.read = func(r *entry, v *columnar.Vector, n int) {
		_, end := r.header()
		if v == nil {
			r.skipTo(end)
			return
		}
		read(r, v, n)
		r.expectEnd(end, what)
	}
	return c
}

// pointers reads pointers to objects of one class, and of no class derived from it.
func (c codec) pointers(class string) codec {
	if c.hasData() && c.LeastBytes() > maxPointeeBytes {
		c = refusal("it points to an object of more than %d bytes", maxPointeeBytes)
	}
	if !c.hasData() && c.problem == "" {
		c.problem = "it points to objects of any class that derives from " + class
	}
	pointee := c.read
	c = c.within(columnar.OptionalOf, nil)
	c.read = oneByOne(c.Type, func(r *entry, v *columnar.Vector) {
		word := r.u32()
		end := r.pos + int(word&^byteCountFlag)
		switch isObject := word&byteCountFlag != 0; {
		case v == nil && isObject:
			r.skipTo(end)
		case v == nil:
		case word == 0:
			v.AppendMissing(1)
		case !isObject:
			r.fail("two pointers share one %.100s", class)
		default:
			if stored := r.classTag(r.origin); stored != class {
				r.fail("a pointer to %.100s holds a %.100s", class, stored)
			}
			pointee(r, v.Elem(), 1)
			r.expectEnd(end, class)
		}
	}).read
	return c
}
