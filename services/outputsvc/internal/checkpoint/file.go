package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/outputsvc/internal/identity"
	"github.com/athrun/athrun/services/outputsvc/internal/workfolder"
)

const checkpointFormat = 1

// sealed is the file checkpoint.json.
type sealed struct {
	Format int `json:"format"`
	// Checksum is the CRC-32 of State as it stands in the file.
	Checksum uint32          `json:"checksum"`
	State    json.RawMessage `json:"state"`
}

// checkpointHead is the part of a checkpoint that is kept in memory for each of many shards.
type checkpointHead struct {
	folder string
	// The run covers the entries from First up to End, and has done those before Next.
	First  int64 `json:"first"`
	Next   int64 `json:"next"`
	End    int64 `json:"end"`
	Failed int64 `json:"failed"`
	// Complete marks a finished shard. Its Next is below End if the input ended first.
	Complete bool `json:"complete"`
}

type checkpoint struct {
	checkpointHead
	Job          identity.Identity               `json:"job"`
	Outputs      []string                        `json:"outputs,omitempty"` // absent in the first release
	Counts       *interfaces.Summary             `json:"counts"`
	Accumulators map[string]json.RawMessage      `json:"accumulators"`
	Segments     map[string][]interfaces.Segment `json:"segments"` // by stream; paths are within the folder
}

func (c *checkpoint) seal() ([]byte, error) {
	state, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	// The state may be large, and json.Marshal would go through it again.
	head := fmt.Appendf(nil, `{"format":%d,"checksum":%d,"state":`, checkpointFormat, crc32.ChecksumIEEE(state))
	return slices.Concat(head, state, []byte("}")), nil
}

func readCheckpoint(folder string) (*checkpoint, error) {
	text, err := workfolder.ReadCheckpoint(folder)
	if err != nil {
		return nil, err
	}
	var file sealed
	c := &checkpoint{checkpointHead: checkpointHead{folder: folder}}
	if err := json.Unmarshal(text, &file); err == nil && file.Format != checkpointFormat {
		return nil, fmt.Errorf("the checkpoint has format %d, and this athrun reads format %d", file.Format, checkpointFormat)
	} else if err != nil || crc32.ChecksumIEEE(file.State) != file.Checksum || json.Unmarshal(file.State, c) != nil || c.Counts == nil {
		return nil, errors.New("the checkpoint is damaged")
	}
	return c, nil
}
