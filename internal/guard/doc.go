// Package guard turns the ways in which users' code can end, other than by returning, into errors,
// and marks the errors of jobs that never began. It imports nothing of the project.
package guard
