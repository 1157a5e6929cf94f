package inputsvc

import (
	"bufio"
	"errors"
	"fmt"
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
			listed := []string{match}
			if forced || isList(match) {
				if listed, err = readList(match); err != nil {
					return nil, err
				}
			}
			names = append(names, listed...)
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
		_ = eachListed(path, func(_ int, name string) bool { first = name; return false }) // else it is data
		switch strings.ToLower(filepath.Ext(first)) {
		case ".root", ".parquet", ".csv", ".tsv", ".gz":
			return true
		}
		return storage.IsRemote(first) && !strings.Contains(first, " ") || strings.Contains(first, ".root.")
	}
	return false
}

// eachListed visits the lines of a list that are neither blank nor comments, while visit says so.
func eachListed(path string, visit func(line int, name string) bool) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	for line := 1; lines.Scan(); line++ {
		name := strings.Trim(lines.Text(), " \t\"\ufeff")
		if name != "" && name[0] != '#' && !visit(line, name) {
			break
		}
	}
	return lines.Err()
}

// readList looks for a relative name beside the list, and then in the working directory.
func readList(path string) (names []string, err error) {
	readErr := eachListed(path, func(line int, name string) bool {
		var matches []string
		if !storage.IsRemote(name) && !filepath.IsAbs(name) {
			matches, _ = glob(filepath.Join(filepath.Dir(path), name))
		}
		if matches == nil {
			if matches, err = glob(name); err != nil {
				err = fmt.Errorf("%s:%d: %w", path, line, err)
			}
		}
		names = append(names, matches...)
		return err == nil
	})
	switch {
	case readErr != nil:
		return nil, fmt.Errorf("input list %s: %w", path, readErr)
	case err == nil && len(names) == 0:
		return nil, fmt.Errorf("input list %s names no file", path)
	}
	return names, err
}
