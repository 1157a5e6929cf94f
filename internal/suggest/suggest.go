// Package suggest finds the word that a user probably meant, for error messages.
package suggest

import (
	"fmt"
	"strings"
)

// Nearest gives `; did you mean "X"?` for the known word nearest to word, or "" if none is near.
func Nearest(word string, known []string) string {
	const longest = 200 // the distance costs the product of the lengths
	if len(word) > longest {
		return ""
	}
	typed := strings.ToLower(word)
	near := max(1, len(typed)/3)
	best, bestDistance := "", near+2
	for _, candidate := range known {
		if candidate == word || len(candidate) > longest {
			continue
		}
		lower := strings.ToLower(candidate)
		d := editDistance(typed, lower)
		if d > near {
			if min(len(typed), len(lower)) < 4 || !strings.Contains(lower, typed) && !strings.Contains(typed, lower) {
				continue
			}
			d = near + 1 // one is part of the other: worse than any slip of the finger
		}
		if d < bestDistance || d == bestDistance && best != "" && candidate < best {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours. The usual Levenshtein
// libraries count a swap, a common slip, as two edits, which is too far for a short name.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			row[j] = min(substitution, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
