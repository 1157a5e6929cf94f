// Package prove works out what is true of a kernel on every run: which checks
// cannot fail, which of the rest one test before the launch can replace, how
// each slice is used, and whether the loop over indices can be vectorised.
package prove
