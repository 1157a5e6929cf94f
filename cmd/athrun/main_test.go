package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/testenv"
)

// TestMain puts this binary on PATH as athrun, which saves linking one.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"athrun": main}) }

// TestScripts runs testdata/script. $ROOT is the checkout, and there are these further commands:
//
//	status N COMMAND...       exec, which must end with the exit status N
//	json FILE a.b.c VALUE     the JSON file has that value there
//	conforms SCHEMA FILE...   the YAML or JSON files satisfy the JSON Schema
//	encode FORM FROM TO       saves a text as bom, crlf or utf16
func TestScripts(t *testing.T) {
	root := testenv.Root(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "json": jsonValue, "conforms": conforms, "encode": encode,
		},
	})
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func jsonValue(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0])))
	decoder.UseNumber()
	ts.Check(decoder.Decode(&value))
	for key := range strings.SplitSeq(args[1], ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	if fmt.Sprint(value) != args[2] {
		ts.Fatalf("%s is %v, want %s", args[1], value, args[2])
	}
}

func conforms(ts *testscript.TestScript, negated bool, args []string) {
	schema, err := jsonschema.NewCompiler().Compile(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, file := range args[1:] {
		var document any
		ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(file)), &document))
		if err := schema.Validate(document); (err != nil) != negated {
			ts.Fatalf("%s: the verdict is %v", file, err)
		}
	}
}

func encode(ts *testscript.TestScript, _ bool, args []string) {
	text := []byte(ts.ReadFile(args[1]))
	switch args[0] {
	case "bom":
		text = append([]byte("\uFEFF"), text...)
	case "crlf":
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	case "utf16":
		wide := []byte{0xFF, 0xFE}
		for _, r := range string(text) {
			wide = append(wide, byte(r), byte(r>>8))
		}
		text = wide
	default:
		ts.Fatalf("unknown form %s", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), text, 0o666))
}

func init() {
	core.Declare("Probe", func() *probe { return &probe{FailAt: -1, PanicAt: -1} })
	core.Declare("Chain", func() *chain { return new(chain) })
}

// probe misbehaves on request.
type probe struct {
	core.Algorithm `doc:"serves the scripts"`

	FailAt, PanicAt int64
	Touch           string // a file to make in the first event
	Cut             float64
	Wait            time.Duration
	Labels          map[string]string
	Entry           core.Out[int64]
}

func (a *probe) Execute(evt *core.Event) error {
	a.Entry.Put(evt, evt.Entry())
	a.Log(evt).Debug().Msgf("saw entry %d", evt.Entry())
	switch evt.Entry() {
	case a.FailAt:
		return errors.New("asked to fail")
	case a.PanicAt:
		panic("asked to panic")
	case 0:
		if a.Touch != "" {
			return os.WriteFile(a.Touch, nil, 0o666)
		}
	}
	return nil
}

func (a *probe) Finalize() error {
	a.Log(nil).Info().Msg("finalized")
	return nil
}

// chain is a service that uses another.
type chain struct {
	core.Service
	Next interface{ Name() string } `use:""`
}
