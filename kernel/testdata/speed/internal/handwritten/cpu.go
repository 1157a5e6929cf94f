package handwritten

/*
#cgo CFLAGS: -O3 -march=native
#cgo LDFLAGS: -lm
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#ifdef __AVX512F__
#pragma GCC target("prefer-vector-width=512")
#endif
#endif
#include "arithmetic.h"

typedef const float *restrict input;

static void multiply(long n, float *restrict out, input in, float by) {
	for (long i = 0; i < n; i++) out[i] = in[i] * by;
}

static void polynomial(long n, float *restrict out, input in, coefficients c) {
	for (long i = 0; i < n; i++) out[i] = polynomial_at(in[i], &c);
}

static void pair_mass(long n, float *restrict out, input pt1, input eta1, input phi1, input pt2, input eta2, input phi2) {
	for (long i = 0; i < n; i++) out[i] = mass_of(muon(pt1[i], eta1[i], phi1[i]), muon(pt2[i], eta2[i], phi2[i]));
}

static void kalman(long n, track *restrict out, const track *restrict in, input measured, projection h, float variance) {
	for (long i = 0; i < n; i++) out[i] = updated(in[i], measured[i], &h, variance);
}
*/
import "C"

import "unsafe"

func at(s []float32) *C.float { return (*C.float)(&s[0]) }

// Multiply scales in.
func Multiply(out, in []float32, by float32) {
	C.multiply(C.long(len(out)), at(out), at(in), C.float(by))
}

// Polynomial evaluates c at each of in.
func Polynomial(out, in []float32, c [12]float32) {
	C.polynomial(C.long(len(out)), at(out), at(in), *(*C.coefficients)(unsafe.Pointer(&c)))
}

// PairMass takes the pt, eta and phi of one muon and then of the other.
func PairMass(out []float32, in [6][]float32) {
	C.pair_mass(C.long(len(out)), at(out), at(in[0]), at(in[1]), at(in[2]), at(in[3]), at(in[4]), at(in[5]))
}

// Kalman updates tracks of 20 floats each.
func Kalman(out, in, measured []float32, h [4]float32, variance float32) {
	C.kalman(C.long(len(measured)), (*C.track)(unsafe.Pointer(&out[0])), (*C.track)(unsafe.Pointer(&in[0])),
		at(measured), *(*C.projection)(unsafe.Pointer(&h)), C.float(variance))
}
