package suggest

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"Multiplier", "ThreadPoolSize", "Offset"}
	for word, want := range map[string]string{
		"multipler": `; did you mean "Multiplier"?`,
		"PoolSize":  `; did you mean "ThreadPoolSize"?`,
		"Colour":    "",
	} {
		if got := Nearest(word, known); got != want {
			t.Errorf("for %q got %q, want %q", word, got, want)
		}
	}
}
