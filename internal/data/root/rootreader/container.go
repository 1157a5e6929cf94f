package rootreader

import (
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
)

// maxTypeName bounds the length of a C++ type's name.
const maxTypeName = 4 << 10

// memberwiseFlag is set in the version of a container that stores each member of all its objects in turn.
const memberwiseFlag = 0x4000

var (
	sequences = []string{"vector", "list", "deque", "forward_list", "set", "multiset", "unordered_set", "unordered_multiset", "ROOT::VecOps::RVec", "ROOT::RVec"}
	mappings  = []string{"map", "multimap", "unordered_map", "unordered_multimap"}
)

// plainName takes off a type's name what makes no difference to its bytes.
func plainName(name string) string {
	name = strings.TrimPrefix(strings.TrimSpace(name), "const ")
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(name, "std::"), " const"))
}

// splitTemplate parts map<int,float> into map and its arguments.
func splitTemplate(name string) (template string, arguments []string) {
	template, inside, ok := strings.Cut(name, "<")
	if !ok || !strings.HasSuffix(inside, ">") {
		return name, nil
	}
	depth, start := 0, 0
	for i, c := range []byte(inside) {
		switch {
		case depth == 0 && (c == ',' || c == '>'):
			arguments, start = append(arguments, plainName(inside[start:i])), i+1
			if c == '>' && start < len(inside) { // a class within a template
				return name, nil
			}
		case c == '<':
			depth++
		case c == '>':
			depth--
		}
	}
	return template, arguments
}

// elementName gives the type of a container's elements, or "" for any other type.
func elementName(container string) string {
	switch template, arguments := splitTemplate(container); {
	case len(arguments) >= 1 && slices.Contains(sequences, template):
		return arguments[0]
	case len(arguments) >= 2 && slices.Contains(mappings, template):
		return strings.ReplaceAll("pair<"+arguments[0]+","+arguments[1]+">", ">>", "> >")
	case len(arguments) == 1 && template == "bitset":
		return "bool"
	}
	return ""
}

func isMapping(name string) bool {
	template, _ := splitTemplate(name)
	return slices.Contains(mappings, template)
}

// impliedRecord describes the templates that files often do not, or gives nil. An ElementLink of ATLAS has no
// record if the file's containers of it are all empty.
func (d *dictionary) impliedRecord(name string) *classRecord {
	if record := d.implied[name]; record != nil {
		return record
	}
	record := &classRecord{name: name, version: 1, implied: true}
	switch template, arguments := splitTemplate(name); {
	case template == "pair" && len(arguments) == 2:
		record.elements = []*element{pairMember("first", arguments[0]), pairMember("second", arguments[1])}
	case template == "ElementLink":
		record.elements = []*element{{class: "TStreamerBase", name: "ElementLinkBase"}}
	default:
		return nil
	}
	d.implied[name] = record
	return record
}

func pairMember(name, typeName string) *element {
	e := &element{name: name, typeName: typeName, code: codeAny}
	switch {
	case typeName == "string", elementName(typeName) != "":
		e.class = "TStreamerSTL"
	case strings.HasSuffix(typeName, "*"):
		e.code = codeAnyPointer
	}
	return e
}

// lengths reads of a container only its length, which is all that one of objects without members holds.
var lengths = oneByOne(columnar.Type{Kind: columnar.Uint32}, func(r *entry, v *columnar.Vector) {
	version, end := r.header()
	if version&memberwiseFlag != 0 && r.i16() <= 0 { // the version of the objects' class
		r.skip(4)
	}
	v.AppendBigEndian(r.take(4))
	r.skipTo(end)
})

