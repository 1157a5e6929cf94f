// Package batch splits a job into shards, has an engine run them, and merges what they leave.
//
// All that is known of a job is in its Folder, and no process has to stay alive for it. Those who
// submit or cancel take the folder's lock; each shard's record is written only by its worker. The
// sums and the order of a merge are OutputSvc's business: a shard is one of its checkpoints.
//
// The folder holds:
//
//   - athrun, job.json, input.json* and plan.json: what was frozen. The options and the input list may hold a URL's
//     credentials, so only their owner can read them.
//   - submissions/NAME: one array, with its submit file, its options and the engine's messages.
//   - shards/N: the shard's log, its record.json and its checkpoint.
//
// Whoever follows the shards asks a farm's queue once a second at first, slowing to once a minute.
package batch
