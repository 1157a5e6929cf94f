package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/athrun/athrun/services/outputsvc/internal/workfolder"
)

// findShards puts the shards in input order, and checks that each entry is in exactly one.
func (k *Keeper) findShards() error {
	for _, folder := range k.Merge {
		folder = filepath.Join(folder, workfolder.Shard)
		if !workfolder.HasCheckpoint(folder) {
			return k.refusal(folder, errors.New("it holds no shard"))
		}
		if c, err := k.note(folder); err != nil {
			return err
		} else if !c.Complete {
			return k.refusal(folder, fmt.Errorf("the shard has not finished; it stopped before entry %d", c.Next))
		}
	}
	slices.SortStableFunc(k.earlier, func(a, b *checkpointHead) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.End, b.End))
	})
	covered := k.First
	for i, c := range k.earlier {
		switch {
		case c.First < covered && i > 0:
			return k.refusal(c.folder, fmt.Errorf("entry %d is also in %s", c.First, filepath.Dir(k.earlier[i-1].folder)))
		case c.First != covered:
			return fmt.Errorf("cannot merge: the shard of the entries from %d up to %d is missing", covered, c.First)
		}
		covered = c.End
	}
	return nil
}

// checkLastShard needs the input, whose end may be the job's.
func (k *Keeper) checkLastShard() error {
	end := k.End
	if k.Sampled != nil {
		end = min(end, k.Sampled.Entries())
	} else if len(k.Job.Inputs) > 0 {
		var entries int64
		for _, file := range k.Job.Inputs {
			entries += file.Entries
		}
		end = min(end, entries)
	}
	if last := k.earlier[len(k.earlier)-1]; last.End < end && last.Next == last.End {
		return fmt.Errorf("cannot merge: the shard of the entries from %d on is missing", last.End)
	}
	return nil
}
