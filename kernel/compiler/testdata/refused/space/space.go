package space

// want +2 // | write //athrun:kernel

// athrun:kernel
func f(i int) {}
