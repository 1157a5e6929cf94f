// Package outputsvc declares OutputSvc, which owns a job's output files and checkpoints, and
// OutputStream, the algorithm that writes events.
//
// While the job runs, streams append to segments in a work folder. A checkpoint closes the segments
// and saves their list, the accumulators and the counts. Only when the job has succeeded are the
// output files made from these, under temporary names, and renamed.
//
// Resuming, sharding and merging are one mechanism. A shard is a run that ends with a checkpoint
// rather than with files. Resuming starts from one checkpoint; merging starts from those of all the
// shards, and finds no event left to process.
package outputsvc
