package formats

import (
	"testing"

	"github.com/athrun/athrun/internal/jobfiles"
)

func TestEachFormatCanBeTold(t *testing.T) {
	withoutMagic := 0
	for _, f := range table {
		if !jobfiles.IsNamedLikeData(f.endings[0]) {
			t.Errorf("add %s to jobfiles.IsNamedLikeData", f.endings[0])
		}
		if _, refused := foreign[f.magic]; refused {
			t.Errorf("take %s out of foreign", f.name)
		}
		if f.magic == "" {
			withoutMagic++
		}
	}
	if withoutMagic != 1 {
		t.Errorf("%d formats have no magic, but only one can be tried last", withoutMagic)
	}
}
