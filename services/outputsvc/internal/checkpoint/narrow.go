package checkpoint

// A Narrower is a stream that can do without some of the input's columns. A later athrun copies more
// kinds of column than an earlier one did, and must still continue that one's work.
type Narrower interface {
	// Narrow takes the Columns of the work whose segments come next. If they are the stream's own but for
	// some of the input's, it leaves those out from now on and returns true.
	Narrow(stored []string) bool
}

// narrowStreams makes the run and a checkpoint agree in their columns, where they can.
func (k *Keeper) narrowStreams(c *checkpoint) {
	for _, st := range k.Streams {
		if narrower, ok := st.(Narrower); ok && narrower.Narrow(c.Job.Columns[st.Name()]) {
			k.Job.Columns[st.Name()], c.Job.Columns[st.Name()] = st.Columns(), st.Columns()
		}
	}
}
