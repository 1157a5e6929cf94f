package outputsvc_test

import (
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

func TestSkimsOfRNTuples(t *testing.T) {
	fromUproot := testenv.Shared(t, "faults", "uproot_default.root")
	imported := testenv.Shared(t, "data", "Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root")
	for _, c := range []struct {
		input    string
		settings []string
		entries  int64
		want     string
	}{
		{fromUproot, nil, 4, "nMuon Muon.pt[nMuon] Muon.eta[nMuon] Muon.phi[nMuon] Muon.mass[nMuon] Muon.charge[nMuon] event luminosityBlock run"},
		{fromUproot, []string{"Skim.Format=RNTuple", "Skim.Keep=[run, 'Muon_p*']"}, 4, "Muon.pt[Muon] Muon.phi[Muon] run"},
		{imported, []string{"Skim.Keep=['Muon_p*']"}, 1000, "nMuon Muon_pt[nMuon] Muon_phi[nMuon]"},
		// The sources of the projections that are dropped go with them.
		{imported, []string{"Skim.Drop=['Muon_*a*', Muon_phi]"}, 1000, "nMuon _collection0.Muon_pt[nMuon] Muon_pt[nMuon]"},
	} {
		skim := copyOf(t, c.input, c.settings...)
		_, table := open(t, skim)
		if got := shapes(t, skim); got != c.want || table.Entries() != c.entries {
			t.Errorf("%s with %v:\n got %d entries of %s\nwant %d of %s", c.input, c.settings, table.Entries(), got, c.entries, c.want)
		}
	}
}
