package rntuplereader

import (
	"fmt"
	"sort"

	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
)

// A pageList describes the clusters of one group.
type pageList struct {
	group    int
	clusters []descriptor.Cluster
	checksum uint64
}

func (t *Table) readPageList(group int) (pageList, error) {
	list := pageList{group: group}
	envelope, err := t.envelope(t.groups[group].PageList)
	if err == nil {
		list.clusters, err = descriptor.ParsePageList(envelope, t.headerChecksum, t.groups[group])
	}
	if err != nil {
		return pageList{}, fmt.Errorf("the page list of cluster group %d: %w", group, err)
	}
	list.checksum = descriptor.EnvelopeChecksum(envelope)
	return list, nil
}

// clustersOf gives those of the group that has an entry.
func (t *Table) clustersOf(entry int64) ([]descriptor.Cluster, error) {
	group := sort.Search(len(t.groups), func(i int) bool { return t.groups[i].FirstEntry+t.groups[i].Entries > entry })
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pageList.group != group {
		list, err := t.readPageList(group)
		if err != nil {
			return nil, err
		}
		t.pageList = list
	}
	return t.pageList.clusters, nil
}

// clustersFrom gives the cluster that has an entry. If that is too small to be worth requests of its own,
// some that follow come with it.
func (t *Table) clustersFrom(entry int64) ([]descriptor.Cluster, error) {
	const enoughBytes, mostClusters = 1 << 20, 256
	clusters, err := t.clustersOf(entry)
	if err != nil {
		return nil, err
	}
	clusters = clusters[sort.Search(len(clusters), func(i int) bool { return endOf(clusters[:i+1]) > entry }):]
	n, bytes := 0, int64(0)
	for ; n < min(len(clusters), mostClusters) && bytes < enoughBytes; n++ {
		for _, r := range clusters[n].Columns {
			for _, p := range r.Pages {
				bytes += min(p.Size, enoughBytes)
			}
		}
	}
	return clusters[:n], nil
}

// endOf gives the entry after some clusters.
func endOf(clusters []descriptor.Cluster) int64 {
	last := clusters[len(clusters)-1]
	return last.FirstEntry + last.Entries
}

// Cut implements columnar.Cutter. Decoders that start there share no page or request with those before.
func (t *Table) Cut(_ []int, first, least int64) int64 {
	for first < min(least, t.Entries()) {
		clusters, err := t.clustersFrom(first)
		if err != nil {
			return t.Entries() // the decoders will report it
		}
		first = endOf(clusters)
	}
	return first
}
