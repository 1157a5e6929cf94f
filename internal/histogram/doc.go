// Package histogram keeps the exact sums behind a job's histograms.
//
// A [Fill] waits in its slot's journal until its event has ended, and then goes to the job's [Book]. The
// book adds it to a thread's own tally of the [Total] if there is room, and to the total itself if not.
// Tallies have a fixed size, so a histogram's memory does not grow with the threads that fill it. Sums are
// exact, so it does not matter which way a fill has gone.
//
// [Arrays] of fills are summed by a task, on any device. Its result waits in a journal as a [Summary].
//
// A cell takes no memory until one of its page is filled, 8 bytes while all weights are 1, and 32 bytes
// otherwise. It takes 48 once its sums need more than 106 bits, and more only beyond 159.
package histogram
