package stray

// want +2 // | put it on the line before a function

//athrun:kernel

func f(i int) {}
