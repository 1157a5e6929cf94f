package joboptions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

func parseJSON(file string, text []byte, errs *problems) []statement {
	lines := indexLines(file, text)
	// A decoder's tokens give poor offsets for syntax errors, so check the whole text first.
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		at := Origin{File: file}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at = lines.at(int(syntax.Offset) - 1)
		}
		errs.addf(at, "invalid JSON: %w%s", err, spaceHint(text, at.Line, false))
		return nil
	}
	r := jsonReader{decoder: json.NewDecoder(bytes.NewReader(text)), lines: lines}
	r.decoder.UseNumber()
	doc, err := r.value(0)
	if err != nil {
		errs.addf(r.here(), "%w", err)
		return nil
	}
	return documentStatements(doc, errs)
}

type jsonReader struct {
	decoder *json.Decoder
	lines   lineIndex
	spent   budget
}

func (r *jsonReader) here() Origin { return r.lines.at(int(r.decoder.InputOffset()) - 1) }

func (r *jsonReader) value(depth int) (Value, error) {
	token, err := r.decoder.Token()
	if err == nil {
		err = r.spent.charge("", depth)
	}
	if err != nil {
		return Value{}, err
	}
	v := Value{origin: r.here()}
	switch t := token.(type) {
	case string:
		v.kind, v.text = quoted, t
	case bool, json.Number:
		v.kind, v.text = plain, fmt.Sprint(t)
	case json.Delim:
		v.kind = list
		if t == '{' {
			v.kind = mapping
		}
		for r.decoder.More() {
			item, err := r.value(depth + 1)
			if err != nil {
				return v, err
			}
			if v.kind == mapping && len(v.keys) == len(v.items) {
				v.keys = append(v.keys, item)
			} else {
				v.items = append(v.items, item)
			}
		}
		_, err = r.decoder.Token()
	}
	return v, err
}
