package inputsvc

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/athrun/athrun/internal/data/formats"
	"github.com/athrun/athrun/internal/data/storage"
)

// source is one file of the input.
type source struct {
	// name is a path or a URL.
	name string
	// tree is empty unless the input was named as FILE:TREE.
	tree string
	// absent says why a local file is not there, and where it was listed.
	absent error
	// others has the names of its other trees, once it has been surveyed.
	others []string
}

// expand replaces list files and globs by the files that they stand for. It also returns the lists.
func expand(inputs []string) (sources []source, lists []string, err error) {
	for _, input := range inputs {
		path, forced := strings.CutPrefix(input, "@")
		matches, err := find(path)
		if err != nil {
			return nil, nil, err
		}
		for _, match := range matches {
			files := []source{match}
			if forced || isList(match.name) {
				files, err = readList(match.name)
				if err != nil {
					return nil, nil, err
				}
				lists = append(lists, match.name)
			}
			sources = append(sources, files...)
		}
	}
	return sources, lists, nil
}

// find gives the files that one name stands for, in the order of their names. A file that exists is never a pattern.
func find(name string) (sources []source, err error) {
	pattern, tree := storage.SplitTree(name)
	switch {
	case pattern == "":
		return nil, errors.New("the name of an input is empty")
	case storage.IsRemote(pattern):
		return []source{{name: pattern, tree: tree}}, nil
	}
	pattern = storage.LocalPath(pattern)
	if _, err := os.Stat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[") {
		return []source{{name: pattern, tree: tree, absent: errors.Unwrap(err)}}, nil
	}
	matches, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", pattern, err)
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("input %s: no file matches", pattern)
	}
	for _, match := range matches {
		sources = append(sources, source{name: match, tree: tree})
	}
	return sources, nil
}

// isList tells a list from data. Tables are saved as .txt too, so there the first line decides.
func isList(path string) bool {
	if storage.IsRemote(path) {
		return false
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".list", ".lst":
		return true
	case ".txt":
		var first string
		text, _ := readText(path) // what cannot be read as a list is data
		for _, first = range listed(string(text)) {
			break
		}
		first, _ = storage.SplitTree(first)
		if formats.HasDataEnding(first) {
			return true
		}
		return storage.IsRemote(first) && !strings.Contains(first, " ") || strings.Contains(first, ".root.")
	}
	return false
}

// listed gives the numbers and the names of the lines that are neither blank nor comments.
func listed(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			if name := strings.Trim(line, " \t\n\"\ufeff"); name != "" && name[0] != '#' && !yield(number, name) {
				return
			}
		}
	}
}

// readList looks for a relative name beside the list, and then in the working directory.
func readList(path string) (sources []source, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("input list %s: %w", path, err)
	}
	for line, name := range listed(string(text)) {
		var matches []source
		if local := storage.LocalPath(name); !storage.IsRemote(name) && !filepath.IsAbs(local) {
			matches, _ = find(filepath.Join(filepath.Dir(path), local))
		}
		if matches == nil || matches[0].absent != nil {
			matches, err = find(name)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, line, err)
			}
		}
		if absent := matches[0].absent; absent != nil {
			matches[0].absent = fmt.Errorf("%w (listed at %s:%d)", absent, path, line)
		}
		sources = append(sources, matches...)
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("input list %s names no file", path)
	}
	return sources, nil
}
