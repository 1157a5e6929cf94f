// Package links follows the references between objects in three event data models: ATLAS's PHYSLITE,
// EDM4hep and Delphes. Each algorithm declares the few members that it needs as Go structs, so none
// needs the experiment's libraries. "athrun inspect" lists the members that a file has.
package links
