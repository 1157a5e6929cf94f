// Package kernelsource notices generated kernels whose Go source has changed, without compiling them.
//
// Generated code ends with a comment for each declaration that it was made from:
//
//	//athrun:source PACKAGE NAME DIGEST
//
// PACKAGE is an import path, or "." for the kernel's own, and NAME is Type.Method for a method. The
// digest covers the declaration's tokens and directives. It does not depend on the kernel compiler, so
// code from any version of that stays good while its source does; code without such comments is accepted.
package kernelsource

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"strings"
)

const (
	// Generated is the file that holds the comments.
	Generated = "kernels_gen.go"
	// Own stands for the package of that file.
	Own    = "."
	prefix = "//athrun:source "
)

// Comment returns the line that records a declaration.
func Comment(pkg, name, digest string) string { return prefix + pkg + " " + name + " " + digest }

// Names lists what a top-level declaration declares.
func Names(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return []string{receiver(decl) + decl.Name.Name}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}

// receiver returns "Type." for a method.
func receiver(f *ast.FuncDecl) string {
	if f.Recv != nil && len(f.Recv.List) > 0 {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name + "."
			}
		}
	}
	return ""
}

// Digests returns the digest of each name that the files of a package declare. The names of a group
// share one, since a constant's value may come from its neighbours.
func Digests(paths []string) (map[string]string, error) {
	digests := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			start := decl.Pos()
			if f, ok := decl.(*ast.FuncDecl); ok && f.Doc != nil {
				start = f.Doc.Pos()
			}
			sum := digest(text[start-file.FileStart : decl.End()-file.FileStart])
			for _, name := range Names(decl) {
				digests[name] = sum
			}
		}
	}
	return digests, nil
}

func digest(text []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, scanner.ScanComments)
	hash := sha256.New()
	for {
		_, kind, literal := s.Scan()
		switch {
		case kind == token.EOF:
			return fmt.Sprintf("%x", hash.Sum(nil)[:6])
		case kind == token.COMMENT && !strings.HasPrefix(literal, "//athrun:"):
		case kind.IsOperator():
			_, _ = fmt.Fprintln(hash, kind)
		default:
			_, _ = fmt.Fprintln(hash, literal)
		}
	}
}
