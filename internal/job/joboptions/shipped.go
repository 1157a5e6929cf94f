package joboptions

import (
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/athrun/athrun/internal/version"
)

// shipped holds the job files that are built into the binary; nil if it has none.
var shipped fs.FS

// Ship makes the job files at the top of fsys available by name. Call it from an init function.
func Ship(fsys fs.FS) { shipped = fsys }

// NoneShipped explains why a user's own binary has no jobs to run by name.
const NoneShipped = "this binary has no shipped jobs; 'athrun build --with " + version.Module + "/joboptions' adds them"

// ShippedJob is a job that is built into the binary.
type ShippedJob struct {
	Name string
	// Summary is the first sentence of the file's opening comment.
	Summary string
}

// ShippedJobs lists them. A YAML job is named without its ending.
func ShippedJobs() (jobs []ShippedJob) {
	if shipped == nil {
		return nil
	}
	entries, _ := fs.ReadDir(shipped, ".") // embedded files cannot fail
	for _, entry := range entries {
		text, _ := fs.ReadFile(shipped, entry.Name())
		jobs = append(jobs, ShippedJob{strings.TrimSuffix(entry.Name(), ".yaml"), firstSentence(string(text))})
	}
	return jobs
}

// ShippedNeeds says what a user must supply for the shipped job that a name stands for: the lines of its opening
// comment from "It needs" on. It is empty for a job that runs as it is, and for any other name.
func ShippedNeeds(name string) string {
	file, ok := ShippedFile(name)
	if !ok {
		return ""
	}
	text, _ := fs.ReadFile(shipped, file) // embedded files cannot fail
	var comment []string
	for line := range strings.Lines(string(text)) {
		rest, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		if !isComment {
			break
		}
		comment = append(comment, strings.TrimPrefix(rest, " "))
	}
	_, needs, found := strings.Cut(strings.Join(comment, "\n"), "\nIt needs ")
	if !found {
		return ""
	}
	return "The job " + stemOf(file) + " needs " + needs
}

func firstSentence(text string) string {
	var words []string
	for line := range strings.Lines(text) {
		comment := strings.TrimLeft(line, "#/")
		if comment == line || strings.TrimSpace(comment) == "" {
			break
		}
		words = append(words, strings.Fields(comment)...)
	}
	for i, word := range words {
		if strings.HasSuffix(word, ".") {
			words = words[:i+1]
			break
		}
	}
	return strings.TrimRight(strings.Join(words, " "), ".:")
}

// ShippedFile returns the shipped job's file that a name stands for. A file on disk comes first.
func ShippedFile(name string) (string, bool) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return "", false
	}
	if shipped != nil && path.Ext(name) != "" && (source{shipped, name}).exists() && name != "." {
		return name, true
	}
	return shippedByName(name)
}

// shippedByName finds a job by its name without an ending, which no job file on disk can have.
func shippedByName(name string) (string, bool) {
	file := name + ".yaml"
	return file, shipped != nil && source{shipped, file}.exists()
}

func stemOf(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }
