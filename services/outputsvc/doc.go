// Package outputsvc declares OutputSvc, which owns a job's output files and checkpoints, and
// OutputStream, the algorithm that writes events.
//
// While the job runs, streams append to segments in a work folder. A checkpoint closes the segments
// and saves their list, the accumulators and the counts. Only when the job has succeeded are the
// output files made from these, under temporary names, and renamed.
//
// This package has the service's properties and life cycle. The work is done by its internal packages
// stream, checkpoint, identity and workfolder, and by the module's internal/jobfiles, which publishes
// the files.
package outputsvc
