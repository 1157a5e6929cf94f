// Package timeline is the recorder behind the progress bar, --trace, --cpuprofile and --report. The
// scheduler, the event loop and the devices' streams tell it what they do.
//
// Every hook is a method that does nothing on a nil receiver, and a job that nobody watches has only
// nil receivers. A hook then costs one comparison.
package timeline
