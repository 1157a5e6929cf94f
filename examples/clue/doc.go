// Package clue clusters the hits of a calorimeter by their density, with CMS's algorithm CLUE (Rovere,
// Chen, Di Pilato, Pantaleo and Seez, Frontiers in Big Data 3, 2020). It shows how kernels and the
// operations of package reduce make up a chain that stays on the device. Within each layer:
//
//  1. A hit's density is the sum of the weights within Dc of it, its own included.
//  2. Its nearest higher is the closest hit that is denser, or as dense and later in the event, and
//     no further off than the larger of DeltaC and DeltaO. Of equally close ones the first wins.
//  3. A hit with a density of at least RhoC and no higher within DeltaC is a seed. One with less and
//     no higher within DeltaO is an outlier. Any other follows its nearest higher.
//  4. Seeds are numbered in order. A hit's cluster is the seed that it leads to, or -1.
package clue

//go:generate go run github.com/athrun/athrun/kernel/gen
