// Package batch splits a job into shards, has an engine run them, and merges what they leave.
//
// All that is known of a job is in its Folder, and no process has to stay alive for it. Those who
// submit or cancel take the folder's lock; each shard's record is written only by its worker. The
// sums and the order of a merge are OutputSvc's business: a shard is one of its checkpoints.
package batch
