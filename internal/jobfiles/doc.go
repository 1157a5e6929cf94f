// Package jobfiles knows every file that a job reads or writes, and keeps any from being lost.
//
// A job has one Registry. Until every component has started, files are only declared to it. Claim
// then refuses the job if a file that it writes is one that it reads, is written twice, or is being
// written by another job, under whatever names. Nothing is created or changed before that.
//
// An Output is a result: it takes its name, together with the others, only if the job succeeds. A
// Report describes the run, and is written however that ends.
//
// Components declare files with IOutputSvc's DependOn and AddFile. Services that OutputSvc itself
// uses reach the registry with Of.
package jobfiles
