// Package identity records what decides a job's results: its versions, options, inputs and the other
// files that it depends on. Outputs store that as their provenance, and runs are resumed or merged
// only if they agree in it.
package identity
