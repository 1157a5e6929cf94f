package joboptions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

// load reads the first of files, which are pairs of name and content.
func load(files ...string) (*Options, error) {
	fsys := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		fsys[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	o := New()
	return o, o.LoadFS(fsys, files[0])
}

func mustLoad(t *testing.T, files ...string) *Options {
	t.Helper()
	o, err := load(files...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func dump(o *Options, origins bool) string {
	var lines []string
	for _, c := range o.Components() {
		for _, s := range c.Settings {
			line := fmt.Sprintf("%s.%s=%s", c.Name, s.Name, s.Value)
			if origins {
				line += " @" + s.Value.Origin().String()
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; ")
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

var sameJob = map[string]string{
	"j.yaml": "App:\n  EvtMax: 10\n  TopAlg: [T/a::b-c, U]\n\nApp.Tool:\n  Cuts: {Muon.Pt: 1.5, é: true}\n",
	"j.json": "{\"App\": {\n\"EvtMax\": 10,\n\"TopAlg\": [\"T/a::b-c\", \"U\"]},\n\n\"App.Tool\": {\n\"Cuts\": {\"Muon.Pt\": 1.5, \"é\": true}}}",
	"j.toml": "[App]\nEvtMax = 1_0\nTopAlg = ['T/a::b-c', 'U']\n\n[\"App.Tool\"]\nCuts = {'Muon.Pt' = 1.5, 'é' = true}\n",
	"j.opts": "// job\nApp.EvtMax = 10L;\nApp.TopAlg = {'T/a::b-c', \"U\"};\n/* a\n*/\nApp.Tool.Cuts = {'Muon.Pt': 1.5, 'é': TRUE};\n",
}

func TestFormatsAndEncodingsAgree(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			out, _ := unicode.UTF16(order, bom).NewEncoder().String(s)
			return out
		}
	}
	for encoding, save := range map[string]func(string) string{
		"plain":    func(s string) string { return s },
		"bom":      func(s string) string { return "\uFEFF" + s },
		"crlf":     strings.NewReplacer("\n", "\r\n").Replace,
		"cr":       strings.NewReplacer("\n", "\r").Replace,
		"utf16le":  utf16(unicode.LittleEndian, unicode.UseBOM),
		"utf16be":  utf16(unicode.BigEndian, unicode.UseBOM),
		"utf16raw": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		for name, text := range sameJob {
			t.Run(encoding+"/"+name, func(t *testing.T) {
				equal(t, dump(mustLoad(t, name, save(text)), true), strings.ReplaceAll(
					`App.EvtMax=10 @F:2; App.TopAlg=["T/a::b-c", "U"] @F:3; App.Tool.Cuts={"Muon.Pt": 1.5, "é": true} @F:6`, "F", name))
			})
		}
	}
}

func TestLoad(t *testing.T) {
	t.Setenv("DATA", "/d $X")
	t.Setenv("X", "x")
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"the including file wins": {[]string{"d/j.yaml", "a: {X: 2}\nInclude: [c.toml]", "d/c.toml", "A.x = 1\nA.y = 1"}, "A.x=2; A.y=1"},
		"add and remove":          {[]string{"j.yaml", "Include: c.json\nA: {l+: [3], l-: 1, m+: {b: 5, c: 6}, m-: [a], n+: [1]}", "c.json", `{"A": {"l": [1, 2], "m": {"a": 1, "b": 2}}}`}, `A.l=[2, 3]; A.m={"b": 5, "c": 6}; A.n=[1]`},
		"a diamond is read once":  {[]string{"j.yaml", "Include: [a.yaml, b.yaml]", "a.yaml", "Include: b.yaml", "b.yaml", "A: {l+: [1]}"}, "A.l=[1]"},
		"variables":               {[]string{"j.yaml", "Include: $X.yaml", "x.yaml", "A: {p: '$DATA/$(X)${X} $UNSET_HERE $$X $'}"}, `A.p="/d $X/xx $UNSET_HERE $X $"`},
		"dotted keys":             {[]string{"j.yaml", "A.x: 1\nA: {T.y: 2}"}, "A.x=1; A.T.y=2"},
		"anchors":                 {[]string{"j.yaml", "A: &a {x: 1, y: [2]}\nB: {<<: *a, x: 3, y+: [4]}"}, "A.x=1; A.y=[2]; B.y=[2, 4]; B.x=3"},
		"documents":               {[]string{"j.yaml", "A: {x: 1}\n---\nA: {x: 2}\n---\n"}, "A.x=2"},
		"empty":                   {[]string{"j.yaml", "# nothing\n"}, ""},
		"toml tables":             {[]string{"j.toml", "[A.m]\nk = 1\n[A]\nx = 2\n[[A.l]]\na = 1\n[[A.l]]\na = 2\n[A.l.s]\nb = 3"}, `A.m={"k": 1}; A.x=2; A.l=[{"a": 1}, {"a": 2, "s": {"b": 3}}]`},
		"opts copies":             {[]string{"j.opts", "B.y = 1; A.now = B.y; A.late = [@B.y]; B.y = 2;"}, "B.y=2; A.now=1; A.late=[2]"},
		"opts expands once":       {[]string{"j.opts", `A.x = "$DATA"; A.y = A.x; A.z = $(X);`}, `A.x="/d $X"; A.y="/d $X"; A.z="x"`},
		"opts lists":              {[]string{"j.opts", "a::b-c.l += (1, [2, {}], -3e2,); a::b-c.l-=[1]; A.m = {}; A.m += {1: 'a'};"}, `a::b-c.l=[[2, []], -3e2]; A.m={"1": "a"}`},
		"opts strings":            {[]string{"j.opts", "A.s = 'a\\'b\\n\"\n// c';"}, `A.s="a'b\\n\"\n// c"`},
		"opts remove one copy":    {[]string{"j.opts", "A.l = {'A'}; A.l += {'A', 'B', 'A'}; A.l -= {'A'}; A.k = A.l; A.k -= ['A', 'A'];"}, `A.l=["A", "B", "A"]; A.k=["B"]`},
		"opts keep an entry":      {[]string{"j.opts", "A.m = {'db': 1}; A.m += {'db': 5, 'x': 2};"}, `A.m={"db": 1, "x": 2}`},
		"yaml remove all copies":  {[]string{"j.yaml", "A: {l: [a, b, a], l-: [a], m: {db: 1}, m+: {db: 5}}"}, `A.l=["b"]; A.m={"db": 5}`},
		"opts units":              {[]string{"j.opts", "A.a = 2 m;\n#units \"u\"\nA.b = [2*m, 3 in, '2*m'];", "u", "1 m = 1000\n// c\n10 * in = 254"}, `A.a="2*m"; A.b=[2000, 76.2, "2*m"]`},
		"opts conditionals":       {[]string{"j.opts", "#pragma print off\nA.x = 1;\n#ifdef a.X\n#ifndef A.y\nA.y = 1;\n#else\nA.y = 2;\n#endif\n#else\n#include \"absent.opts\"\n#endif\n#printOptions full"}, "A.x=1; A.y=1"},
	} {
		t.Run(name, func(t *testing.T) { equal(t, dump(mustLoad(t, c.files...), false), c.want) })
	}
}

func TestErrors(t *testing.T) {
	bomb := "A:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	deep := strings.Repeat("[", 1_000_000)
	for name, c := range map[string]struct{ files, want []string }{
		"all together": {[]string{"j.yaml", "Include: [comon.yaml]\nA:\n  x: 1\n  X: 2\n  m: {k: 1, k: 2}\nB: 3\na: {}\nIncludes: [x]", "common.yaml", ""}, []string{
			`j.yaml:1: cannot read comon.yaml: file does not exist; did you mean "common.yaml"?`,
			`j.yaml:4: duplicate key "A.X"; it is first given at j.yaml:3`, `j.yaml:5: A.m: duplicate key "k"`,
			`j.yaml:6: B: want a map of properties, got "3"`, `j.yaml:7: duplicate key "a"`, `did you mean "Include"?`}},
		"opts together": {[]string{"j.opts", "A.x = 1\nA.y = word;\nA = 2;\n#inclde 'x'\nA.z = B.y;\n#endif\n#ifdef A.x\nA.s = 'open"}, []string{
			`j.opts:1: want ";"`, "j.opts:2: want a value, got word", "j.opts:3: want Name.Property", `j.opts:4: unknown directive "#inclde"; did you mean "include"?`,
			"j.opts:5: A.z: B.y has not been set", "j.opts:6: #endif without", "j.opts:7: #ifdef has no #endif", "j.opts:8: want a value, got a string that is never closed"}},
		"cycle":          {[]string{"a.yaml", "Include: b.opts", "b.opts", "\n#include 'a.yaml'"}, []string{"b.opts:2: include cycle: a.yaml -> b.opts -> a.yaml"}},
		"yaml syntax":    {[]string{"j.yaml", "A:\n\tx: 1"}, []string{"j.yaml:2: invalid YAML", "not tabs"}},
		"no-break space": {[]string{"j.yaml", "A:\n  x:\u00a01\n  y: 2"}, []string{"line 2 has a no-break space"}},
		"json syntax":    {[]string{"j.json", "{\n\"A\": {},\n}"}, []string{"j.json:3: invalid JSON", "remove the comma"}},
		"json comment":   {[]string{"j.json", "// a job\n{}"}, []string{"j.json:1: invalid JSON", "no comments"}},
		"json unit":      {[]string{"j.json", `{"A": {"x": 20*GeV}}`}, []string{"double quotes"}},
		"long yaml list": {[]string{"j.yaml", "A: {x: [" + strings.Repeat("1,", 3*maxValues) + "]}"}, []string{"j.yaml: the job's options expand to more than"}},
		"json duplicate": {[]string{"j.json", "{\"A\": {\"x\": 1,\n\"x\": 2}}"}, []string{"j.json:2: duplicate key"}},
		"toml syntax":    {[]string{"j.toml", "[A]\nx = 1\ny = 20*GeV\nz = 1"}, []string{"j.toml:3: invalid TOML"}},
		"toml duplicate": {[]string{"j.toml", "[A]\nx = 1\nx = 2\n[A]"}, []string{"j.toml:3: duplicate key", "j.toml:4: duplicate key"}},
		"units":          {[]string{"j.opts", "#units 'u'", "u", "1 m = 1\n0 x = 1\n1 y"}, []string{"u:2: want a unit", "u:3: want a unit"}},
		"latin-1":        {[]string{"j.yaml", "A:\n  x: caf\xe9"}, []string{"j.yaml:2: this is not text in UTF-8"}},
		"format":         {[]string{"j.py", ""}, []string{"j.py is not a job file"}},
		"data file":      {[]string{"b.root", ""}, []string{"b.root is not a job file", "put the glob in quotes"}},
		"remove":         {[]string{"j.yaml", "A: {l: [Alpha], l-: [Alpah]}"}, []string{`cannot remove "Alpah", which it does not hold; did you mean "Alpha"?`}},
		"unit left out":  {[]string{"j.opts", "#units 'u'\nA.x = [500*MeV];", "u", "1 GeV = 1000"}, []string{`j.opts:2: A.x: the files of #units do not define "MeV"`}},
		"add to scalar":  {[]string{"j.opts", "A.x = 1; A.x += 1;"}, []string{"can add only to a list or map"}},
		"enormous":       {[]string{"j.yaml", strings.Repeat("#", maxBytes+1)}, []string{"16 MiB"}},
		"alias bomb":     {[]string{"j.yaml", bomb}, []string{"more than 1048576 values"}},
		"alias cycle":    {[]string{"j.yaml", "A: &a {x: *a}"}, []string{"levels deep"}},
		"copy bomb":      {[]string{"j.opts", "A.x = ['" + strings.Repeat("x", 1000) + "'];" + strings.Repeat("A.x += A.x;", 60)}, []string{"16 MiB"}},
		"deep yaml":      {[]string{"j.yaml", deep}, []string{"depth"}},
		"deep json":      {[]string{"j.json", deep}, []string{"depth"}},
		"deep toml":      {[]string{"j.toml", "A.x = " + deep}, []string{"nest"}},
		"deep opts":      {[]string{"j.opts", "A.x = " + deep}, []string{"levels deep"}},
		"deep ifdef":     {[]string{"j.opts", strings.Repeat("#ifdef A.x\n", 1000)}, []string{"levels deep"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(c.files...)
			for _, want := range c.want {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("want %q in:\n%.2000v", want, err)
				}
			}
		})
	}
}

func TestSearchPath(t *testing.T) {
	jobs, library := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		filepath.Join(jobs, "j.opts"): "#include 'a.opts'\n#include 'b.opts'", filepath.Join(jobs, "a.opts"): "A.x = 'beside';",
		filepath.Join(library, "a.opts"): "A.x = 'library';", filepath.Join(library, "b.opts"): "A.y = 'library';",
	} {
		if err := os.WriteFile(name, []byte(text), fs.ModePerm); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("JOBOPTSEARCHPATH", filepath.Join(jobs, "absent")+":"+library)
	o := New()
	if err := o.LoadFile(filepath.Join(jobs, "j.opts")); err != nil {
		t.Fatal(err)
	}
	equal(t, dump(o, false), `A.x="beside"; A.y="library"`)
}

func TestLayers(t *testing.T) {
	o := mustLoad(t, "j.opts", "A.File = 1; A.Env = 1; A.Flag = 1; A.Set = 1; A.Late = @A.Flag; A.L = [1];")
	for _, name := range []string{"ENV_ONLY", "FLAG", "SET", "X"} {
		t.Setenv("ATHRUN_"+name, "2")
	}
	t.Setenv("ATHRUN_MORE", "[a, b]")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, name := range []string{"file", "env-only", "flag", "set", "unset"} {
		flags.Int(name, 9, "")
	}
	flags.StringArray("input", nil, "")
	flags.StringArray("more", nil, "")
	if err := flags.Parse([]string{"--flag=3", "--input=a,b", "--input=$ATHRUN_X"}); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"a.set=4", "A.L+=[$ATHRUN_X]", "A.T.Text="} {
		if err := o.Set(text, Origin{File: "--set"}); err != nil {
			t.Fatal(err)
		}
	}
	if err := o.Overlay(flags, []Binding{{"file", "A", "File"}, {"env-only", "A", "Env"}, {"flag", "A", "Flag"},
		{"set", "A", "Set"}, {"unset", "A", "Unset"}, {"input", "A", "In"}, {"more", "A", "More"}}); err != nil {
		t.Fatal(err)
	}
	equal(t, dump(o, true), `A.File=1 @j.opts:1; A.Env=2 @ATHRUN_ENV_ONLY; A.Flag=3 @--flag; A.Set=4 @--set; A.Late=3 @--flag; `+
		`A.L=[1, "$ATHRUN_X"] @--set; A.In=["a,b", "$ATHRUN_X"] @--input; A.More=["a", "b"] @ATHRUN_MORE; A.T.Text="" @--set`)
	c, _ := o.Component("a")
	equal(t, c.Settings[5].Value.Items()[0].Origin().String(), "j.opts:1")

	for _, bad := range []string{"A.x", "x=1", "A.=1", "A.x=[1", "A.x={a: 1, a: 2}"} {
		if err := o.Set(bad, Origin{File: "--set"}); err == nil || !strings.HasPrefix(err.Error(), "--set: ") {
			t.Errorf("Set(%q) = %v", bad, err)
		}
	}
}

func TestUnresolvedReferences(t *testing.T) {
	_, err := mustLoad(t, "j.opts", "A.x = @B.y;\nA.p = @A.q; A.q = [@A.p, @A.p];").MarshalJSON()
	for _, want := range []string{"j.opts:1: A.x: @B.y is never set", "j.opts:2: A.p: its @ references form a cycle"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in %v", want, err)
		}
	}
}

// FuzzLoad checks that no file crashes a parser, and that what loads survives being frozen.
func FuzzLoad(f *testing.F) {
	formats := []string{"j.opts", "j.yaml", "j.json", "j.toml"}
	for i, name := range formats {
		f.Add(uint8(i), sameJob[name])
	}
	f.Add(uint8(0), "#units 'u'\n#ifndef A.x\nA.x = [2*m, '$$HOME', @B.y];\n#else\n#include 'u'\n#endif\nB.y = {1: (2.e3 cm)}; B.y -= [1]; C.z = B.y;")
	f.Add(uint8(1), "A: &a {x: [~, '$$HOME', 0x10, .inf], y+: {$HOME: 1}}\nB: {<<: *a}\nC:\n")
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		o, err := load(formats[int(format)%len(formats)], text, "u", "1 m = 1000")
		if err != nil {
			return
		}
		frozen, err := o.MarshalJSON()
		if err != nil {
			return
		}
		equal(t, dump(mustLoad(t, "frozen.json", string(frozen)), false), dump(o, false))
	})
}

