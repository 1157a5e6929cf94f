package joboptions

import (
	"strings"

	"github.com/athrun/athrun/internal/suggest"
)

// parseOpts reads Gaudi's .opts format.
func parseOpts(file string, text []byte, errs *problems) []statement {
	p := newOptsParser(file, text, errs)
	return p.block(0)
}

type optsParser struct {
	scanner scanner
	token   token // the next one to be consumed
	last    int   // the line of the one before
	file    string
	errs    *problems
	spent   budget
}

func newOptsParser(file string, text []byte, errs *problems) *optsParser {
	p := &optsParser{scanner: scanner{string(text), 1}, file: file, errs: errs}
	if strings.HasPrefix(p.scanner.rest, "#!") {
		p.scanner.skipLine()
	}
	p.advance()
	return p
}

func (p *optsParser) advance() token {
	t := p.token
	p.last = p.scanner.line
	p.token = p.scanner.next()
	return t
}

func (p *optsParser) accept(symbol string) bool {
	found := p.token.is(symbol)
	if found {
		p.advance()
	}
	return found
}

func (p *optsParser) here() Origin { return Origin{p.file, p.token.line} }

func (p *optsParser) expected(what string) error {
	return p.here().errorf("want %s, got %s", what, p.token)
}

func (p *optsParser) giveUp() {
	p.scanner.rest = ""
	p.advance()
}

// skipRestOf drops the tokens that are left on a line.
func (p *optsParser) skipRestOf(line int) {
	if p.token.line == line && p.token.kind != tokenEnd {
		if p.token.kind != tokenUnclosed {
			p.scanner.skipLine()
		}
		p.advance()
	}
}

// block reads statements up to the end of the file or, inside a conditional, #else or #endif.
func (p *optsParser) block(depth int) []statement {
	var statements []statement
	for p.token.kind != tokenEnd {
		var s statement
		var err error
		if p.token.kind == tokenDirective {
			if depth > 0 && (p.token.text == "else" || p.token.text == "endif") {
				break
			}
			line := p.token.line
			if s, err = p.directive(depth); err != nil {
				p.skipRestOf(line)
			}
		} else if s, err = p.assignment(); err != nil {
			for p.token.kind != tokenEnd && p.token.kind != tokenDirective && !p.advance().is(";") {
				continue
			}
		}
		if s != nil {
			statements = append(statements, s)
		}
		p.errs.add(err)
		if p.spent.exceeded() != nil || p.errs.dropped > maxErrors {
			p.giveUp()
		}
	}
	return statements
}

func (p *optsParser) assignment() (statement, error) {
	a := assignment{at: p.here(), asGaudi: true}
	name, err := p.optionName()
	if err != nil {
		return nil, err
	}
	a.component, a.property, _ = splitName(name)
	if !p.token.is("=") && !p.token.is("+=") && !p.token.is("-=") {
		return nil, p.expected("=, += or -= after " + name)
	}
	a.op = p.advance().text[0]
	if a.value, err = p.value(0); err != nil {
		return nil, err
	}
	if !p.accept(";") {
		if p.token.line == p.last && p.token.kind != tokenEnd {
			return nil, p.expected(`";" after the value of ` + name)
		}
		// The next line is most likely a statement of its own, so go on from there.
		p.errs.addf(Origin{p.file, p.last}, `want ";" after the value of %s`, name)
	}
	return optsAssignment{a}, nil
}

func (p *optsParser) optionName() (string, error) {
	if _, _, ok := splitName(p.token.text); !ok || p.token.kind != tokenName {
		return "", p.expected("Name.Property")
	}
	return p.advance().text, nil
}

