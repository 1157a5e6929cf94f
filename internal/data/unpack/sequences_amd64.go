package unpack

// periods has, for each period, the shuffle that repeats so many bytes.
var periods = func() (shuffles [wideCopy][wideCopy]byte) {
	for period := 1; period < wideCopy; period++ {
		for i := range wideCopy {
			shuffles[period][i] = byte(i % period)
		}
	}
	return shuffles
}()

// runSequences decodes and writes sequences, of which there must be two or more. It returns with one decoded
// but not written: the last but one, or one that is faulty or would end after lastLiteral or lastOut.
//
//go:noescape
func runSequences(e *execution, lastLiteral, lastOut int, shuffles *[wideCopy][wideCopy]byte)

func (e *execution) runInAssembly() {
	// It copies two pieces at a time, and may read what follows the literals.
	const margin = 2 * wideCopy
	runSequences(e, min(len(e.literals), cap(e.literals)-margin), len(e.dst)-margin, &periods)
}
