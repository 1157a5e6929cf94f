package amount

import (
	"math"
	"testing"
	"time"
)

func TestAmounts(t *testing.T) {
	for i, c := range [][2]string{
		{Count(0), "0"}, {Count(999), "999"}, {Count(1000), "1,000"}, {Count(-123456), "-123,456"}, {Count(math.MinInt64), "-9,223,372,036,854,775,808"},
		{Figure(9.994), "9.99"}, {Figure(9.996), "10.0"}, {Figure(99.96), "100"}, {Figure(0.01234), "0.0123"}, {Figure(2e-7), "2e-07"}, {Figure(math.NaN()), "NaN"},
		{Rate(0.25), "0.250"}, {Rate(999.4), "999"}, {Rate(999.6), "1.00k"}, {Rate(12.5e6), "12.5M"},
		{Bytes(12), "12 B"}, {Bytes(40_000), "40.0 kB"}, {Bytes(3e12), "3.00 TB"},
		{Seconds(0), "0"}, {Seconds(12.5e-6), "12.5 µs"}, {Seconds(0.9999), "1.00 s"}, {Seconds(86400), "86,400 s"},
		{Clock(59600 * time.Millisecond), "1m00s"}, {Clock(130 * time.Minute), "2h10m"}, {Clock(76 * time.Hour), "3d04h"},
		{Percent(0, 0), "–"}, {Percent(0, 5), "0%"}, {Percent(5, 5), "100%"}, {Percent(1, 1e6), "<0.01%"}, {Percent(1e6-1, 1e6), ">99.9%"}, {Percent(1, 3), "33.3%"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %q, want %q", i, c[0], c[1])
		}
	}
}
