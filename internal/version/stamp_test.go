package version

import (
	"strings"
	"testing"
)

func TestOnlyTheUsersModuleCountsAsAChange(t *testing.T) {
	for _, c := range []struct{ was, now, want string }{
		{"v1.0.0", "v1.1.0", ""},
		{"v1.0.0 in example.org/mine v0.1.0", "v1.1.0 in example.org/mine v0.1.0", ""},
		{"v1.0.0 in example.org/mine v0.1.0", "v1.0.0 in example.org/mine v0.2.0", "your own module has changed from example.org/mine v0.1.0 to example.org/mine v0.2.0"},
		{"v1.0.0", "v1.0.0 in example.org/mine (devel)", "your own module has changed from none to example.org/mine (devel)"},
	} {
		if got := (Stamp{Version: c.now}).ModuleChange(Stamp{Version: c.was}); got != c.want {
			t.Errorf("from %s to %s: %q", c.was, c.now, got)
		}
	}
}

func TestWarningNamesOnlyWhatWasCorrectedInBetween(t *testing.T) {
	for had := -1; had <= len(corrections)+1; had++ {
		warning := Own().Warning(Stamp{"v0.0.1", had})
		for i, correction := range corrections {
			if strings.Contains(warning, correction) != (i >= had) {
				t.Errorf("after %d correction(s): %s", had, warning)
			}
		}
	}
}
