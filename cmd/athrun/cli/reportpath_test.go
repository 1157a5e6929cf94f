package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReportDoesNotOverwriteAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"job.json", "summary.json"} {
		if err := os.WriteFile(name, []byte("{}"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for path, allowed := range map[string]bool{"": true, "summary.json": true, "new.json": true, "./job.json": false, filepath.Join("in", "a.ROOT"): false} {
		if err := checkReportPath("--summary", path, []string{"job.json"}); (err == nil) != allowed {
			t.Errorf("%q: %v", path, err)
		}
	}
}