func (p *optsParser) value(depth int) (Value, error) {
	t := p.token
	v := Value{text: t.text, origin: p.here()}
	err := p.spent.charge(t.text, depth)
	switch word := fold(t.text); {
	case err != nil:
		err = v.origin.errorf("%w", err)
	case t.kind == tokenString:
		v.kind = quoted
		p.advance()
	case t.kind == tokenNumber:
		v.kind = plain
		p.advance()
		starred := p.accept("*")
		if p.token.kind == tokenName && !strings.Contains(p.token.text, ".") {
			v.text += "*" + p.advance().text
		} else if starred {
			err = p.expected("a unit")
		}
	case t.kind == tokenName && (word == "true" || word == "false"):
		v.kind, v.text = plain, word
		p.advance()
	case t.kind == tokenName && strings.Contains(t.text, "."):
		v.kind = copyNow
		v.text, err = p.optionName()
	case t.kind == tokenName:
		err = v.origin.errorf("want a value, got %s; put text in quotes", t.text)
	case p.accept("@"):
		v.kind = copyLate
		v.text, err = p.optionName()
	case t.is("[") || t.is("(") || t.is("{"):
		return p.collection(depth)
	default:
		err = p.expected("a value")
	}
	return v, err
}

// collection reads a list in any brackets, or a map in braces.
func (p *optsParser) collection(depth int) (Value, error) {
	v := Value{kind: list, origin: p.here()}
	at := strings.Index("[({", p.advance().text)
	closer := "])}"[at : at+1]
	for !p.accept(closer) {
		item, err := p.value(depth + 1)
		if err != nil {
			return v, err
		}
		isKey := p.token.is(":") || p.token.is("=")
		if isKey && closer == "}" && len(v.items) == 0 {
			v.kind = mapping
		}
		if v.kind == mapping {
			if !item.scalar() {
				return v, item.origin.errorf("a key must be a string or a number")
			}
			if !isKey {
				return v, p.expected(`":" after the key`)
			}
			p.advance()
			v.keys = append(v.keys, item)
			if item, err = p.value(depth + 1); err != nil {
				return v, err
			}
		}
		v.items = append(v.items, item)
		if !p.accept(",") && !p.token.is(closer) {
			return v, p.expected(`"," or "` + closer + `"`)
		}
	}
	return v, nil
}

func (p *optsParser) directive(depth int) (statement, error) {
	at := p.here()
	switch name := p.advance().text; name {
	case "include", "units":
		if p.token.kind != tokenString {
			return nil, p.expected("a file name in quotes after #" + name)
		}
		if name == "units" {
			return unitsFile{p.advance().text, at}, nil
		}
		return include{p.advance().text, at}, nil
	case "ifdef", "ifndef":
		return p.conditional(name, at, depth)
	case "pragma", "printOptions": // they steer Gaudi's printing, and change no option
		p.skipRestOf(at.Line)
		return nil, nil
	case "else", "endif":
		return nil, at.errorf("#%s without #ifdef", name)
	case "":
		return nil, at.errorf("comments start with //, not #")
	default:
		known := []string{"include", "units", "ifdef", "ifndef", "else", "endif", "pragma", "printOptions"}
		return nil, at.errorf("unknown directive %s%s", excerpt("#"+name), suggest.Nearest(name, known))
	}
}

func (p *optsParser) conditional(directive string, at Origin, depth int) (statement, error) {
	if depth >= maxDepth {
		p.giveUp()
		return nil, at.errorf("conditionals are %w", errTooDeep)
	}
	var c conditional
	var err error
	if c.option, err = p.optionName(); err != nil {
		p.errs.add(err)
		p.skipRestOf(at.Line)
	}
	c.ifSet = p.block(depth + 1)
	if p.token.kind == tokenDirective && p.token.text == "else" {
		p.advance()
		c.ifUnset = p.block(depth + 1)
	}
	if p.token.kind != tokenDirective || p.token.text != "endif" {
		return nil, at.errorf("#%s has no #endif", directive)
	}
	p.advance()
	if directive == "ifndef" {
		c.ifSet, c.ifUnset = c.ifUnset, c.ifSet
	}
	return c, nil
}

type conditional struct {
	option         string
	ifSet, ifUnset []statement
}

func (c conditional) run(l *loader) {
	if _, ok := l.options.lookUp(c.option); ok {
		l.runAll(c.ifSet)
	} else {
		l.runAll(c.ifUnset)
	}
}
