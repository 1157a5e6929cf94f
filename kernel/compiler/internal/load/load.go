// Package load type-checks the packages whose kernels are to be compiled,
// without the generated files, which may be missing or stale.
package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// The comments that mean something to the compiler.
const (
	KernelDirective = "//athrun:kernel"
	ColdDirective   = "//athrun:cold"
)

// Stem begins the name of every generated file.
const Stem = "kernels_gen"

func isGenerated(path string) bool { return strings.HasPrefix(filepath.Base(path), Stem) }

// Package is a package that was asked for.
type Package struct {
	Dir string
	// Checked is nil if the package has no kernels.
	Checked *packages.Package
}

// Directive returns what follows the named directive in a declaration's comment.
func Directive(doc *ast.CommentGroup, name string) (rest string, ok bool) {
	if doc != nil {
		for _, c := range doc.List {
			if rest, ok := strings.CutPrefix(c.Text+" ", name+" "); ok {
				return strings.TrimSpace(rest), true
			}
		}
	}
	return "", false
}

// Kernels yields each kernel of a package with the options of its directive.
func Kernels(pkg *packages.Package) iter.Seq2[*ast.FuncDecl, string] {
	return func(yield func(*ast.FuncDecl, string) bool) {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				f, ok := decl.(*ast.FuncDecl)
				if !ok {
					continue
				}
				if options, ok := Directive(f.Doc, KernelDirective); ok && !yield(f, options) {
					return
				}
			}
		}
	}
}

// Packages loads what patterns match, as seen from dir. Type errors are left in
// the packages: they matter only where a kernel reaches them.
func Packages(dir string, patterns []string) ([]Package, error) {
	// Without cgo, listing runs no C compiler over stale output.
	config := &packages.Config{Dir: dir, Env: append(os.Environ(), "CGO_ENABLED=0")}
	config.Mode = packages.NeedName | packages.NeedFiles
	listed, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, err
	}
	if len(listed) == 0 {
		return nil, fmt.Errorf("no packages match %s", strings.Join(patterns, " "))
	}
	var found []Package
	var withKernels []string
	for _, p := range listed {
		if len(p.GoFiles)+len(p.IgnoredFiles) == 0 && len(p.Errors) > 0 {
			return nil, errors.New(p.Errors[0].Msg)
		}
		has, err := scan(p)
		if err != nil {
			return nil, err
		}
		if has {
			withKernels = append(withKernels, p.PkgPath)
		} else if p.Dir != "" {
			found = append(found, Package{Dir: p.Dir})
		}
	}
	if len(withKernels) == 0 {
		return found, nil
	}

	std, err := packages.Load(config, "errors")
	if err != nil {
		return nil, err
	}
	stdRoot := filepath.Dir(std[0].Dir) + string(filepath.Separator)
	config.Mode = packages.LoadAllSyntax | packages.NeedModule
	config.ParseFile = func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
		return parse(fset, name, src, strings.HasPrefix(name, stdRoot))
	}
	checked, err := packages.Load(config, withKernels...)
	if err != nil {
		return nil, err
	}
	for _, p := range checked {
		for _, e := range p.Errors {
			if e.Kind == packages.ParseError {
				return nil, e
			}
		}
		found = append(found, Package{Dir: p.Dir, Checked: p})
	}
	slices.SortFunc(found, func(a, b Package) int { return strings.Compare(a.Dir, b.Dir) })
	return found, nil
}

// parse leaves out what no kernel can use: generated code, and the function
// bodies of the standard library, which would take most of the time.
func parse(fset *token.FileSet, name string, src []byte, standard bool) (*ast.File, error) {
	if isGenerated(name) {
		return parser.ParseFile(fset, name, src, parser.PackageClauseOnly)
	}
	file, err := parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
	if standard && file != nil {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				f.Body = nil
			}
		}
	}
	return file, err
}

// scan reports whether p has kernels, and refuses a directive that would
// otherwise be silently ignored.
func scan(p *packages.Package) (has bool, err error) {
	if p.Dir == "" {
		return false, nil
	}
	entries, err := os.ReadDir(p.Dir)
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		name := filepath.Join(p.Dir, entry.Name())
		if entry.IsDir() || filepath.Ext(name) != ".go" || isGenerated(name) {
			continue
		}
		src, err := os.ReadFile(name)
		if err != nil {
			return false, err
		}
		if !strings.Contains(string(src), "athrun:") {
			continue
		}
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, name, src, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return false, err
		}
		docs := map[*ast.CommentGroup]bool{}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				docs[f.Doc] = true
			}
		}
		for _, group := range file.Comments {
			for _, c := range group.List {
				word, _, _ := strings.Cut(c.Text, " ")
				problem := ""
				switch {
				case c.Text == "// "+KernelDirective[2:]:
					problem = "a directive has no space after //; write " + KernelDirective
				case !strings.HasPrefix(word, "//athrun:"):
				case word != KernelDirective && word != ColdDirective:
					problem = fmt.Sprintf("unknown directive %s; write %s or %s", word, KernelDirective, ColdDirective)
				case !docs[group]:
					problem = word + " marks nothing; put it on the line before a function"
				case word == ColdDirective:
				case !slices.Contains(p.GoFiles, name):
					problem = "a kernel cannot be in a test file, a cgo file or a file that build constraints leave out; move it to an ordinary file"
				default:
					has = true
				}
				if problem != "" {
					return false, fmt.Errorf("%s: %s", fset.Position(c.Pos()), problem)
				}
			}
		}
	}
	return has, nil
}
