package ir

import (
	"fmt"
	"strings"
)

// Kind is the family of a type.
type Kind uint8

// The families of types.
const (
	Boolean Kind = iota
	Signed
	Unsigned
	Float
	Array
	Struct
)

// Type is a pointer-free type with its 64-bit Go layout, which is also its C
// and CUDA layout. Types of equal structure are one *Type.
type Type struct {
	Kind        Kind
	Name        string // an identifier, unique within a Universe
	Size, Align int64
	Elem        *Type // of an array
	Len         int64 // of an array
	Fields      []Field
}

// Field is a part of a struct. Padding is a field too, so that it is zeroed and
// copied alike everywhere and whole elements can be compared as bytes.
type Field struct {
	Name   string
	Type   *Type
	Offset int64
	Blank  bool // padding, or named _
}

func scalar(kind Kind, name string, size int64) *Type {
	return &Type{Kind: kind, Name: name, Size: size, Align: size}
}

// The scalar types. Go's int and uint are I64 and U64.
var (
	Bool = scalar(Boolean, "bool", 1)
	I8   = scalar(Signed, "i8", 1)
	I16  = scalar(Signed, "i16", 2)
	I32  = scalar(Signed, "i32", 4)
	I64  = scalar(Signed, "i64", 8)
	U8   = scalar(Unsigned, "u8", 1)
	U16  = scalar(Unsigned, "u16", 2)
	U32  = scalar(Unsigned, "u32", 4)
	U64  = scalar(Unsigned, "u64", 8)
	F32  = scalar(Float, "f32", 4)
	F64  = scalar(Float, "f64", 8)
)

// IsInteger reports whether t is signed or unsigned.
func (t *Type) IsInteger() bool { return t.Kind == Signed || t.Kind == Unsigned }

// IsScalar reports whether t is neither an array nor a struct.
func (t *Type) IsScalar() bool { return t.Kind < Array }

// Bits is the width of a scalar.
func (t *Type) Bits() int64 { return 8 * t.Size }

// Min is the least value of an integer type.
func (t *Type) Min() int64 {
	if t.Kind == Signed {
		return -1 << (t.Bits() - 1)
	}
	return 0
}

// Max is the greatest value of an integer type.
func (t *Type) Max() uint64 {
	if t.Kind == Signed {
		return 1<<(t.Bits()-1) - 1
	}
	return ^uint64(0) >> (64 - t.Bits())
}

// Declared returns the index in Fields of the field that was nth in the source.
func (t *Type) Declared(n int) int {
	for i, f := range t.Fields {
		if f.Name != "" {
			if n == 0 {
				return i
			}
			n--
		}
	}
	panic("ir: no such field")
}

// Universe holds the composite types and global names of one package's kernels.
type Universe struct {
	types map[string]*Type
	names Namer
}

// Name returns an unused global name that resembles want.
func (u *Universe) Name(want string) string { return u.names.Name(want) }

func (u *Universe) intern(key, name string, t *Type) *Type {
	if old := u.types[key]; old != nil {
		return old
	}
	if u.types == nil {
		u.types = map[string]*Type{}
	}
	t.Name = u.Name(name)
	u.types[key] = t
	return t
}

// ArrayOf returns the type [n]elem.
func (u *Universe) ArrayOf(elem *Type, n int64) *Type {
	t := &Type{Kind: Array, Size: n * elem.Size, Align: elem.Align, Elem: elem, Len: n}
	return u.intern(fmt.Sprintf("[%d]%s", n, elem.Name), fmt.Sprintf("%sx%d", elem.Name, n), t)
}

// StructOf lays out fields, of which only Name and Type need be set. The
// padding that it adds has no name.
func (u *Universe) StructOf(name string, fields []Field) *Type {
	t := &Type{Kind: Struct, Align: 1}
	pad := func(align int64) {
		if n := -t.Size & (align - 1); n > 0 {
			t.Fields = append(t.Fields, Field{Type: u.ArrayOf(U8, n), Offset: t.Size, Blank: true})
			t.Size += n
		}
	}
	var key strings.Builder
	for _, f := range fields {
		pad(f.Type.Align)
		f.Offset, f.Blank = t.Size, f.Name == "_"
		t.Fields = append(t.Fields, f)
		t.Size += f.Type.Size
		t.Align = max(t.Align, f.Type.Align)
		fmt.Fprintf(&key, "%s %s;", f.Name, f.Type.Name)
	}
	pad(t.Align)
	return u.intern(key.String(), name, t)
}

// FieldName is the name under which back ends declare field i.
func (t *Type) FieldName(i int) string {
	if t.Fields[i].Blank {
		return fmt.Sprintf("_pad%d", t.Fields[i].Offset)
	}
	return t.Fields[i].Name
}

// Namer hands out distinct identifiers. Its zero value is ready for use.
type Namer struct {
	next map[string]int
}

// Reserve keeps names from being handed out.
func (n *Namer) Reserve(names ...string) {
	for _, name := range names {
		n.Name(name)
	}
}

// Name returns want, with a number after it if it is taken.
func (n *Namer) Name(want string) string {
	if n.next == nil {
		n.next = map[string]int{}
	}
	name := want
	for n.next[name] > 0 {
		n.next[want]++
		name = fmt.Sprint(want, n.next[want])
	}
	n.next[name] = 1
	return name
}
