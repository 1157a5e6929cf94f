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
