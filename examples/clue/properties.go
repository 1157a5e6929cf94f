package clue

import (
	"fmt"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
)

func init() {
	core.Declare("CLUE", func() *clueAlg { return &clueAlg{Dc: 5, DeltaC: 5, DeltaO: 10, RhoC: 8} })
}

type clueAlg struct {
	core.Algorithm `doc:"clusters each layer's hits by their density"`

	X       core.In[kernel.Array[float32]] `key:"Hit_x"`
	Y       core.In[kernel.Array[float32]] `key:"Hit_y"`
	Weight  core.In[kernel.Array[float32]] `key:"Hit_weight"`
	Layer   core.In[kernel.Array[int32]]   `key:"Hit_layer"`
	Cluster core.Out[kernel.Array[int32]]  `key:"Hit_cluster"`

	Dc     float32 `doc:"distance within which hits add to the density"`
	DeltaC float32 `doc:"distance within which a seed has no denser hit"`
	DeltaO float32 `doc:"distance within which an outlier has no denser hit"`
	RhoC   float32 `doc:"least density of a seed"`

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *clueAlg) Validate() error {
	if least := min(a.Dc, a.DeltaC, a.DeltaO, a.RhoC); !(least >= 0) {
		return fmt.Errorf("one of Dc, DeltaC, DeltaO and RhoC is %v; each must be 0 or more", least)
	}
	return nil
}
