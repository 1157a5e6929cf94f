package crosscheck

import (
	"testing"

	"github.com/athrun/athrun/interfaces"
)

// GPU returns a stream of a real GPU, or nil.
func GPU(testing.TB) *interfaces.Stream { return nil }
