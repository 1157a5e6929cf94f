package wiring

// Adapter is an algorithm whose keys are fixed once it is validated, but whose handles' types follow from
// those that the rest of the job has.
type Adapter interface {
	// Keys lists what its handles will read and write.
	Keys() (reads, writes []string)
	// Adapt returns the handles. The products include those of the adapters whose keys it reads.
	Adapt(products []Product) ([]Port, error)
}
