package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkReportPath keeps a report from overwriting a job file or event data. Reports are opened before
// the job's inputs and outputs are known, so those are recognised by their endings.
func checkReportPath(flag, path string, jobFiles []string) error {
	if slices.Contains([]string{".root", ".parquet", ".csv"}, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("%s %s has the name of event data, which it could overwrite; choose another", flag, path)
	}
	report, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, file := range jobFiles {
		if info, err := os.Stat(file); err == nil && os.SameFile(info, report) {
			return fmt.Errorf("%s %s is also a job file; choose another name", flag, path)
		}
	}
	return nil
}
