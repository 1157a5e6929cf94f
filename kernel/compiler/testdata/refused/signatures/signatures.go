package signatures

//athrun:kernel
func result(i int, x []int) int { return 0 } // want int { | write the result to a slice argument

//athrun:kernel
func generic[T any](i int, x []T) {} // want generic | name each instance that you need, as in: var _ = generic[float32]

//athrun:kernel
func variadic(i int, x ...int) {} // want variadic | take a slice

//athrun:kernel
func noIndex(x []int) {} // want (x | write noIndex(i int, ...)

//athrun:kernel
func narrowIndex(i int32, x []int) {} // want (i | write narrowIndex(i int, ...)

//athrun:kernel 2d
func oneIndex(i int, x []int) {} // want (i | write oneIndex(x, y int, ...)

//athrun:kernel 4d
func cube(x, y, z int) {} // want cube | write nothing, 2d or 3d

//athrun:kernel
func _(i int) {} // want _ | needs a name

//athrun:kernel
func pointer(i int, p *int) {} // want p * | pass p by value, or as a slice

//athrun:kernel
func text(i int, s string) {} // want s s | use integer constants

//athrun:kernel
func complexNumbers(i int, z []complex64) {} // want z [ | use a struct of two floats

//athrun:kernel
func table(i int, m map[int]int) {} // want m m | use a slice and an index

//athrun:kernel
func callback(i int, f func()) {} // want f f | pass a value whose method the kernel calls

//athrun:kernel
func anything(i int, v any) {} // want v a | use a concrete type

//athrun:kernel
func channel(i int, c chan int) {} // want c chan int | use numbers, bool, and arrays and structs of them

//athrun:kernel
func jagged(i int, rows [][]float32) {} // want rows | jagged data as values and offsets

type node struct{ next *node }

//athrun:kernel
func list(i int, nodes []node) {} // want nodes | store an index

type holder struct{ values []int }

//athrun:kernel
func holders(i int, h []holder) {} // want h [ | pass a struct of slices

//athrun:kernel
func nameless(i int, h struct{ x []int }) {} // want h s | declare it as a type

//athrun:kernel
func clash(i int, h holder) {}

func makeHolderArrays() {} // want makeHolderArrays | rename one of them

//athrun:kernel
func empty(i int, x []struct{}) {} // want x [ | remove it

//athrun:kernel
func huge(i int, x [1 << 30]int8) {} // want x [ | pass a slice instead

//athrun:kernel
func taken(i int) {}

func takenTask() {} // want takenTask | rename one of them

//athrun:kernel
func unknown(i int, x []missing) {} // want missing | undefined: missing
