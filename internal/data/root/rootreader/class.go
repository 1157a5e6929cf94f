package rootreader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
)

// The limits on classes, beside those on a column.
const (
	// maxVersions bounds the versions of one class that are looked at.
	maxVersions = 16
	// maxPointeeBytes bounds what a null pointer's four bytes become in memory.
	maxPointeeBytes = 8 << 10
	// maxOmissions bounds the unreadable members of a class that are listed.
	maxOmissions = 100
	// maxMembers bounds the members of all the classes of a tree, each time that a class is used.
	maxMembers = 1 << 20
)

var errMembers = fmt.Errorf("the tree's classes have more than %d members in all", maxMembers)

// A dictionary makes codecs from a file's streamer records. It reads those when it first needs them,
// which a tree of plain numbers never does.
type dictionary struct {
	records func() (map[string][]*classRecord, error)
	classes map[*classRecord]*class // nil for one that is being made
	types   map[string]codec
	implied map[string]*classRecord
	depth   int
	weight  int // of all classes
}

func newDictionary(f *File) *dictionary {
	return &dictionary{records: f.records, classes: map[*classRecord]*class{}, types: map[string]codec{}, implied: map[string]*classRecord{}}
}

// record gives the version of a class that has a checksum, or else a number, or else the latest.
func (d *dictionary) record(name string, version int, checksum uint32) (*classRecord, error) {
	records, err := d.records()
	versions := records[name]
	if len(versions) == 0 {
		if implied := d.impliedRecord(name); implied != nil {
			return implied, nil
		}
		return nil, cmp.Or(err, fmt.Errorf("the file does not describe the class %.200s", name))
	}
	i := slices.IndexFunc(versions, func(r *classRecord) bool { return checksum != 0 && r.checksum == checksum })
	if i < 0 {
		i = slices.IndexFunc(versions, func(r *classRecord) bool { return r.version == version })
	}
	if i < 0 {
		return slices.MaxFunc(versions, func(a, b *classRecord) int { return cmp.Compare(a.version, b.version) }), nil
	}
	return versions[i], nil
}

// A step reads one member or base of n objects into the vectors of their fields. Only objects that are
// stored memberwise come more than one at a time.
type step func(r *entry, fields []*columnar.Vector, n int, memberwise bool)

// A class is a classRecord that is ready to be read. The members of its bases are fields like its own.
type class struct {
	*classRecord
	fields  []columnar.Field
	steps   []step
	omitted []omission
	// weight counts the steps with those of the bases.
	weight int
	// problem says why the objects cannot be read at all.
	problem  string
	doubtful bool // as in codec
	// places has the fields by name.
	places map[string]int
}

func (c *class) read(r *entry, fields []*columnar.Vector, n int, memberwise bool) {
	for _, step := range c.steps {
		if r.err == nil {
			step(r, fields, n, memberwise)
		}
	}
}

// fieldsOf gives the fields of a record, or nil for nil.
func fieldsOf(v *columnar.Vector) []*columnar.Vector {
	if v == nil {
		return nil
	}
	return v.Children
}

// codec gives the class's objects, which readObjects reads.
func (c *class) codec(readObjects func(r *entry, fields []*columnar.Vector, n int)) codec {
	if c.problem != "" {
		return refusal("%s", c.problem)
	}
	objects := codec{Type: columnar.RecordOf(c.fields...), omitted: c.omitted, doubtful: c.doubtful}
	objects.read = func(r *entry, v *columnar.Vector, n int) { readObjects(r, fieldsOf(v), n) }
	if len(c.fields) == 0 && len(c.omitted) > 0 {
		objects.problem, objects.omitted = c.omitted[0].problem, nil
	}
	return objects
}

func (d *dictionary) class(record *classRecord) *class {
	c, begun := d.classes[record]
	switch {
	case c != nil:
		return c
	case begun:
		return &class{classRecord: record, problem: fmt.Sprintf("the class %.200s holds itself", record.name)}
	case d.depth >= columnar.MaxDepth:
		return &class{classRecord: record, problem: fmt.Sprintf("it is nested more than %d deep", columnar.MaxDepth)}
	}
	d.classes[record] = nil
	d.depth++
	c = &class{classRecord: record, doubtful: !isTrusted(record.name)}
	for _, e := range record.elements {
		d.add(c, e)
		if c.weight > columnar.MaxLeaves {
			c.problem = fmt.Sprintf("its class has more than %d members", columnar.MaxLeaves)
		}
		if c.problem != "" {
			break
		}
	}
	d.depth--
	d.classes[record] = c
	return c
}

