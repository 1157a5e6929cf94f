package inputsvc

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/athrun/athrun/internal/columnar/storage"
)

// expand replaces list files and globs by the files that they stand for.
func expand(inputs []string) (names []string, err error) {
	for _, input := range inputs {
		path, forced := strings.CutPrefix(input, "@")
		matches, err := glob(path)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			files := []string{match}
			if forced || isList(match) {
				if files, err = readList(match); err != nil {
					return nil, err
				}
			}
			names = append(names, files...)
		}
	}
	return names, nil
}

// glob gives the matches in the order of their names. A file that exists is never a pattern.
func glob(pattern string) ([]string, error) {
	if pattern == "" {
		return nil, errors.New("the name of an input is empty")
	}
	if storage.IsRemote(pattern) {
		return []string{pattern}, nil
	}
	pattern = strings.TrimPrefix(pattern, "file://")
	if _, err := os.Stat(pattern); err == nil {
		return []string{pattern}, nil
	} else if !strings.ContainsAny(pattern, "*?[") {
		return nil, fmt.Errorf("input %s: %w", pattern, errors.Unwrap(err))
	}
	matches, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("input %s: %w", pattern, err)
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("input %s: no file matches", pattern)
	}
	return matches, nil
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
		switch strings.ToLower(filepath.Ext(first)) {
		case ".root", ".parquet", ".csv", ".tsv", ".gz":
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
func readList(path string) (names []string, err error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("input list %s: %w", path, err)
	}
	for line, name := range listed(string(text)) {
		var matches []string
		if !storage.IsRemote(name) && !filepath.IsAbs(name) {
			matches, _ = glob(filepath.Join(filepath.Dir(path), name))
		}
		if matches == nil {
			if matches, err = glob(name); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, line, err)
			}
		}
		names = append(names, matches...)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("input list %s names no file", path)
	}
	return names, nil
}
