// Package safefile lets processes share files without losing any: locks that end with the process
// that holds them, and files that are replaced whole or not at all.
package safefile
