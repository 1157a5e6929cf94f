package joboptions

import (
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd       tokenKind = iota
	tokenName                // Alg.Tool.Property, true, GeV
	tokenNumber              // without its L
	tokenString              // without its quotes; also a bare $VAR
	tokenDirective           // without its #
	tokenSymbol              // punctuation, or a character that has no place in the format
	tokenUnclosed            // a string or comment that runs to the end; text says which
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) is(symbol string) bool { return t.kind == tokenSymbol && t.text == symbol }

func (t token) String() string {
	switch t.kind {
	case tokenEnd:
		return "the end of the file"
	case tokenUnclosed:
		return "a " + t.text + " that is never closed"
	case tokenDirective:
		return excerpt("#" + t.text)
	}
	return excerpt(t.text)
}

// scanner cuts the text of an .opts or units file into tokens.
type scanner struct {
	rest string
	line int
}

func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	s.line += strings.Count(taken, "\n")
	return taken
}

func (s *scanner) skipLine() {
	line, _, _ := strings.Cut(s.rest, "\n")
	s.take(len(line))
}

func (s *scanner) unclosed(what string) token {
	t := token{tokenUnclosed, what, s.line}
	s.rest = ""
	return t
}

func (s *scanner) next() token {
	for {
		s.take(len(s.rest) - len(strings.TrimLeft(s.rest, " \t\n\f\v\u00a0")))
		if strings.HasPrefix(s.rest, "//") {
			s.skipLine()
		} else if !strings.HasPrefix(s.rest, "/*") {
			break
		} else if end := strings.Index(s.rest[2:], "*/"); end >= 0 {
			s.take(end + 4)
		} else {
			return s.unclosed("comment")
		}
	}
	line := s.line
	if s.rest == "" {
		return token{tokenEnd, "", line}
	}
	if n := numberLength(s.rest); n > 0 {
		t := token{tokenNumber, s.take(n), line}
		if nameLength(s.rest) == 1 && s.rest[0] == 'L' {
			s.take(1)
		}
		return t
	}
	switch c := s.rest[0]; {
	case c == '"' || c == '\'':
		return s.quotedString()
	case c == '#':
		s.take(1)
		return token{tokenDirective, s.take(nameLength(s.rest)), line}
	case c == '$':
		if n := variableLength(s.rest); n > 0 {
			return token{tokenString, s.take(n), line}
		}
	case isLetter(c):
		return token{tokenName, s.take(nameLength(s.rest)), line}
	case strings.HasPrefix(s.rest, "+=") || strings.HasPrefix(s.rest, "-="):
		return token{tokenSymbol, s.take(2), line}
	}
	_, n := utf8.DecodeRuneInString(s.rest)
	return token{tokenSymbol, s.take(n), line}
}

// quotedString reads a string, in which a backslash escapes only the enclosing quote.
func (s *scanner) quotedString() token {
	line, quote := s.line, s.rest[:1]
	for i := 1; i < len(s.rest); i++ {
		if s.rest[i] == quote[0] && s.rest[i-1] != '\\' {
			return token{tokenString, strings.ReplaceAll(s.take(i + 1)[1:i], `\`+quote, quote), line}
		}
	}
	return s.unclosed("string")
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }

func nameLength(text string) int {
	n := 0
	for n < len(text) {
		switch c := text[n]; {
		case isLetter(c) || isDigit(c) || c == '.', c == '-' && !strings.HasPrefix(text[n:], "-="):
			n++
		case strings.HasPrefix(text[n:], "::"):
			n += 2
		default:
			return n
		}
	}
	return n
}

// variableLength measures $VAR, $(VAR) or ${VAR} at the start of text.
func variableLength(text string) int {
	start, closer := 1, ""
	if strings.HasPrefix(text, "$(") {
		start, closer = 2, ")"
	} else if strings.HasPrefix(text, "${") {
		start, closer = 2, "}"
	}
	n := start
	for n < len(text) && (isLetter(text[n]) || isDigit(text[n])) {
		n++
	}
	if n == start || !strings.HasPrefix(text[n:], closer) {
		return 0
	}
	return n + len(closer)
}

// numberLength measures a decimal number at the start of text.
func numberLength(text string) int {
	skip := func(n int, set string) int {
		if n < len(text) && strings.IndexByte(set, text[n]) >= 0 {
			return n + 1
		}
		return n
	}
	digits := func(n int) int {
		for n < len(text) && isDigit(text[n]) {
			n++
		}
		return n
	}
	n := digits(skip(digits(skip(0, "+-")), "."))
	if !strings.ContainsAny(text[:n], "0123456789") {
		return 0
	}
	if e := skip(n, "eE"); e > n {
		if sign := skip(e, "+-"); digits(sign) > sign {
			return digits(sign)
		}
	}
	return n
}