func TestShippedOptsJobEqualsItsYAML(t *testing.T) {
	yaml, opts := New(), New()
	if err := errors.Join(yaml.LoadFile("../../../joboptions/linear_transform_task.yaml"), opts.LoadFile("../../../joboptions/linear_transform_task.opts")); err != nil {
		t.Fatal(err)
	}
	equal(t, dump(opts, false), dump(yaml, false))
}

func TestUnitsLeftOutOfAUnitsFile(t *testing.T) {
	o := mustLoad(t, "j.opts", "#units 'u'\nA.time = 5 ms; A.size = 2 KiB;", "u", "1 ns = 1")
	decode := func(property string, into any) error {
		v, _ := o.Get("A", property)
		return v.Decode(reflect.ValueOf(into).Elem())
	}
	var duration time.Duration
	if err := decode("time", &duration); err != nil || duration != 5*time.Millisecond {
		t.Errorf("as a duration: %v, %v", duration, err)
	}
	var size int
	if err := decode("size", &size); err != nil || size != 2048 {
		t.Errorf("as a size: %v, %v", size, err)
	}
	if err := decode("time", new(float64)); err == nil || !strings.Contains(err.Error(), `do not define "ms"`) {
		t.Errorf("as a number: %v", err)
	}
}

func TestNameOfAJobInABinaryWithoutShippedJobs(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, explained := range map[string]bool{"dimuon": true, "mine.yaml": false} {
		if err := New().LoadFile(name); err == nil || strings.Contains(err.Error(), NoneShipped) != explained {
			t.Errorf("%s: %v", name, err)
		}
	}
}
