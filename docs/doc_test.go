//go:build !race

// These tests keep the manual true. They start the go command, so the race detector has nothing to watch.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/athrun/athrun/cmd/athrun/cli"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/joboptions"
)

// TestMain puts this binary on PATH as athrun, which saves linking one.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"athrun": cli.Main}) }

// page is a Markdown file.
type page struct {
	path   string
	blocks []block
	prose  string // all but the blocks
}

// block is fenced code, or Go declarations in a comment that starts with "go:".
type block struct {
	language, text string
	line           int    // of the text's first line
	lead           string // the last line of prose before it
}

func readPages(t *testing.T) (pages []page) {
	paths, _ := filepath.Glob(testenv.Root(t, "docs", "*.md"))
	top, _ := filepath.Glob(testenv.Root(t, "*.md"))
	for _, path := range append(paths, top...) {
		pages = append(pages, readPage(t, path))
	}
	if len(pages) == 0 {
		t.Fatal("no pages")
	}
	return pages
}

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, lead := page{path: path}, ""
	lines := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		start, line := i, strings.TrimSpace(lines[i])
		until := func(ends func(line string) bool) {
			for !ends(lines[i]) {
				if i++; i == len(lines) {
					t.Fatalf("%s:%d: this is never closed", path, start+1)
				}
			}
		}
		if language, fenced := strings.CutPrefix(line, "```"); fenced {
			i++
			until(func(line string) bool { return strings.TrimSpace(line) == "```" })
			p.blocks, lead = append(p.blocks, block{language, strings.Join(lines[start+1:i], "\n") + "\n", start + 2, lead}), ""
		} else if strings.HasPrefix(line, "<!-- go:") {
			until(func(line string) bool { return strings.Contains(line, "-->") })
			code, _, _ := strings.Cut(strings.Replace(strings.Join(lines[start:i+1], "\n"), "<!-- go:", "", 1), "-->")
			p.blocks = append(p.blocks, block{"go", code + "\n", start + 1, ""})
		} else if line != "" {
			p.prose, lead = p.prose+line+"\n", line
		}
	}
	return p
}

func TestLinks(t *testing.T) {
	link, code := regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)]*))?\)`), regexp.MustCompile("`[^`\n]*`")
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\p{L}\p{N} _-]`)
	for _, p := range readPages(t) {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(p.prose, ""), -1) {
			target := p.path
			if strings.Contains(m[1], ":") {
				continue
			} else if m[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), m[1])
			}
			_, err := os.Stat(target)
			found := err == nil
			if found && m[2] != "" && filepath.Ext(target) == ".md" {
				found = false
				for _, h := range heading.FindAllStringSubmatch(readPage(t, target).prose, -1) {
					found = found || strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
				}
			}
			if !found {
				t.Errorf("%s: the link %s leads nowhere", p.path, m[0][1:])
			}
		}
	}
}
