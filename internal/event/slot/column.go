package slot

// Supply marks a product as put, and returns its cell for the caller to fill. It serves the input,
// which learns its products' types only at run time and puts them before any algorithm runs.
func (s *Slot) Supply(product int) any {
	s.Written[product] = s.Epoch
	return s.Cells[product]
}
