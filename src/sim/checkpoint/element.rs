//! The types of NumPy element that can be read as an amplitude.

use crate::ensure;
use crate::error::Result;
use crate::precision::{Amp, Real, narrow_real};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    /// NumPy's letter: complex, float, signed or unsigned integer.
    kind: char,
    /// In bytes.
    pub size: usize,
    big_endian: bool,
}

impl Element {
    pub const NATIVE: Self = Self { kind: 'c', size: size_of::<Amp>(), big_endian: cfg!(target_endian = "big") };

    /// From a description such as `'<c16'`, with its quotes.
    pub fn named(description: &str) -> Option<Self> {
        let mut letters = description.trim_matches('\'').chars();
        let (big_endian, kind, size) = (letters.next()? == '>', letters.next()?, letters.as_str().parse().ok()?);
        let is_known = matches!((kind, size), ('c', 8 | 16) | ('f', 4 | 8) | ('i' | 'u', 1 | 2 | 4 | 8));
        is_known.then_some(Self { kind, size, big_endian })
    }

    pub fn description(self) -> String {
        format!("'{}{}{}'", if self.big_endian { '>' } else { '<' }, self.kind, self.size)
    }

    pub fn decode(self, bytes: &[u8], amps: &mut [Amp]) -> Result<()> {
        if self == Self::NATIVE {
            bytemuck::cast_slice_mut(amps).copy_from_slice(bytes);
            return Ok(());
        }
        for (amp, element) in amps.iter_mut().zip(bytes.chunks_exact(self.size)) {
            let (real, imaginary) = element.split_at(if self.kind == 'c' { self.size / 2 } else { self.size });
            *amp = Amp::new(self.number(real)?, self.number(imaginary)?);
        }
        Ok(())
    }

    fn number(self, bytes: &[u8]) -> Result<Real> {
        let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        let word = if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) };
        let value = match (self.kind, bytes.len()) {
            (_, 0) => 0.0,
            ('u', _) => word as f64,
            ('i', len) => ((word << (64 - 8 * len)).cast_signed() >> (64 - 8 * len)) as f64,
            (_, 4) => f32::from_bits(word as u32).into(),
            _ => f64::from_bits(word),
        };
        let number = narrow_real(value);
        ensure!(number.is_finite() == value.is_finite(), "holds {value:e}, which is too large for single precision");
        Ok(number)
    }
}
