package rootreader

import (
	"github.com/athrun/athrun/internal/data/columnar"
)

// arrayKinds has ROOT's arrays of numbers.
var arrayKinds = map[string]columnar.Kind{
	"TArrayC": columnar.Int8, "TArrayS": columnar.Int16, "TArrayI": columnar.Int32, "TArrayL": columnar.Int64,
	"TArrayL64": columnar.Int64, "TArrayF": columnar.Float32, "TArrayD": columnar.Float64,
}

// builtIn gives the codec of a type that no streamer record describes as it is written: a number, a string,
// or one of ROOT's classes with a Streamer of its own. For any other it gives the zero codec.
func builtIn(name string) codec {
	if kind, ok := kindsByName[name]; ok {
		return numbers(kind)
	}
	if kind, ok := arrayKinds[name]; ok {
		return numbers(kind).lists(storedLength)
	}
	switch name {
	case "Float16_t":
		return basic(codeFloat16, "")
	case "Double32_t":
		return basic(codeDouble32, "")
	case "string", "TString":
		return texts
	case "TObject":
		return oneByOne(columnar.Type{}, func(r *entry, _ *columnar.Vector) { r.skipTObject() })
	case "TDatime":
		return oneByOne(columnar.RecordOf(uint32Field("fDatime")), func(r *entry, v *columnar.Vector) { v.Children[0].AppendBigEndian(r.take(4)) })
	case "TRef":
		return oneByOne(columnar.RecordOf(uint32Field("ref")), readRef)
	case "TRefArray":
		return oneByOne(refArray, readRefArray)
	case "TClonesArray", "TObjArray", "TList", "THashList", "TSortedList", "THashTable", "TMap", "TBtree", "TOrdCollection", "TExMap":
		return opaque("a " + name + " that is not split may hold objects of any class")
	}
	return codec{}
}

func uint32Field(name string) columnar.Field {
	return columnar.Field{Name: name, Type: columnar.Type{Kind: columnar.Uint32}}
}

// readRef reads a TRef, which is the fUniqueID of the object that it refers to, or 0.
func readRef(r *entry, v *columnar.Vector) {
	const hasUUID = 1 << 5
	id, bits := r.tObject()
	if bits&hasUUID != 0 {
		r.text()
	} else {
		r.skip(2) // the process that made the object
	}
	columnar.Extend[uint32](v.Children[0], 1)[0] = id
}

var refArray = columnar.RecordOf(
	columnar.Field{Name: "fName", Type: columnar.Type{Kind: columnar.String}},
	columnar.Field{Name: "fSize", Type: columnar.Type{Kind: columnar.Int32}},
	columnar.Field{Name: "refs", Type: columnar.FlatOf(columnar.Uint32, true)},
)

func readRefArray(r *entry, v *columnar.Vector) {
	name, size, refs := v.Children[0], v.Children[1], v.Children[2]
	_, end := r.header()
	r.skipTObject()
	name.AppendString(r.text())
	n := r.count(r.i32())
	r.skip(4 + 2) // lower bound, process
	columnar.Extend[int32](size, 1)[0] = int32(n)
	refs.AppendBigEndian(r.take(4 * n))
	endList(refs, n)
	r.expectEnd(end, "TRefArray")
}
