// Package timeline is the recorder behind the progress bar, --trace, --cpuprofile and --report. The
// scheduler, the event loop and the devices' streams tell it what they do.
//
// Every hook is a method that does nothing on a nil receiver, and a job that nobody watches has only
// nil receivers. A hook then costs one comparison.
//
// # The layout of a trace
//
// A trace is JSON in the Trace Event Format. Its metadata gives the version of this layout, which is 1, and whether
// the trace is complete. It has these groups of tracks, with each span's category in brackets:
//
//   - Job has one track, with initialisation, the event loop and finalisation (job).
//   - Workers has a track for each thread, with algorithms (algorithm) and the loading and ending of events
//     (framework). Their arguments are event, slot and any view.
//   - "Waiting without a worker" has a track for each name, with the same spans while they are blocked or queuing to
//     go on (wait).
//   - gpu0 and so on have a track for each stream. A launch (batch) lasts from taking its stream until its end was
//     noticed, and has the argument tasks. Inside it is the device's work (kernel, copy), with the argument bytes.
//
// Kernels and copies are timed by the device's clock, and placed on the host's between when they were enqueued and
// when they were seen to have ended. On an idle stream they include the launch, some microseconds. Small copies and
// fills are gathered into one, and an array that a kernel uses in place, over the bus, has no copy. Only the devices
// of a StreamPoolSvc are shown. Its host backend appears as host0, marked as not a GPU.
package timeline