// add adds a member or base to a class.
func (d *dictionary) add(c *class, e *element) {
	switch {
	case e.code == codeAbsent:
	case e.class == "TStreamerBase" && e.code == codeTObject:
		c.addMember(e.name, e.name, builtIn("TObject"))
	case e.class == "TStreamerBase":
		d.addBase(c, e)
	case e.code == codeLoop:
		c.addCounted(e, d.typeNamed(strings.TrimSuffix(e.typeName, "*")))
	case e.code > codeCountedArray && e.code < codeCountedArray+codeFixedArray:
		c.addCounted(e, basic(e.code-codeCountedArray, e.title))
	default:
		c.addMember(e.name, e.typeName, d.member(e))
	}
}

// member gives the codec of a member that needs no other.
func (d *dictionary) member(e *element) codec {
	code := e.code
	if code > codeFixedArray && code < codeCountedArray || len(e.dimensions) > 0 && code >= codeObject+codeFixedArray {
		code -= codeFixedArray
	}
	class := strings.TrimSuffix(plainName(e.typeName), "*")
	switch {
	case e.class == "TStreamerSTL", e.class == "TStreamerSTLstring":
		return d.containerMember(e)
	case code > codeBase && code < codeFixedArray:
		return basic(code, e.title).arrays(e.dimensions)
	case code == codeObjectPointer, code == codeAnyPointer:
		return d.typeNamed(class + "*").arrays(e.dimensions)
	case code >= codeTString && code <= codeTNamed && len(e.dimensions) > 0:
		return d.typeNamed(class).arrays(e.dimensions).framed(class)
	case code >= codeObject && code <= codeAnyInPlace:
		return d.typeNamed(class).arrays(e.dimensions)
	}
	return refusal("it is written by code of its own").framed(class)
}

// addField gives the place of a new field. One of the same name that was inherited is renamed.
func (c *class) addField(f columnar.Field) int {
	if c.places == nil {
		c.places = map[string]int{}
	}
	if hidden, taken := c.places[f.Name]; taken {
		c.fields[hidden].Name = fmt.Sprintf("base%d::%s", hidden, f.Name)
	}
	c.places[f.Name], c.fields = len(c.fields), append(c.fields, f)
	return len(c.fields) - 1
}

func (c *class) omit(prefix string, omitted ...omission) {
	for _, o := range omitted[:min(len(omitted), maxOmissions-len(c.omitted))] {
		c.omitted = append(c.omitted, omission{prefix + o.suffix, o.stored, o.problem})
	}
}

// place makes room for a member. The function that it returns picks the member's vector, which may be nil.
func (c *class) place(name, stored string, member codec) (pick func(fields []*columnar.Vector) *columnar.Vector) {
	c.weight++
	c.doubtful = c.doubtful || member.doubtful
	switch {
	case member.read == nil:
		c.problem = member.problem
	case member.hasData():
		i := c.addField(columnar.Field{Name: name, Type: member.Type})
		c.omit("."+name, member.omitted...)
		return func(fields []*columnar.Vector) *columnar.Vector { return fields[i] }
	case member.problem != "":
		c.omit("."+name, omission{"", stored, member.problem})
	}
	return func([]*columnar.Vector) *columnar.Vector { return nil }
}

func (c *class) addMember(name, stored string, member codec) {
	pick := c.place(name, stored, member)
	c.steps = append(c.steps, func(r *entry, fields []*columnar.Vector, n int, _ bool) { member.read(r, pick(fields), n) })
}

