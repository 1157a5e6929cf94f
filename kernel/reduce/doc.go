// Package reduce combines the indices of a kernel, and rearranges whole arrays.
// No result depends on the device or on the order in which indices run.
//
// [Sum], [Min], [Max] and [Count] are called inside kernels, on elements of a
// zeroed slice argument. For integer sums, minima and maxima, use package atomic.
//
// [Offsets], [Compact], [SortBy], [Group], [Gather], [Sums], [Minima] and [Maxima]
// are called in an algorithm. Each submits one task and does not wait for it, so
// its results can stay on the device for the next kernel. Like any task, it shares
// its launches with those of other events. An argument may come from kernel.Array.First,
// and the length of a result then follows from its count, still without a wait.
package reduce
