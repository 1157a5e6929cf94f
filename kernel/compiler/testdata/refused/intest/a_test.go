package intest

// want +2 // | move it to an ordinary file

//athrun:kernel
func f(i int) {}