// typeNamed gives the codec of a type as it is stored within a container.
func (d *dictionary) typeNamed(name string) codec {
	name = plainName(name)
	if c, ok := d.types[name]; ok {
		return c
	}
	if len(name) > maxTypeName || d.depth >= columnar.MaxDepth {
		return refusal("it is nested more than %d deep, or the name of a type has more than %d bytes", columnar.MaxDepth, maxTypeName)
	}
	var c codec
	pointee, isPointer := strings.CutSuffix(name, "*")
	switch own := builtIn(name); {
	case own.read != nil:
		c = own
	case isPointer:
		c = d.deeper(func() codec { return d.typeNamed(pointee) }).pointers(plainName(pointee))
	case elementName(name) != "":
		c = d.deeper(func() codec { return d.elements(name, elementName(name)) }).lists(storedLength)
	default:
		c = d.objects(name, -1, 0)
	}
	if c.problem == "" { // which may be only that it was met within itself
		d.types[name] = c
	}
	return c
}

func (d *dictionary) deeper(build func() codec) codec {
	d.depth++
	defer func() { d.depth-- }()
	return build()
}

// elements gives the codec of a container's elements, where they are stored one by one. A map then has
// its keys and values in turn, with no header for the pair.
func (d *dictionary) elements(container, elem string) codec {
	if !isMapping(container) {
		return d.typeNamed(elem)
	}
	_, arguments := splitTemplate(container)
	pair := new(class)
	pair.addMember("first", arguments[0], d.typeNamed(arguments[0]))
	pair.addMember("second", arguments[1], d.typeNamed(arguments[1]))
	return pair.codec(func(r *entry, fields []*columnar.Vector, n int) {
		for ; n > 0 && r.err == nil; n-- {
			pair.read(r, fields, 1, false)
		}
	})
}

// containerMember gives the codec of a member that is a container or a std::string, or an array of them.
// All the values that are read together share a header, which says whether they are stored memberwise.
func (d *dictionary) containerMember(e *element) codec {
	name := strings.TrimSuffix(plainName(e.typeName), "*")
	elem := elementName(name)
	if e.name == "This" && elem == "" { // a class that passes for a container names its elements in the title
		_, arguments := splitTemplate(e.title[:strings.LastIndexByte(e.title, '>')+1])
		elem = strings.Join(arguments, ",")
	}
	switch {
	case name == "string":
		return texts.arrays(e.dimensions).framed(name)
	case elem == "":
		return refusal("%.200s is no container that athrun knows", name).framed(name)
	}
	single := d.deeper(func() codec { return d.elements(name, elem) })
	if single.problem != "" && e.contents > codeBase && e.contents < codeFixedArray && !isMapping(name) { // an enum
		single = basic(e.contents, "")
	}
	if e.name == "This" && !single.hasData() && single.problem == "" {
		return lengths
	}
	lists := single.lists(storedLength).arrays(e.dimensions)
	lists.doubtful = lists.doubtful || !isTrusted(name) // one that had no dictionary is not written at all
	if single.Kind != columnar.Record {
		return lists.framed(name)
	}
	objects, err := d.family(elem, -1, 0)
	if err != nil || objects.problem != "" || columnar.RecordOf(objects.fields...) != single.Type {
		return lists.framed(name)
	}
	if lists.read == nil {
		return lists
	}
	readOneByOne := lists.read
	lists.read = func(r *entry, v *columnar.Vector, n int) {
		const firstWithClassVersion = 8
		version, end := r.header()
		if version&memberwiseFlag == 0 {
			readOneByOne(r, v, n)
			r.expectEnd(end, name)
			return
		}
		stored := objects.class
		if version&^memberwiseFlag >= firstWithClassVersion {
			stored = objects.stored(r, r.i16())
		}
		for v.Type.Kind == columnar.Array {
			v, n = v.Elem(), r.count(n*v.Type.Len())
		}
		for ; n > 0 && r.err == nil; n-- {
			length := r.count(r.i32())
			if length > 0 {
				stored.read(r, v.Elem().Children, length, true)
			}
			endList(v, length)
		}
		r.expectEnd(end, name)
	}
	return lists
}
