package physics

import "math"

// DeltaPhi is the azimuth a less b, brought into the range from -π to π.
func DeltaPhi(a, b float64) float64 {
	const roundsToEven = 0x1.8p52 // its last place is 1
	difference := a - b
	turns := (difference/(2*math.Pi) + roundsToEven) - roundsToEven
	return difference - float64(2*math.Pi*turns)
}

// DeltaR is the distance from p to q in pseudorapidity and azimuth.
func (p Particle) DeltaR(q Particle) float64 {
	eta, phi := p.Eta-q.Eta, DeltaPhi(p.Phi, q.Phi)
	return math.Sqrt(float64(eta*eta) + float64(phi*phi))
}

// Nearest returns the index of the object that is nearest to p, or -1 if none has a ΔR below within.
// Of equally near ones it takes the first.
func Nearest[T Object](p Particle, objects []T, within float64) int {
	nearest := -1
	for i := range objects {
		distance := p.DeltaR(objects[i].Kinematics())
		if distance < within {
			nearest, within = i, distance
		}
	}
	return nearest
}

// Match pairs objects with candidates one to one, the nearest pair first, as long as ΔR is below within.
// It sets matches[i] to the index of the candidate for objects[i], or to -1. Ties go to the lower index.
func Match[T, C Object](matches []int, objects []T, candidates []C, within float64) {
	for next := range objects {
		// An object may take the candidate of one that is farther away, which then looks for another.
		matches[next] = -1
		for seeker := next; seeker >= 0; {
			seeker = claim(matches[:next+1], objects, candidates, seeker, within)
		}
	}
}

// claim gives seeker the nearest candidate that no nearer object has. It returns the object that lost it, or -1.
func claim[T, C Object](matches []int, objects []T, candidates []C, seeker int, within float64) (loser int) {
	p := objects[seeker].Kinematics()
	loser = -1
	best := -1
	for c := range candidates {
		candidate := candidates[c].Kinematics()
		distance := p.DeltaR(candidate)
		if !(distance < within) {
			continue
		}
		holder := indexOf(matches, c)
		if holder >= 0 {
			held := objects[holder].Kinematics().DeltaR(candidate)
			if held < distance || held == distance && holder < seeker {
				continue
			}
		}
		best, loser, within = c, holder, distance
	}
	matches[seeker] = best
	if loser >= 0 {
		matches[loser] = -1
	}
	return loser
}

// indexOf is slices.Index, which a kernel cannot call.
func indexOf(values []int, wanted int) int {
	for i, v := range values {
		if v == wanted {
			return i
		}
	}
	return -1
}
