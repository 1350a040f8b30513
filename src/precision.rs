//! The real type that all other code, and every kernel, is written over.

use num_complex::Complex;

/// The real type of stored amplitudes.
#[cfg(not(feature = "f32"))]
pub type Real = f64;
/// The real type of stored amplitudes.
#[cfg(feature = "f32")]
pub type Real = f32;

/// A stored amplitude.
pub type Amp = Complex<Real>;

/// Gates are multiplied, and sums are taken, in double precision whatever [`Real`] is.
pub type C64 = Complex<f64>;

pub const ZERO: C64 = C64::new(0.0, 0.0);
pub const ONE: C64 = C64::new(1.0, 0.0);

#[inline(always)]
pub const fn widen_real(value: Real) -> f64 {
    value as _
}

#[inline(always)]
pub const fn narrow_real(value: f64) -> Real {
    value as _
}

#[inline(always)]
pub const fn widen(amp: Amp) -> C64 {
    C64::new(widen_real(amp.re), widen_real(amp.im))
}

#[inline(always)]
pub const fn narrow(value: C64) -> Amp {
    Amp::new(narrow_real(value.re), narrow_real(value.im))
}

/// a / b, by Smith's method. The textbook formula divides by |b|², which for a phase is so near 1 that it is rounded
/// down further than up, and the norm of a state would drift.
#[inline]
pub fn quotient(a: C64, b: C64) -> C64 {
    let quarter_turn = |value: C64| C64::new(value.im, -value.re);
    let (a, b) = if b.re.abs() >= b.im.abs() { (a, b) } else { (quarter_turn(a), quarter_turn(b)) };
    let slope = b.im / b.re;
    C64::new(a.re + a.im * slope, a.im - a.re * slope) / (b.re + b.im * slope)
}

/// Whole exponents are multiplied out, so that a real or zero base gives an exactly real or zero power.
#[inline]
pub fn power(base: C64, exponent: C64) -> C64 {
    match exponent {
        ONE => base,
        _ if is_whole(exponent) => base.powi(exponent.re as i32),
        _ if base == ZERO && exponent.re > 0.0 => ZERO,
        _ if base.im == 0.0 && base.re > 0.0 && exponent.im == 0.0 => base.re.powf(exponent.re).into(),
        _ => base.powc(exponent),
    }
}

/// As [`power`], for many bases.
#[inline]
pub fn raising_to(exponent: C64) -> impl Fn(C64) -> C64 + Copy {
    let is_fraction = exponent.im == 0.0 && !is_whole(exponent);
    #[inline(always)]
    move |base| match is_fraction && base.im == 0.0 && base.re > 0.0 {
        true => base.re.powf(exponent.re).into(),
        false => power(base, exponent),
    }
}

fn is_whole(exponent: C64) -> bool {
    exponent == f64::from(exponent.re as i16).into()
}
