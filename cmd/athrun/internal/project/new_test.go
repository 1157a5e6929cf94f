package project

import (
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/athrun/athrun/internal/testenv"
)

func TestPackageName(t *testing.T) {
	for folder, want := range map[string]string{
		"myana": "myana", "My Z-peak": "myzpeak", "2024": "analysis2024", "main": "analysismain",
		"go": "analysisgo", "v2": "analysisv2", "aux": "analysisaux", "質量": "analysis",
	} {
		if got := packageName(folder); got != want {
			t.Errorf("%q: got %q, want %q", folder, got, want)
		}
	}
}

func TestNewModuleKeepsTheUsersDotFiles(t *testing.T) {
	dir := t.TempDir()
	if err := writeFiles(dir, map[string][]byte{".gitignore": []byte("mine")}); err != nil {
		t.Fatal(err)
	}
	files, err := Module{Dir: dir, Path: "example.org/me/z", Framework: testenv.Root(t), Template: "analysis"}.files(goTool{})
	if err != nil {
		t.Fatal(err)
	}
	if _, replaced := files[".gitignore"]; replaced {
		t.Error(".gitignore would be replaced")
	}
	for name, text := range files {
		if strings.Contains(string(text), "PACKAGE") {
			t.Errorf("%s keeps the placeholder", name)
		}
	}
	mod, err := modfile.Parse("go.mod", files["go.mod"], nil)
	if err != nil || mod.Module.Mod.Path != "example.org/me/z" || mod.Replace[0].New.Path != testenv.Root(t) {
		t.Errorf("%v in:\n%s", err, files["go.mod"])
	}
}
