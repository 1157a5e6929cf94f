package joboptions

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

// MarshalJSON gives a job file that loads back to the same options, whatever the environment.
func (o *Options) MarshalJSON() ([]byte, error) {
	var errs problems
	out := []byte("{")
	for i, c := range o.Components() {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(appendString(append(out, "\n  "...), c.Name), ": {"...)
		for j, s := range c.Settings {
			if err := s.Value.portable(); err != nil {
				errs.addf(s.Value.origin, "%s.%s: %w", c.Name, s.Name, err)
			}
			if j > 0 {
				out = append(out, ", "...)
			}
			out = appendJSON(append(appendString(out, s.Name), ": "...), s.Value, true)
		}
		out = append(out, '}')
	}
	if err := errs.err(); err != nil {
		return nil, err
	}
	return append(out, "\n}\n"...), nil
}

// portable says why JSON cannot hold v, if it cannot.
func (v Value) portable() error {
	if v.kind == broken {
		return errors.New(v.text)
	}
	if !utf8.ValidString(v.text) {
		return v.want("text in UTF-8")
	}
	for _, parts := range [][]Value{v.keys, v.items} {
		for _, part := range parts {
			if err := part.portable(); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendJSON writes v on one line. With protect, it doubles each "$" so that loading undoes it.
func appendJSON(out []byte, v Value, protect bool) []byte {
	switch v.kind {
	case null:
		return append(out, "null"...)
	case list, mapping:
		brackets := "[]"
		if v.kind == mapping {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, item := range v.items {
			if i > 0 {
				out = append(out, ", "...)
			}
			if v.kind == mapping {
				out = append(appendString(out, v.keys[i].text), ": "...)
			}
			out = appendJSON(out, item, protect)
		}
		return append(out, brackets[1])
	case plain:
		if v.text == "true" || v.text == "false" || isJSONNumber(v.text) {
			return append(out, v.text...)
		}
	}
	if protect {
		return appendString(out, strings.ReplaceAll(v.text, "$", "$$"))
	}
	return appendString(out, v.text)
}

func isJSONNumber(text string) bool {
	return strings.Trim(text, "+-.0123456789eE") == "" && json.Valid([]byte(text))
}

func appendString(out []byte, text string) []byte {
	buf := bytes.NewBuffer(out)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(text) // a string always encodes, and a Buffer takes every write
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}
