package joboptions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

func parseJSON(file string, text []byte, errs *problems) []statement {
	lines := indexLines(file, text)
	// A decoder's tokens give poor offsets for syntax errors, so check the whole text first.
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		at := Origin{File: file}
		hint := ""
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset > 0 {
			at = lines.at(int(syntax.Offset) - 1)
			hint = jsonHint(text[:syntax.Offset-1], text[syntax.Offset-1])
		}
		errs.addf(at, "invalid JSON: %w%s", err, cmp.Or(hint, spaceHint(text, at.Line, false)))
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

// jsonHint names a habit from other formats, given the text before the byte that was refused.
func jsonHint(before []byte, refused byte) string {
	switch {
	case refused == '/' || refused == '#':
		return "; JSON has no comments, but YAML has"
	case (refused == '}' || refused == ']') && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		return "; remove the comma after the last item"
	case refused == 'N' || refused == 'I' || refused == '*' || refused == '$' || refused == '\'':
		return "; put the value in double quotes"
	}
	return ""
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