// addCounted adds an array whose length is an earlier member. One of numbers starts with a byte that is 0
// if it is null. Those of objects share a header.
func (c *class) addCounted(e *element, elem codec) {
	counter, ok := c.places[e.counter]
	if !ok || !c.fields[counter].Type.Kind.IsInteger() {
		c.problem = fmt.Sprintf("the length of %.100s is in %.100s, which is no earlier integer of its class", e.name, e.counter)
		return
	}
	if len(e.dimensions) > 0 {
		c.problem = fmt.Sprintf("%.100s is an array of pointers to arrays", e.name)
		return
	}
	if !elem.hasData() { // the objects have a Streamer of their own, and may well hold some
		elem.problem = cmp.Or(elem.problem, noData)
	}
	pick := c.place(e.name, e.typeName, elem.lists(storedLength))
	c.steps = append(c.steps, func(r *entry, fields []*columnar.Vector, n int, _ bool) {
		v, counts := pick(fields), fields[counter]
		end := 0
		if e.code == codeLoop {
			_, end = r.header()
			if v == nil {
				r.skipTo(end)
				return
			}
		}
		for i := counts.Len() - n; i < counts.Len() && r.err == nil; i++ {
			length := 0
			if e.code == codeLoop || r.u8() != 0 {
				length = r.count(max(integerAt(counts, i), 0))
			}
			elem.read(r, elemOf(v), length)
			endList(v, length)
		}
		if e.code == codeLoop {
			r.expectEnd(end, e.typeName)
		}
	})
}

// integerAt gives value i of a vector of integers, or -1 if it is past any length.
func integerAt(v *columnar.Vector, i int) int {
	if v.Type.Kind == columnar.Int32 {
		return int(columnar.Values[int32](v)[i])
	}
	x := v.Slice().Index(i)
	if x.CanInt() {
		return int(x.Int())
	}
	return int(x.Uint())
}

func (d *dictionary) addBase(c *class, e *element) {
	if own := builtIn(e.name); own.read != nil {
		name := e.name
		if strings.HasPrefix(name, "TArray") {
			name = "fArray"
		}
		c.addMember(name, e.name, own)
		return
	}
	base, err := d.family(e.name, e.baseVersion, e.baseChecksum)
	if err == nil && base.problem != "" {
		err = errors.New(base.problem)
	}
	if err != nil {
		c.problem = err.Error()
		return
	}
	first := len(c.fields)
	for _, f := range base.fields {
		c.addField(f)
	}
	c.omit("", base.omitted...)
	c.weight += 1 + base.weight
	c.doubtful = c.doubtful || base.doubtful
	c.steps = append(c.steps, func(r *entry, fields []*columnar.Vector, n int, memberwise bool) {
		fields = fields[first : first+len(base.fields)]
		if memberwise && e.code != codeTNamed {
			base.read(r, fields, n, true)
		} else {
			base.readObjects(r, fields, n)
		}
	})
}

// A family is a class with those of its other versions that have the same fields.
type family struct {
	*class
	others []*class
}

func (d *dictionary) family(name string, version int, checksum uint32) (family, error) {
	record, err := d.record(name, version, checksum)
	if err != nil {
		return family{}, err
	}
	f := family{class: d.class(record)}
	d.weight += f.weight
	if d.weight > maxMembers {
		return family{}, errMembers
	}
	records, _ := d.records()
	for _, other := range records[name] {
		if other == record || f.problem != "" {
			continue
		}
		if c := d.class(other); c.problem == "" && slices.Equal(c.fields, f.fields) {
			f.others = append(f.others, c)
		}
	}
	return f, nil
}

// stored finds the class that a stored version stands for. A class with no version of its own has 0
// there, and then its checksum.
func (f family) stored(r *entry, version int) *class {
	matches := func(c *class) bool { return c.version == version }
	if version <= 0 && f.version != 0 {
		checksum := r.u32()
		matches = func(c *class) bool { return c.checksum == checksum }
	}
	if i := slices.IndexFunc(f.others, matches); i >= 0 {
		return f.others[i]
	}
	if !matches(f.class) && !f.implied {
		r.fail("it has a version of %.100s whose members differ, or that the file does not describe", f.name)
	}
	return f.class
}

// readObjects reads whole objects, each after its header.
func (f family) readObjects(r *entry, fields []*columnar.Vector, n int) {
	for ; n > 0 && r.err == nil; n-- {
		version, end := r.header()
		if len(f.fields) == 0 {
			r.skipTo(end)
			continue
		}
		f.stored(r, version).read(r, fields, 1, false)
		r.expectEnd(end, f.name)
	}
}

// objects is the codec of a class that the file describes. One that cannot be read can still be passed over.
func (d *dictionary) objects(name string, version int, checksum uint32) codec {
	f, err := d.family(name, version, checksum)
	switch {
	case err != nil:
		return opaque(err.Error())
	case f.problem != "":
		return opaque(f.problem)
	}
	return f.codec(f.readObjects)
}
