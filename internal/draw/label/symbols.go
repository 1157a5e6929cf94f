package label

import "strings"

// symbols has what the names of ROOT and LaTeX stand for.
var symbols = func() map[string]string {
	const pairs = `alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ vartheta θ iota ι kappa κ
		lambda λ mu μ nu ν xi ξ omicron ο pi π rho ρ sigma σ varsigma ς tau τ upsilon υ phi φ varphi φ chi χ psi ψ omega ω
		Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω
		ell ℓ hbar ħ pm ± times × cdot · upoint · div ÷ circ ° degree ° prime ′ dagger † bullet • minus − plus +
		le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ equiv ≡ sim ~ infty ∞ partial ∂ sum ∑ prod ∏ int ∫ ldots … dots …
		to → rightarrow → leftarrow ← leftrightarrow ↔ uparrow ↑ downarrow ↓ LT < GT > langle < rangle > vert | mid |
		sin sin cos cos tan tan log log ln ln exp exp min min max max`
	table := map[string]string{"quad": "  ", "left": "", "right": ""}
	words := strings.Fields(pairs)
	for i := 0; i < len(words); i += 2 {
		table[words[i]] = words[i+1]
	}
	return table
}()

// faces has the commands that set their argument in a face.
var faces = map[string]Face{
	"it": Italic, "mathit": Italic, "textit": Italic, "mathcal": Italic, "bf": Bold, "mathbf": Bold, "textbf": Bold,
	"rm": Regular, "mathrm": Regular, "textrm": Regular, "text": Regular, "mbox": Regular,
}

// accents has the commands that put a sign above their argument, and how high above the baseline that sign begins.
var accents = map[string]struct {
	sign   string
	bottom float64
}{"tilde": {"˜", 0.58}, "hat": {"ˆ", 0.58}, "dot": {"˙", 0.62}, "vec": {"→", 0.1}}

// missingGlyphs stands in for signs that physicists type and that the font lacks.
var missingGlyphs = strings.NewReplacer("⁺", "^{+}", "⁻", "^{−}", "ₜ", "_{T}", "⟨", "<", "⟩", ">", "\n", " ", "\t", " ")
