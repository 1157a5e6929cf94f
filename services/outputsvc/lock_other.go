//go:build !unix

package outputsvc

import "os"

func heldElsewhere(*os.File) bool { return false }
