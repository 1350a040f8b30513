//! Vectors of [`Real`], at the widest instruction set that the CPU has.
//!
//! A kernel is an `#[inline(always)]` function over [`Simd`], entered through [`dispatch!`]. Every function and
//! closure between the two must be `#[inline(always)]` too, or it is compiled without the instruction set.

use crate::error::Result;
use crate::precision::{Amp, Real};
use crate::sys::variables;
use bytemuck::{Pod, Zeroable};
use std::sync::LazyLock;

pub const CACHE_LINE: usize = 64;

/// A proof that the CPU has an instruction set.
pub trait Simd: Copy + Send + Sync + 'static {
    type Vector: Pod + Send + Sync;
    /// Reals in a vector.
    const LANES: usize = size_of::<Self::Vector>() / size_of::<Real>();
    /// Whole amplitudes in a vector, as they lie in a state.
    const AMPS: usize = Self::LANES / 2;

    /// Runs `kernel`, which must be `#[inline(always)]`, with this instruction set.
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R;

    fn splat(self, value: Real) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// a · b + c
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// c - a · b. If `a` is constant in a loop, the compiler spends a register on -a, so put what varies there.
    fn neg_mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// Bitwise, so -0.0 negates a lane.
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a` in the lanes of `mask`, which came from [`Self::mask`], and `b` in the others.
    fn select(self, mask: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Exchanges each even lane with the next: an amplitude's real and imaginary parts.
    fn swap_parts(self, a: Self::Vector) -> Self::Vector;
    /// Lane i of the result will be lane `source(i)` of what is shuffled.
    fn order(self, source: impl Fn(usize) -> usize) -> Self::Vector;
    fn shuffle(self, a: Self::Vector, order: Self::Vector) -> Self::Vector;
    /// Shuffles the lanes of `a` followed by those of `b`.
    fn shuffle_two(self, a: Self::Vector, b: Self::Vector, order: Self::Vector) -> Self::Vector;

    /// Exchanges what tells `a` from `b` with bit `BIT` of the lanes' numbers. Bit 0 parts real from imaginary.
    #[inline(always)]
    fn exchange<const BIT: usize>(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        let low = self.order(
            #[inline(always)]
            |lane| (lane >> BIT & 1) * Self::LANES + (lane & !(1 << BIT)),
        );
        let high = self.order(
            #[inline(always)]
            |lane| (lane >> BIT & 1) * Self::LANES + (lane | 1 << BIT),
        );
        [self.shuffle_two(a, b, low), self.shuffle_two(a, b, high)]
    }

    #[inline(always)]
    fn vector(self, lane: impl Fn(usize) -> Real) -> Self::Vector {
        pack(lane)
    }

    #[inline(always)]
    fn mask(self, chosen: impl Fn(usize) -> bool) -> Self::Vector {
        pack(
            #[inline(always)]
            |lane| Real::from_bits(if chosen(lane) { !0 } else { 0 }),
        )
    }

    /// # Safety
    /// [`Self::AMPS`] amplitudes must be readable. They need no more than their own alignment.
    #[inline(always)]
    unsafe fn load(self, from: *const Amp) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self::Vector>().read_unaligned() }
    }

    /// # Safety
    /// [`Self::AMPS`] amplitudes must be writable. They need no more than their own alignment.
    #[inline(always)]
    unsafe fn store(self, to: *mut Amp, value: Self::Vector) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self::Vector>().write_unaligned(value) }
    }
}

#[inline(always)]
pub fn lanes<V: Pod>(vector: &V) -> &[Real] {
    bytemuck::cast_slice(std::slice::from_ref(vector))
}

#[inline(always)]
fn pack<V: Pod, T: Pod>(element: impl Fn(usize) -> T) -> V {
    let mut vector = V::zeroed();
    for i in 0..size_of::<V>() / size_of::<T>() {
        // SAFETY: element i is inside the vector, for which any bytes are valid.
        unsafe { (&raw mut vector).cast::<T>().add(i).write_unaligned(element(i)) };
    }
    vector
}

/// Asks for a cache line, which need not exist, to be brought into the level 1 cache.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    prefetch_with::<3>(address.cast());
}

/// The same for a line that will be needed much later, and belongs in the level 2 cache.
#[inline(always)]
pub fn prefetch_far<T>(address: *const T) {
    prefetch_with::<2>(address.cast());
}

#[inline(always)]
fn prefetch_with<const HINT: i32>(_address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<HINT>(_address);
    }
}

/// Vectors of `N` reals in plain Rust.
#[derive(Clone, Copy, Debug)]
pub struct Plain<const N: usize>;

impl<const N: usize> Simd for Plain<N> {
    type Vector = [Real; N];

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
    #[inline(always)]
    fn splat(self, value: Real) -> [Real; N] {
        [value; N]
    }
    #[inline(always)]
    fn add(self, a: [Real; N], b: [Real; N]) -> [Real; N] {
        self.vector(|lane| a[lane] + b[lane])
    }
    #[inline(always)]
    fn sub(self, a: [Real; N], b: [Real; N]) -> [Real; N] {
        self.vector(|lane| a[lane] - b[lane])
    }
    #[inline(always)]
    fn mul(self, a: [Real; N], b: [Real; N]) -> [Real; N] {
        self.vector(|lane| a[lane] * b[lane])
    }
    #[inline(always)]
    fn mul_add(self, a: [Real; N], b: [Real; N], c: [Real; N]) -> [Real; N] {
        self.add(self.mul(a, b), c)
    }
    #[inline(always)]
    fn neg_mul_add(self, a: [Real; N], b: [Real; N], c: [Real; N]) -> [Real; N] {
        self.sub(c, self.mul(a, b))
    }
    #[inline(always)]
    fn xor(self, a: [Real; N], b: [Real; N]) -> [Real; N] {
        self.vector(|lane| Real::from_bits(a[lane].to_bits() ^ b[lane].to_bits()))
    }
    #[inline(always)]
    fn select(self, mask: [Real; N], a: [Real; N], b: [Real; N]) -> [Real; N] {
        self.vector(|lane| if mask[lane].is_sign_negative() { a[lane] } else { b[lane] })
    }
    #[inline(always)]
    fn swap_parts(self, a: [Real; N]) -> [Real; N] {
        self.vector(|lane| a[lane ^ 1])
    }
    #[inline(always)]
    fn order(self, source: impl Fn(usize) -> usize) -> [Real; N] {
        self.vector(|lane| Real::from_bits(source(lane) as _))
    }
    #[inline(always)]
    fn shuffle(self, a: [Real; N], order: [Real; N]) -> [Real; N] {
        self.shuffle_two(a, a, order)
    }
    #[inline(always)]
    fn shuffle_two(self, a: [Real; N], b: [Real; N], order: [Real; N]) -> [Real; N] {
        self.vector(|lane| [a, b].as_flattened()[order[lane].to_bits() as usize % (2 * N)])
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod vectors {
    use super::{Real, Simd, pack};
    use bytemuck::cast;

    #[cfg(not(feature = "f32"))]
    macro_rules! real {
        ($double:ident, $single:ident) => {
            <Self as pulp::Simd>::$double
        };
    }
    #[cfg(feature = "f32")]
    macro_rules! real {
        ($double:ident, $single:ident) => {
            <Self as pulp::Simd>::$single
        };
    }

    /// What pulp has for every instruction set. `$index` is the unit that its shuffles move. `$vector` is not pulp's
    /// own type where that is less aligned than it is long, as a table of those straddles cache lines.
    macro_rules! from_pulp {
        ($vector:ty, $index:ty) => {
            type Vector = $vector;

            #[inline(always)]
            fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
                self.vectorize(kernel)
            }
            #[inline(always)]
            fn splat(self, value: Real) -> Self::Vector {
                cast(real!(splat_f64s, splat_f32s)(self, value))
            }
            #[inline(always)]
            fn swap_parts(self, a: Self::Vector) -> Self::Vector {
                cast(real!(swap_re_im_c64s, swap_re_im_c32s)(self, cast(a)))
            }
            #[inline(always)]
            fn order(self, source: impl Fn(usize) -> usize) -> Self::Vector {
                const UNITS: usize = size_of::<Real>() / size_of::<$index>();
                pack(#[inline(always)] |unit| (source(unit / UNITS) * UNITS + (unit & (UNITS - 1))) as $index)
            }
            from_pulp!(add(a, b) = add_f64s, add_f32s);
            from_pulp!(sub(a, b) = sub_f64s, sub_f32s);
            from_pulp!(mul(a, b) = mul_f64s, mul_f32s);
            from_pulp!(xor(a, b) = xor_f64s, xor_f32s);
            from_pulp!(mul_add(a, b, c) = mul_add_f64s, mul_add_f32s);
            from_pulp!(neg_mul_add(a, b, c) = negate_mul_add_f64s, negate_mul_add_f32s);
        };
        ($name:ident($($argument:ident),+) = $double:ident, $single:ident) => {
            #[inline(always)]
            fn $name(self, $($argument: Self::Vector),+) -> Self::Vector {
                cast(real!($double, $single)(self, $(cast($argument)),+))
            }
        };
    }

    #[cfg(target_arch = "x86_64")]
    impl Simd for pulp::x86::V4 {
        from_pulp!(std::arch::x86_64::__m512, u32);

        #[inline(always)]
        fn select(self, mask: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
            cast(self.avx512f._mm512_ternarylogic_epi32::<0xca>(cast(mask), cast(a), cast(b)))
        }
        #[inline(always)]
        fn shuffle(self, a: Self::Vector, order: Self::Vector) -> Self::Vector {
            self.avx512f._mm512_permutexvar_ps(cast(order), a)
        }
        #[inline(always)]
        fn shuffle_two(self, a: Self::Vector, b: Self::Vector, order: Self::Vector) -> Self::Vector {
            self.avx512f._mm512_permutex2var_ps(a, cast(order), b)
        }
    }

    #[cfg(target_arch = "x86_64")]
    impl Simd for pulp::x86::V3 {
        from_pulp!(std::arch::x86_64::__m256, u32);

        #[inline(always)]
        fn select(self, mask: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
            // The compiler turns a blend and a store into a masked store, which is three times slower on AMD.
            self.xor(b, self.avx._mm256_and_ps(mask, self.xor(a, b)))
        }
        #[inline(always)]
        fn shuffle(self, a: Self::Vector, order: Self::Vector) -> Self::Vector {
            self.avx2._mm256_permutevar8x32_ps(a, cast(order))
        }
        #[inline(always)]
        fn shuffle_two(self, a: Self::Vector, b: Self::Vector, order: Self::Vector) -> Self::Vector {
            // Bit 3 of an index chooses `b`, and a blend reads bit 31.
            let from_b = cast(self.avx2._mm256_slli_epi32::<28>(cast(order)));
            self.avx._mm256_blendv_ps(self.shuffle(a, order), self.shuffle(b, order), from_b)
        }
    }

    #[cfg(target_arch = "aarch64")]
    impl Simd for pulp::aarch64::Neon {
        from_pulp!(real!(f64s, f32s), u8);

        #[inline(always)]
        fn select(self, mask: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
            // SAFETY: `self` proves NEON.
            cast(unsafe { std::arch::aarch64::vbslq_u8(cast(mask), cast(a), cast(b)) })
        }
        #[inline(always)]
        fn shuffle(self, a: Self::Vector, order: Self::Vector) -> Self::Vector {
            // SAFETY: `self` proves NEON.
            cast(unsafe { std::arch::aarch64::vqtbl1q_u8(cast(a), cast(order)) })
        }
        #[inline(always)]
        fn shuffle_two(self, a: Self::Vector, b: Self::Vector, order: Self::Vector) -> Self::Vector {
            use std::arch::aarch64::{uint8x16x2_t, vqtbl2q_u8};
            // SAFETY: `self` proves NEON.
            cast(unsafe { vqtbl2q_u8(uint8x16x2_t(cast(a), cast(b)), cast(order)) })
        }
    }
}

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    Scalar(Plain<2>),
    /// Lets every machine test the kernels at the width of AVX-512.
    #[cfg(test)]
    Widest(Plain<{ 64 / size_of::<Real>() }>),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

/// `dispatch!(level, |simd| body)` compiles `body` for every instruction set, and runs it with `level`'s.
macro_rules! dispatch {
    ($level:expr, |$simd:ident| $body:expr) => {
        match $level {
            $crate::device::cpu::simd::Level::Scalar($simd) => $body,
            #[cfg(test)]
            $crate::device::cpu::simd::Level::Widest($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::device::cpu::simd::Level::Avx2($simd) => $crate::device::cpu::simd::Simd::enter(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::device::cpu::simd::Level::Avx512($simd) => $crate::device::cpu::simd::Simd::enter(
                $simd,
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            $crate::device::cpu::simd::Level::Neon($simd) => $crate::device::cpu::simd::Simd::enter(
                $simd,
                #[inline(always)]
                || $body,
            ),
        }
    };
}
pub(crate) use dispatch;

/// The values of `QUEST_SIMD`, narrowest first.
const NAMES: [&str; 4] = ["scalar", "neon", "avx2", "avx512"];

static WIDEST: LazyLock<Result<Level>> = LazyLock::new(|| {
    let options: Vec<(&str, usize)> = NAMES.into_iter().zip(0..).collect();
    let cap = variables::choice(&["QUEST_SIMD"], &options)?.unwrap_or(NAMES.len() - 1);
    Ok(Level::all().filter(|level| NAMES[..=cap].contains(&level.name())).last().unwrap_or(Level::Scalar(Plain)))
});

pub(super) fn check_environment() -> Result<()> {
    WIDEST.clone().map(drop)
}

/// The widest level that the CPU has and `QUEST_SIMD` allows.
pub fn simd_level() -> Level {
    *WIDEST.as_ref().unwrap_or(&Level::Scalar(Plain))
}

impl Level {
    /// Every level that this CPU has, slowest first.
    pub fn all() -> impl Iterator<Item = Self> {
        [
            Some(Self::Scalar(Plain)),
            #[cfg(test)]
            Some(Self::Widest(Plain)),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
        ]
        .into_iter()
        .flatten()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar(_) => "scalar",
            #[cfg(test)]
            Self::Widest(_) => "64 plain bytes",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }

    /// [`Simd::LANES`] at this level.
    pub fn lanes(self) -> usize {
        dispatch!(self, |simd| size_of_val(&simd.splat(0.0)) / size_of::<Real>())
    }

    /// This level if 2^num_qubits amplitudes fill a vector, and otherwise the scalar one.
    pub fn within(self, num_qubits: u32) -> Self {
        if self.lanes().ilog2() <= num_qubits + 1 { self } else { Self::Scalar(Plain) }
    }
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// [`Simd::LANES`] complex numbers, with their real and imaginary parts apart.
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub struct Planes<V> {
    pub re: V,
    pub im: V,
}

impl<V: Copy> Planes<V> {
    #[inline(always)]
    pub fn splat(simd: impl Simd<Vector = V>, value: Amp) -> Self {
        Self { re: simd.splat(value.re), im: simd.splat(value.im) }
    }

    #[inline(always)]
    pub fn times(self, simd: impl Simd<Vector = V>, other: Self) -> Self {
        Self {
            re: simd.neg_mul_add(self.im, other.im, simd.mul(self.re, other.re)),
            im: simd.mul_add(self.im, other.re, simd.mul(self.re, other.im)),
        }
    }

    /// self + a · b
    #[inline(always)]
    pub fn plus_product(self, simd: impl Simd<Vector = V>, a: Self, b: Self) -> Self {
        Self {
            re: simd.neg_mul_add(b.im, a.im, simd.mul_add(a.re, b.re, self.re)),
            im: simd.mul_add(a.im, b.re, simd.mul_add(a.re, b.im, self.im)),
        }
    }
}
