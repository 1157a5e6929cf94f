package unknown

// want +2 // | unknown directive //athrun:kernal; write //athrun:kernel

//athrun:kernal
func f(i int) {}
