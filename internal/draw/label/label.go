// Package label sets a line of a plot's text, which may use the notation of ROOT or of LaTeX.
//
// ROOT's #mu, p_{T} and #bar{t} work anywhere, and so does LaTeX's \mu. Between dollars, letters are italic and a
// script of one character needs no braces. Anything else stays as it was typed, so Jet_pt and "# of jets" are safe.
//
// go-latex would do for neither: it lacks ROOT's notation, and panics on scripts.
package label

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLength is more characters than a plot has room for. It also bounds the nesting.
const maxLength = 400

// Label is a line that has been set. Lengths are in units of the font's size, and y points up from the baseline.
type Label struct {
	Runs  []Run
	Rules []Rule
	Width float64
	top   float64
}

// Run is characters of one face and size.
type Run struct {
	Text              string
	Face              Face
	X, Y, Size, Width float64
	// Barred marks the characters of an antiparticle, for a writer that cannot draw the rules.
	Barred bool
}

// Rule is a horizontal line, such as the bar of an antiparticle.
type Rule struct{ From, To, Y float64 }

// Set sets a text.
func Set(text string) Label {
	if runes := []rune(text); len(runes) > maxLength {
		text = string(runes[:maxLength]) + "…"
	}
	p := parser{rest: missingGlyphs.Replace(text)}
	return p.sequence(style{}, "")
}

func plain(text string, face Face) Label {
	if text == "" {
		return Label{}
	}
	width, top := face.measure(text)
	return Label{Runs: []Run{{Text: text, Face: face, Size: 1, Width: width}}, Width: width, top: top}
}

// place adds another label at a position, scaled.
func (l *Label) place(other Label, x, y, scale float64) {
	for _, r := range other.Runs {
		l.Runs = append(l.Runs, Run{r.Text, r.Face, x + scale*r.X, y + scale*r.Y, scale * r.Size, scale * r.Width, r.Barred})
	}
	for _, r := range other.Rules {
		l.Rules = append(l.Rules, Rule{x + scale*r.From, x + scale*r.To, y + scale*r.Y})
	}
	l.Width, l.top = max(l.Width, x+scale*other.Width), max(l.top, y+scale*other.top)
}

// append adds another label at the end. It continues the last run if it can.
func (l *Label) append(other Label) {
	isText := func(r Run) bool { return r.Y == 0 && r.Size == 1 && !r.Barred }
	if last := len(l.Runs) - 1; last >= 0 && len(other.Runs) == 1 && len(other.Rules) == 0 {
		a, b := &l.Runs[last], other.Runs[0]
		if isText(*a) && isText(b) && a.Face == b.Face && a.X+a.Width == l.Width {
			a.Text, a.Width = a.Text+b.Text, a.Width+b.Width
			l.Width, l.top = a.X+a.Width, max(l.top, other.top)
			return
		}
	}
	l.place(other, l.Width, 0, 1)
}

// style is how the text being read is set.
type style struct {
	face Face
	// math means between dollars, and chosen that a command has set the face.
	math, chosen bool
}

type parser struct{ rest string }

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// sequence reads up to and including end, or else all the rest.
func (p *parser) sequence(s style, end string) (l Label) {
	for p.rest != "" && (end == "" || !p.accept(end)) {
		if !p.atScript(s) {
			l.append(p.atom(s))
			continue
		}
		// A subscript and a superscript stand above each other.
		x, first := l.Width, p.rest[0]
		p.script(&l, x, s)
		if p.atScript(s) && p.rest[0] != first {
			p.script(&l, x, s)
		}
	}
	return l
}

func (p *parser) atScript(s style) bool {
	return len(p.rest) > 1 && (p.rest[0] == '_' || p.rest[0] == '^') && (p.rest[1] == '{' || s.math && p.rest[1] != '$')
}

func (p *parser) script(l *Label, x float64, s style) {
	const size, raised, lowered = 0.7, 0.42, -0.22
	y := lowered
	if p.rest[0] == '^' {
		y = raised
	}
	p.rest = p.rest[1:]
	script := p.argument(s)
	if len(script.Runs) == 1 && script.Runs[0].Text == "-" { // a charge
		script = plain("−", s.face)
	}
	l.place(script, x+0.03, y, size)
}

// argument reads a group in braces, or else one atom.
func (p *parser) argument(s style) Label {
	p.rest = strings.TrimLeft(p.rest, " ")
	if p.accept("{") {
		return p.sequence(s, "}")
	}
	return p.atom(s)
}

