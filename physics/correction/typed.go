package correction

// Func1 is a correction with one input.
type Func1[A Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func1[A]) Load() error {
	return fn.loadFor(zero[A]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func1[A]) Eval(a A) float64 {
	return fn.evalChecked(Value(a))
}

// Func2 is a correction with two inputs, whose types are given in the file's order.
type Func2[A, B Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func2[A, B]) Load() error {
	return fn.loadFor(zero[A](), zero[B]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func2[A, B]) Eval(a A, b B) float64 {
	return fn.evalChecked(Value(a), Value(b))
}

// Func3 is a correction with three inputs, whose types are given in the file's order.
type Func3[A, B, C Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func3[A, B, C]) Load() error {
	return fn.loadFor(zero[A](), zero[B](), zero[C]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func3[A, B, C]) Eval(a A, b B, c C) float64 {
	return fn.evalChecked(Value(a), Value(b), Value(c))
}

// Func4 is a correction with four inputs, whose types are given in the file's order.
type Func4[A, B, C, D Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func4[A, B, C, D]) Load() error {
	return fn.loadFor(zero[A](), zero[B](), zero[C](), zero[D]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func4[A, B, C, D]) Eval(a A, b B, c C, d D) float64 {
	return fn.evalChecked(Value(a), Value(b), Value(c), Value(d))
}

// Func5 is a correction with five inputs, whose types are given in the file's order.
type Func5[A, B, C, D, E Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func5[A, B, C, D, E]) Load() error {
	return fn.loadFor(zero[A](), zero[B](), zero[C](), zero[D](), zero[E]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func5[A, B, C, D, E]) Eval(a A, b B, c C, d D, e E) float64 {
	return fn.evalChecked(Value(a), Value(b), Value(c), Value(d), Value(e))
}

// Func6 is a correction with six inputs, whose types are given in the file's order.
type Func6[A, B, C, D, E, F Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func6[A, B, C, D, E, F]) Load() error {
	return fn.loadFor(zero[A](), zero[B](), zero[C](), zero[D](), zero[E](), zero[F]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func6[A, B, C, D, E, F]) Eval(a A, b B, c C, d D, e E, f F) float64 {
	return fn.evalChecked(Value(a), Value(b), Value(c), Value(d), Value(e), Value(f))
}

// Func7 is a correction with seven inputs, whose types are given in the file's order.
type Func7[A, B, C, D, E, F, G Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func7[A, B, C, D, E, F, G]) Load() error {
	return fn.loadFor(zero[A](), zero[B](), zero[C](), zero[D](), zero[E](), zero[F](), zero[G]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func7[A, B, C, D, E, F, G]) Eval(a A, b B, c C, d D, e E, f F, g G) float64 {
	return fn.evalChecked(Value(a), Value(b), Value(c), Value(d), Value(e), Value(f), Value(g))
}

// Func8 is a correction with eight inputs, whose types are given in the file's order.
type Func8[A, B, C, D, E, F, G, H Input] struct{ Func }

// Load reads the correction and checks its inputs. A job calls it for each property of this type.
func (fn *Func8[A, B, C, D, E, F, G, H]) Load() error {
	return fn.loadFor(zero[A](), zero[B](), zero[C](), zero[D](), zero[E](), zero[F](), zero[G](), zero[H]())
}

// Eval returns the correction's value, or fails the event.
func (fn *Func8[A, B, C, D, E, F, G, H]) Eval(a A, b B, c C, d D, e E, f F, g G, h H) float64 {
	return fn.evalChecked(Value(a), Value(b), Value(c), Value(d), Value(e), Value(f), Value(g), Value(h))
}
