// Package anyfile opens event data in whichever format a path or URL holds, so
// that the input service and `athrun inspect` need not know the formats.
package anyfile
