// Package released has only tests. They hold athrun to what it has released: the names that
// programs, job files and scripts use, and the code and data that it wrote. What they compare with is
// in testdata/released at the top of the checkout.
package released
