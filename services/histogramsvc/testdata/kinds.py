"""kinds.py FILE ROOT|uproot: compares the histograms of kinds_test.go with the same fills made here. Silent if all agree."""
import array, sys
import numpy as np

LABELS, EDGES = ["ee", "e#mu", "#mu#mu"], [0, 1, 3, 5]
n = np.arange(3000)
x, y, value, weight, channel = n % 11 / 2 - 0.7, n % 13 / 2 - 0.3, n % 17 / 3, n % 7 / 5 - 0.1, n % 5 % 3 * 1.0


def same(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-10, atol=1e-12)


def with_root():
    import ROOT
    file = ROOT.TFile.Open(sys.argv[1])
    xs, ys, zs = (array.array("d", edges) for edges in (range(5), EDGES, range(4)))
    for name, want, columns in [
        ("labelled", ROOT.TH1D("a", "", 3, zs), [channel]),
        ("cube", ROOT.TH3D("b", "", 4, xs, 3, ys, 3, zs), [x, y, channel, weight]),
        ("profile", ROOT.TProfile("c", "", 4, xs), [x, value, weight]),
        ("map", ROOT.TProfile2D("d", "", 4, xs, 3, ys), [x, y, value]),
    ]:
        for fill in zip(*columns):
            want.Fill(*map(float, fill))
        got = file.Get(name)
        assert (got.ClassName(), got.GetEntries(), got.GetNcells()) == (want.ClassName(), 3000, want.GetNcells())
        same(*([(h.GetBinContent(i), h.GetBinError(i)) for i in range(h.GetNcells())] for h in (got, want)))
        moments = np.zeros((2, 13))
        got.GetStats(moments[0]), want.GetStats(moments[1])
        same(*moments)
    for axis in file.Get("labelled").GetXaxis(), file.Get("cube").GetZaxis():
        assert [axis.GetBinLabel(i) for i in (1, 2, 3)] == LABELS and axis.FindFixBin("e#mu") == 2
    assert file.Get("profile").GetYaxis().GetTitle() == "value"


def with_uproot():
    import uproot
    file = uproot.open(sys.argv[1])
    cells = lambda columns, edges, weights: np.histogramdd(columns, edges, weights=weights)[0]
    assert file["labelled"].axis().labels() == file["cube"].axis(2).labels() == LABELS
    same(file["labelled"].values(), [1200, 1200, 600])
    same(file["cube"].values(), cells([x, y, channel], [range(5), EDGES, range(4)], weight))
    same(file["cube"].variances(), cells([x, y, channel], [range(5), EDGES, range(4)], weight ** 2))
    same(file["profile"].values(), cells([x], [range(5)], weight * value) / cells([x], [range(5)], weight))
    same(file["map"].values(), cells([x, y], [range(5), EDGES], value) / cells([x, y], [range(5), EDGES], None))


with_root() if sys.argv[2] == "ROOT" else with_uproot()
