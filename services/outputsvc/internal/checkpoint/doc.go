// Package checkpoint carries a job's work from one run to another. A checkpoint holds the job's
// identity, its counts, its accumulators and the list of its streams' segments.
//
// Resuming, sharding and merging are one mechanism. A shard is a run that ends with a checkpoint
// rather than with files. Resuming starts from one checkpoint; merging starts from those of all the
// shards, and finds no event left to process.
package checkpoint
