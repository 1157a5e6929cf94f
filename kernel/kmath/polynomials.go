package kmath

import "unsafe"

// Each function here is a polynomial in z = r² that interpolates the named
// function at the Chebyshev nodes of its range, with fewer terms for float32.

// coshTail is (cosh r - 1) / z for |r| up to ln 2 / 2.
func coshTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		p := mad(0.00139345415, z, 0.0416664556)
		return mad(p, z, 0.5)
	}
	p := mad(2.0918961837795778e-09, z, 2.755726102934377e-07)
	p = mad(p, z, 2.4801587338565345e-05)
	p = mad(p, z, 0.0013888888888878269)
	p = mad(p, z, 0.04166666666666668)
	return mad(p, z, 0.5)
}

// sinhTail is (sinh r - r) / (r z) for |r| up to ln 2 / 2.
func sinhTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		p := mad(0.000198919806, z, 0.00833331048)
		return mad(p, z, 0.166666672)
	}
	p := mad(2.510134692835034e-08, z, 2.75572664186123e-06)
	p = mad(p, z, 0.00019841269864380513)
	p = mad(p, z, 0.008333333333329793)
	return mad(p, z, 0.16666666666666669)
}

// sinTail is (sin r - r) / (r z) for |r| up to π/4.
func sinTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		p := mad(-0.000195853674, z, 0.00833273679)
		return mad(p, z, -0.166666642)
	}
	p := mad(1.591672268628647e-10, z, -2.5051112223400198e-08)
	p = mad(p, z, 2.755731600793325e-06)
	p = mad(p, z, -0.00019841269836575246)
	p = mad(p, z, 0.008333333333330827)
	return mad(p, z, -0.16666666666666666)
}

// cosTail is (cos r - 1 + z/2) / z² for |r| up to π/4.
func cosTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		p := mad(2.45454121e-05, z, -0.00138882909)
		return mad(p, z, 0.0416666642)
	}
	p := mad(-1.1381752459316457e-11, z, 2.0876133993327844e-09)
	p = mad(p, z, -2.755731721253751e-07)
	p = mad(p, z, 2.4801587298651e-05)
	p = mad(p, z, -0.0013888888888887322)
	return mad(p, z, 0.041666666666666664)
}

// atanhTail is (2 atanh r - 2r - 2rz/3) / (r z²) for |r| up to 3 - 2√2.
func atanhTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		return mad(0.292410433, z, 0.39997524)
	}
	p := mad(0.11725604536475413, z, 0.11706004128016817)
	p = mad(p, z, 0.13334813373687013)
	p = mad(p, z, 0.15384594802772)
	p = mad(p, z, 0.18181818336889324)
	p = mad(p, z, 0.22222222221649277)
	p = mad(p, z, 0.28571428571429375)
	return mad(p, z, 0.4)
}

// tanhTail is (tanh r - r) / (r z) for |r| up to 5/8.
func tanhTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		p := mad(-0.00609671418, z, 0.0209971797)
		p = mad(p, z, -0.0538509078)
		p = mad(p, z, 0.133327693)
		return mad(p, z, -0.333333284)
	}
	p := mad(6.485163482793113e-06, z, -3.12011014257974e-05)
	p = mad(p, z, 9.257116129556769e-05)
	p = mad(p, z, -0.0002375906496055562)
	p = mad(p, z, 0.0005896606577757043)
	p = mad(p, z, -0.0014557754120478055)
	p = mad(p, z, 0.0035921217511549622)
	p = mad(p, z, -0.008863235103240878)
	p = mad(p, z, 0.021869488519008305)
	p = mad(p, z, -0.05396825396789699)
	p = mad(p, z, 0.13333333333333042)
	return mad(p, z, -0.3333333333333333)
}

// asinTail is (asin r - r) / (r z) for |r| up to 1/2.
func asinTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		p := mad(0.0380850248, z, 0.0265545417)
		p = mad(p, z, 0.0450013801)
		p = mad(p, z, 0.0749885514)
		return mad(p, z, 0.166666731)
	}
	p := mad(0.028757851367421566, z, -0.014851887071247204)
	p = mad(p, z, 0.01740087944269402)
	p = mad(p, z, 0.005457506718640358)
	p = mad(p, z, 0.01032281435018578)
	p = mad(p, z, 0.011479177415184906)
	p = mad(p, z, 0.013971212973552933)
	p = mad(p, z, 0.017352392720869973)
	p = mad(p, z, 0.02237217294214989)
	p = mad(p, z, 0.030381944138531247)
	p = mad(p, z, 0.04464285714635543)
	p = mad(p, z, 0.07499999999998433)
	return mad(p, z, 0.16666666666666669)
}

// atanTail is (atan r - r) / (r z) for |r| up to 1/2.
func atanTail[T Float](z T) T {
	if unsafe.Sizeof(z) == 4 {
		p := mad(0.0422568582, z, -0.0823550597)
		p = mad(p, z, 0.110068806)
		p = mad(p, z, -0.142798007)
		p = mad(p, z, 0.199998751)
		return mad(p, z, -0.333333343)
	}
	p := mad(-0.009215792047089858, z, 0.025006503566489507)
	p = mad(p, z, -0.03806653672057366)
	p = mad(p, z, 0.04628024868570153)
	p = mad(p, z, -0.05240099507994713)
	p = mad(p, z, 0.05879578429582425)
	p = mad(p, z, -0.06666435677235948)
	p = mad(p, z, 0.07692294712540285)
	p = mad(p, z, -0.09090908620322523)
	p = mad(p, z, 0.11111111100917376)
	p = mad(p, z, -0.14285714285599188)
	p = mad(p, z, 0.19999999999999488)
	return mad(p, z, -0.3333333333333333)
}
