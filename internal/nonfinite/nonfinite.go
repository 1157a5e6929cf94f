// Package nonfinite makes valid JSON of what Python and XGBoost write, which has words for numbers that JSON lacks.
package nonfinite

import (
	"bytes"
	"strconv"
)

// Quote makes strings of the words NaN, Infinity and -Infinity.
func Quote(text []byte) []byte {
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
