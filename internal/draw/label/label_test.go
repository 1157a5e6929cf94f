package label

import (
	"math"
	"strings"
	"testing"
)

// spell marks each run: ^ raised, _ lowered, / italic and * bold. A rule is an = at the end.
func spell(l Label) string {
	var runs []string
	for _, r := range l.Runs {
		mark := [...]string{Regular: "", Italic: "/", Bold: "*"}[r.Face]
		if r.Y > 0 {
			mark = "^" + mark
		} else if r.Y < 0 {
			mark = "_" + mark
		}
		runs = append(runs, mark+r.Text)
	}
	return strings.Join(runs, "|") + strings.Repeat("=", len(l.Rules))
}

func TestNotations(t *testing.T) {
	for text, want := range map[string]string{
		`m_{#mu#mu} [GeV]`: "m|_μμ| [GeV]", `#DeltaR(#mu^{+}, #mu^{-})`: "ΔR(μ|^+|, μ|^−|)", `t#bar{t}`: "t|t=", `μ⁺`: "μ|^+",
		`#bf{CMS} #it{Open}`: "*CMS| |/Open", `#sqrt{s}`: "√|s=", `#font[42]{a}`: "a", `#frac{1}{N}`: "^1|_N=",
		`$p_T^\mathrm{miss}$ [GeV]`: "/p|_/T|^miss| [GeV]", `$t\bar t$`: "/t|/t=", `$\Delta\phi$`: "Δ|/φ", `\eta`: "η",
		`$m_{\rm jet}$`: "/m|_jet", `$x\,\%$`: "/x| %",

		// These are not notation.
		`Jet_pt`: "Jet_pt", `# of jets`: "# of jets", `#jets`: "#jets", `#bars`: "#bars", `x^2 {a}`: "x^2 {a}", `5$`: "5$", `C:\menu`: `C:\menu`,
	} {
		if got := spell(Set(text)); got != want {
			t.Errorf("%s is set as %s, want %s", text, got, want)
		}
	}
}

func TestScriptsStandAboveEachOther(t *testing.T) {
	l := Set("E_{T}^{miss}!")
	if l.Runs[1].X != l.Runs[2].X || l.Runs[3].X != Set("E^{miss}").Width {
		t.Errorf("%+v", l.Runs)
	}
}

func TestTheFontHasEverySymbol(t *testing.T) {
	for face := range Bold + 1 {
		for name, symbol := range symbols {
			if face.Drawable(symbol) != symbol {
				t.Errorf("face %d lacks %s", face, name)
			}
		}
	}
	for name, accent := range accents {
		if Regular.Drawable(accent.sign) != accent.sign {
			t.Errorf("the font lacks %s", name)
		}
	}
}

func FuzzSet(f *testing.F) {
	for _, seed := range []string{`$\frac{\vec p_T}{\sqrt s}$ #bar{t}^{#color[2]{x}}`, `$\bar`, `$a_$`, "_{", `#font`, strings.Repeat("#bar{", 1000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l := Set(text); !(l.Width >= 0 && l.Width < math.MaxFloat32) || len(l.Runs) > 2*maxLength {
			t.Errorf("%d runs, %v wide", len(l.Runs), l.Width)
		}
	})
}
