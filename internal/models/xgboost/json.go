package xgboost

import (
	"bytes"
	"fmt"
	"strconv"
)

// number is a float32, which a file may also give as a bool, or as a quoted NaN or infinity.
type number float32

// UnmarshalJSON implements json.Unmarshaler.
func (n *number) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "true":
		*n = 1
	case "false":
		*n = 0
	default:
		x, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 32)
		if err != nil {
			return fmt.Errorf("%.40q is not a float32", text)
		}
		*n = number(x)
	}
	return nil
}

func floats(numbers []number) []float32 {
	values := make([]float32, len(numbers))
	for i, x := range numbers {
		values[i] = float32(x)
	}
	return values
}

// quoteNonFinite makes strings of the words NaN, Infinity and -Infinity, which XGBoost writes although JSON has none.
func quoteNonFinite(text []byte) []byte {
	var quoted []byte
	copied, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					quoted = strconv.AppendQuote(append(quoted, text[copied:i]...), word)
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	if quoted == nil {
		return text
	}
	return append(quoted, text[copied:]...)
}
