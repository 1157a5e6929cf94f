// Package joboptions reads job files, environment variables and flags into one model:
// component name, property, value.
//
// It knows nothing of components. A value stays text until [Value.Decode] is told the property's
// Go type, so every format accepts the same spellings, and each value carries the place it came
// from for the sake of error messages.
//
// viper finds a file's codec, reads it, and ranks files, variables and flags. It lower-cases the
// keys it can see and splits them at dots, so the codecs hand it opaque statements and values.
package joboptions
