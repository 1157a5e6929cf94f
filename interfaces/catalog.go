package interfaces

// IInputCatalog is an event selector that can describe its input. Output streams need it to match
// globs against the input's columns; provenance and --resume need it to tell one input from another.
// Its methods may be called once the selector is validated, before Initialize and Open.
type IInputCatalog interface {
	// InputFiles lists all the job's files in order, whatever range of events is asked for.
	InputFiles() ([]InputFile, error)
	// InputColumns lists the columns of the files in their order, each with its Name and a
	// Type that holds it in all of them, which is nil if it cannot be read. It returns none if there is no input.
	InputColumns() ([]Column, error)
}

// InputFile identifies one file of the input.
type InputFile struct {
	// Name is the path or URL that the file is opened by.
	Name    string `json:"name"`
	Entries int64  `json:"entries"`
	// Fingerprint changes when the file is replaced by one with other content. It does not depend
	// on the file's name or date.
	Fingerprint string `json:"fingerprint"`
}
