package version

import (
	"cmp"
	"fmt"
	"strings"
)

// corrections names the results that were wrong in some release, oldest first. Stamps count them,
// so the list only grows, and at its end.
var corrections = []string{
	"histogram binning (values on a bin's edge, such as integers, could fall one bin low)",
	"skim counters (lists in a ROOT file could share a counter by chance)",
	"skims of files with different columns (those that the first file lacked were left out)",
}

// Stamp says, in stored work, which binary did it.
type Stamp struct {
	// Version is what String returned.
	Version string `json:"version"`
	// Corrections is how many corrected results the binary had. Versions could not tell that, since
	// those of checkouts have no order.
	Corrections int `json:"corrections,omitempty"`
}

// Own returns this binary's stamp.
func Own() Stamp { return Stamp{String(), len(corrections)} }

// userModule is the path and version of the user's module, or empty for athrun's own binary.
func (s Stamp) userModule() string {
	_, module, _ := strings.Cut(s.Version, " in ")
	return module
}

// ModuleChange says how the user's module has changed since then, or is empty if it has not.
func (s Stamp) ModuleChange(then Stamp) string {
	now, was := s.userModule(), then.userModule()
	if now == was {
		return ""
	}
	return fmt.Sprintf("your own module has changed from %s to %s", cmp.Or(was, "none"), cmp.Or(now, "none"))
}

// Warning tells the user what it means to use work that was done under another stamp.
func (s Stamp) Warning(then Stamp) string {
	text := fmt.Sprintf("The stored work is of athrun %s, and this is athrun %s. Equal bytes are promised only within one version", then.Version, s.Version)
	known := min(max(s.Corrections, 0), len(corrections))
	missed := corrections[min(max(then.Corrections, 0), known):known]
	if len(missed) > 0 {
		text += ". Corrected in between: " + strings.Join(missed, "; ") + ". Start afresh if your results depend on that"
	}
	return text
}
