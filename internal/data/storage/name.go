package storage

import (
	"os"
	"regexp"
	"strings"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// LocalPath takes "file://" or, as CMSSW spells it, "file:" off a name, unless a file has that very name.
func LocalPath(name string) string {
	path, prefixed := strings.CutPrefix(name, "file:")
	if !prefixed || exists(name) {
		return name
	}
	return strings.TrimPrefix(path, "//")
}

var nameWithTree = regexp.MustCompile(`^(.+\.root(?:\.[0-9]+)?):/?([^:]+)$`)

// SplitTree parts a name such as a.root:Events, which is how uproot names a tree. The tree is empty
// if the name has none, or if a file has that very name. A URL's query is never split.
func SplitTree(name string) (file, tree string) {
	parts := nameWithTree.FindStringSubmatch(name)
	if parts == nil || exists(LocalPath(name)) || IsRemote(name) && strings.Contains(name, "?") {
		return name, ""
	}
	return parts[1], parts[2]
}
