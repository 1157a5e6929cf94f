// Package core is what the author of an algorithm, service or tool imports.
//
// A component is a struct that embeds [Algorithm], [Service] or [Tool] and is given a name by
// [Declare]. Its exported fields are its contract with the job:
//
//   - a handle ([In], [OptionalIn], [Out], [Condition]) reads or writes a product. The tag
//     key:"..." gives its default key, which is otherwise the field's name;
//   - an accumulator ([Counter], [Histogram], [Histogram2D], [Accumulator]) keeps state across events;
//   - a field of interface type, or a slice of such, gets the service or tool that the job names. The
//     tag use:"Type/Name" gives the default, which is otherwise the interface's name without its I;
//     use:"" makes it optional;
//   - anything else is a property, described by the tag doc:"...". The tag provenance:"-" says that it
//     cannot change the results, so that a job may be resumed with another value.
//
// A doc tag on the embedded struct describes the component in "athrun list". Every component also has
// the property OutputLevel, and may have the methods Validate, Initialize, Start, Stop and Finalize,
// each a func() error: see [interfaces.IValidator].
package core