// atom reads a character, a command with its arguments, or a group.
func (p *parser) atom(s style) Label {
	r, size := utf8.DecodeRuneInString(p.rest)
	text := p.rest[:size]
	p.rest = p.rest[size:]
	switch {
	case r == '#' || r == '\\':
		return p.command(text, s)
	case r == '$' && !s.math && strings.Contains(p.rest, "$"):
		return p.sequence(style{face: s.face, math: true}, "$")
	case r == '{' && s.math:
		return p.sequence(s, "}")
	case r == '~' && s.math:
		text = " "
	case r == '-' && s.math && !s.chosen:
		text = "−"
	case unicode.IsLetter(r) && s.math && !s.chosen:
		return plain(text, Italic)
	}
	return plain(text, s.face)
}

// command reads what follows # or \. ROOT takes the longest name that it knows, and LaTeX the whole word.
func (p *parser) command(mark string, s style) Label {
	after := strings.TrimLeftFunc(p.rest, func(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) })
	word, whole := p.rest[:len(p.rest)-len(after)], p.rest
	for name := word; name != "" && (mark == "#" || name == word); name = name[:len(name)-1] {
		p.rest = whole[len(name):]
		if l, known := p.named(name, s); known {
			return l
		}
	}
	p.rest = whole
	for _, sign := range []string{",", ";", ":", " "} {
		if mark == `\` && p.accept(sign) {
			return plain(" ", s.face)
		}
	}
	for _, sign := range []string{"$", "%", "&", "_", "#", "{", "}"} {
		if mark == `\` && p.accept(sign) {
			return plain(sign, s.face)
		}
	}
	return plain(mark, s.face)
}

// named sets a command. It reads nothing if it does not know the name, or if that lacks its argument.
func (p *parser) named(name string, s style) (l Label, known bool) {
	if symbol, ok := symbols[name]; ok {
		first, _ := utf8.DecodeRuneInString(symbol)
		if s.math && !s.chosen && unicode.Is(unicode.Greek, first) && unicode.IsLower(first) {
			s.face = Italic
		}
		return plain(symbol, s.face), true
	}
	if name == "font" || name == "color" || name == "scale" { // of these, only the text is kept
		_, text, found := strings.Cut(p.rest, "]")
		if !found || p.rest[0] != '[' {
			return l, false
		}
		p.rest = text
		return p.argument(s), true
	}
	if !s.math && !strings.HasPrefix(p.rest, "{") {
		return l, false
	}
	if face, ok := faces[name]; ok {
		s.face, s.chosen = face, true
		l = p.argument(s)
		for name == "rm" && p.rest != "" && p.rest[0] != '}' && p.rest[0] != '$' && s.math { // it lasts to the group's end
			l.append(p.atom(s))
		}
		return l, true
	}
	return p.decorated(name, s)
}

// decorated sets the commands that draw something around their arguments.
func (p *parser) decorated(name string, s style) (l Label, known bool) {
	const gap = 0.1
	switch name {
	case "bar", "overline":
		l = p.argument(s)
		for i := range l.Runs {
			l.Runs[i].Barred = true
		}
		l.Rules = append(l.Rules, Rule{0.02, l.Width + 0.03, l.top + gap})
		l.Width, l.top = l.Width+0.02, l.top+gap
	case "sqrt":
		const rootTop = 0.89
		l = plain("√", Regular)
		from := l.Width
		l.place(p.argument(s), from+0.03, 0, 1)
		l.Rules = append(l.Rules, Rule{from - 0.02, l.Width + 0.03, rootTop})
	case "frac":
		above := p.argument(s)
		below := p.argument(s)
		const size, axis = 0.7, 0.3
		width := size*max(above.Width, below.Width) + gap
		l.place(above, (width-size*above.Width)/2, axis+0.18, size)
		l.place(below, (width-size*below.Width)/2, axis-0.62, size)
		l.Rules, l.Width = append(l.Rules, Rule{0, width, axis}), width
	case "splitline":
		l = p.argument(s)
		l.append(plain(" ", s.face))
		l.append(p.argument(s))
	case "slash", "not":
		l = p.argument(s)
		l.place(plain("/", Italic), l.Width/2-0.14, -0.08, 1.2)
	default:
		accent, ok := accents[name]
		if !ok {
			return l, false
		}
		l = p.argument(s)
		width, sign, size := l.Width, plain(accent.sign, Regular), 1.0
		if name == "vec" {
			size = 0.6
		}
		l.place(sign, (width-size*sign.Width)/2, l.top+0.05-size*accent.bottom, size)
		l.Width = width
	}
	return l, true
}
