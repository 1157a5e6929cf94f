// Package layout_test keeps every package in its row.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

// rows orders every package of the module. A package may import those of its own row and of the rows
// above it. Braces list several packages in one folder.
var rows = []string{
	// Leaves.
	`internal/{amount,binning,cacheline,guard,nonfinite,philox,suggest,version}
	 internal/{jobfiles,kernelsource,safefile}
	 internal/testenv internal/testenv/browser`,

	// What stands behind an event.
	`internal/event/{slot,timeline}`,

	// What stands behind devices, arrays and tasks.
	`internal/device/{builtin,codecache,cuda,gpu,host,launch,toolkit}`,

	// The contracts.
	`interfaces`,

	// What authors import.
	`core core/device internal/{analysis,exact,histogram}
	 internal/{headroom,twin,twin/tasktwin,wiring}
	 kernel kernel/{abi,atomic,gemm,gen,group,kmath,random,reduce}
	 kernel/compiler kernel/compiler/withkernels kernel/compiler/internal/{compile,emitc,emitgo,ir,load,lower,prove,standin}
	 kernel/internal/{cpupath,crosscheck,place,proof}`,

	// What authors need for physics.
	`physics physics/{correction,inference}`,

	// What the services work with.
	`internal/data/{columnar,credentials,formats,inputcatalog,records,storage,storage/xrdclient,unpack}
	 internal/data/csv/csvreader
	 internal/data/parquet/{parquetreader,parquettypes,parquetwriter}
	 internal/data/rntuple internal/data/rntuple/{descriptor,rntuplereader,rntuplewriter}
	 internal/data/root/{rootreader,rootwriter}
	 internal/engine internal/engine/placement
	 internal/models internal/models/{onnx,onnx/onnxtest,onnxruntime,program,xgboost}
	 internal/draw/{figure,label,plotting,progress}`,

	// From a job file to a running job.
	`internal/job/{joboptions,properties,catalog}
	 internal/job/{resolve,plan,transform,connect,appmgr}
	 internal/job/{audit,conditions,contexts,readonly,variations,views}
	 core/app`,

	// The standard services.
	`services services/internal/{glob,replaced}
	 services/{avalancheschedulersvc,eventdatasvc,eventloopmgr,incidentsvc,precedencesvc}
	 services/{auditors,cpucrunchsvc,messagesvc,variationsvc}
	 services/{histogramsvc,inferencesvc,inputsvc,outputsvc}
	 services/outputsvc/outside services/outputsvc/internal/{checkpoint,identity,stream,workfolder}
	 services/{kernelrunnersvc,kernelrunnersvc/internal/cub,kernelrunnersvc/internal/sample,streampoolsvc}`,

	// The examples and their job files.
	`examples/{adl,dimuon,links,muon_scale,ttbar} examples/internal/answers
	 examples/{clue,jet_tagging,linear_transform,tiled_gemm,tracking}
	 joboptions`,

	// The commands, and what checks the whole.
	`cmd/athrun cmd/athrun/{athruntest,cli} cmd/{release,withcuda} services/internal/jobtest
	 cmd/athrun/internal/{batch,batch/engine,flowgraph,inspect,kernelreport,project,report}
	 docs internal/{layout,released}`,
}

// rowNumbers gives the row of each listed package.
func rowNumbers() map[string]int {
	numbers := map[string]int{}
	for number, row := range rows {
		for _, word := range strings.Fields(row) {
			folder, names, _ := strings.Cut(strings.TrimSuffix(word, "}"), "{")
			for name := range strings.SplitSeq(names, ",") {
				numbers[folder+name] = number
			}
		}
	}
	return numbers
}

// service names the service that a package belongs to, if any.
func service(folder string) string {
	parts := strings.Split(folder, "/")
	if parts[0] != "services" || len(parts) == 1 || parts[1] == "internal" {
		return ""
	}
	return parts[1]
}

// violation says what is wrong with one package of the module importing another.
func violation(row map[string]int, from, to string) string {
	isExample := strings.HasPrefix(from, "examples/")
	isPrivate := slices.Contains(strings.Split(to, "/"), "internal") && !strings.HasPrefix(to, "examples/")
	switch {
	case row[to] > row[from]:
		return "a package imports only its own row and those above it"
	case isExample && isPrivate && to != "internal/testenv":
		return "examples use only what an outside user can"
	case service(from) != "" && service(to) != "" && service(from) != service(to):
		return "services know each other only through interfaces"
	}
	return ""
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		from, to string
		allowed  bool
	}{
		{"kernel", "core", true},
		{"internal/device/gpu", "interfaces", false},
		{"internal/data/columnar", "internal/job/appmgr", false},
		{"examples/dimuon", "internal/event/slot", false},
		{"services", "services/inputsvc", true},
		{"services/outputsvc", "services/inputsvc", false},
		{"services/outputsvc", "services/internal/glob", true},
	} {
		if why := violation(rowNumbers(), c.from, c.to); (why == "") != c.allowed {
			t.Errorf("%s importing %s: %q", c.from, c.to, why)
		}
	}
}

// moduleImports gives, for each folder with Go files, the module's packages that it imports outside
// its tests, under any build tags.
func moduleImports(t *testing.T) map[string][]string {
	root := os.DirFS(testenv.Root(t))
	imports := map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" {
			return nil
		}
		folder := path.Dir(name)
		if imports[folder] == nil {
			imports[folder] = []string{}
		}
		if strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if to, ours := strings.CutPrefix(imported, "github.com/athrun/athrun/"); ours {
				imports[folder] = append(imports[folder], to)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func TestEveryPackageKeepsToItsRow(t *testing.T) {
	row, imports := rowNumbers(), moduleImports(t)
	for listed := range row {
		if imports[listed] == nil {
			t.Errorf("%s is in the table, but is no package", listed)
		}
	}
	for from, imported := range imports {
		if _, listed := row[from]; !listed {
			t.Errorf("%s is not in the table; add it to the row where it belongs", from)
			continue
		}
		for _, to := range imported {
			if why := violation(row, from, to); why != "" {
				t.Errorf("%s imports %s: %s", from, to, why)
			}
		}
	}
}
