package tracking

// covariance is that of a state: each field is the row of the parameter of that name.
type covariance struct{ phi, z, sin, slope, curvature state }

// add adds by times the outer product of v with itself.
func (c *covariance) add(by float32, v state) {
	c.phi = c.phi.plus(by*v.phi, v)
	c.z = c.z.plus(by*v.z, v)
	c.sin = c.sin.plus(by*v.sin, v)
	c.slope = c.slope.plus(by*v.slope, v)
	c.curvature = c.curvature.plus(by*v.curvature, v)
}

// filter is an extended Kalman filter for one track.
type filter struct {
	at   state
	cov  covariance
	chi2 float32
}

// startFilter begins at a guess, with errors too wide for it to weigh against the hits, yet narrow
// enough for float32 to subtract them.
func startFilter(b *barrel, guess state, r float32) filter {
	rphi, z := 30*b.sigmaRPhi/r, 30*b.sigmaZ
	angle, curvature := 0.01+0.5*b.sigmaRPhi, 0.01*b.sigmaRPhi
	slope := 0.02 + 0.5*b.sigmaZ
	f := filter{at: guess}
	f.cov.phi.phi, f.cov.z.z, f.cov.sin.sin, f.cov.slope.slope = rphi*rphi, z*z, angle*angle, slope*slope
	f.cov.curvature.curvature = curvature*curvature + 0.04*guess.curvature*guess.curvature
	return f
}

// move predicts the state at another radius.
func (f *filter) move(from, to float32) {
	var j jacobian
	f.at, j = f.at.step(from, to)
	c := covariance{j.times(f.cov.phi), j.times(f.cov.z), j.times(f.cov.sin), j.times(f.cov.slope), j.times(f.cov.curvature)}
	f.cov = covariance{
		j.times(state{c.phi.phi, c.z.phi, c.sin.phi, c.slope.phi, c.curvature.phi}),
		j.times(state{c.phi.z, c.z.z, c.sin.z, c.slope.z, c.curvature.z}),
		j.times(state{c.phi.sin, c.z.sin, c.sin.sin, c.slope.sin, c.curvature.sin}),
		j.times(state{c.phi.slope, c.z.slope, c.sin.slope, c.slope.slope, c.curvature.slope}),
		j.times(state{c.phi.curvature, c.z.curvature, c.sin.curvature, c.slope.curvature, c.curvature.curvature}),
	}
}

// scatter widens the errors by the material of a layer.
func (f *filter) scatter(b *barrel) {
	sideways, along := b.kicks(f.at)
	f.cov.sin.sin += sideways.sin * sideways.sin
	f.cov.slope.slope += along.slope * along.slope
	f.cov.slope.curvature += along.slope * along.curvature
	f.cov.curvature.slope += along.slope * along.curvature
	f.cov.curvature.curvature += along.curvature * along.curvature
}

// spread returns the variances of a hit about the prediction.
func (f *filter) spread(b *barrel, r float32) (phi, z float32) {
	sigmaPhi := b.sigmaRPhi / r
	return f.cov.phi.phi + sigmaPhi*sigmaPhi, f.cov.z.z + b.sigmaZ*b.sigmaZ
}

// measure takes in a hit. Its two coordinates are independent, so one goes after the other and no
// matrix is inverted.
func (f *filter) measure(b *barrel, r float32, h hit) {
	variance, _ := f.spread(b, r)
	f.update(f.cov.phi, wrap(h.phi-f.at.phi), 1/variance)
	_, variance = f.spread(b, r)
	f.update(f.cov.z, h.z-f.at.z, 1/variance)
}

func (f *filter) update(row state, residual, weight float32) {
	f.at = f.at.plus(residual*weight, row)
	f.cov.add(-weight, row)
	f.chi2 += residual * residual * weight
}
