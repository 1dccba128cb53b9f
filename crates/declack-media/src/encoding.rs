//! Samples as bytes, converted a block at a time in loops that the compiler vectorises.

/// How one sample is stored. All are little-endian.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Encoding {
    U8,
    #[cfg_attr(feature = "clap", value(alias = "s16le"))]
    S16,
    #[cfg_attr(feature = "clap", value(alias = "s24le"))]
    S24,
    #[cfg_attr(feature = "clap", value(alias = "s32le"))]
    S32,
    #[cfg_attr(feature = "clap", value(alias = "f32le"))]
    F32,
    #[cfg_attr(feature = "clap", value(alias = "f64le"))]
    F64,
    Alaw,
    #[cfg_attr(feature = "clap", value(alias = "ulaw"))]
    Mulaw,
}

const SCALE_16: f32 = 32_768.0;
const SCALE_32: f32 = 2_147_483_648.0;

impl Encoding {
    /// The narrowest integer encoding that holds this many bits.
    pub fn for_bits(bits: u32) -> Self {
        match bits {
            ..=8 => Self::U8,
            9..=16 => Self::S16,
            17..=24 => Self::S24,
            _ => Self::S32,
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::Alaw | Self::Mulaw => 1,
            Self::S16 => 2,
            Self::S24 => 3,
            Self::S32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// Whether it holds values beyond full scale.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it has more bits than `f32`.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::S32 | Self::F64)
    }

    /// The encoding with evenly spaced steps that holds every value of this one.
    pub fn linear(self) -> Self {
        match self {
            Self::Alaw | Self::Mulaw => Self::S16,
            other => other,
        }
    }

    /// Replaces `samples` with the values in `bytes`.
    pub fn decode(self, bytes: &[u8], samples: &mut Vec<f32>) {
        samples.clear();
        match self {
            Self::U8 => unpack(bytes, samples, |[byte]| (f32::from(byte) - 128.0) / 128.0),
            Self::S16 => unpack(bytes, samples, |b| {
                f32::from(i16::from_le_bytes(b)) / SCALE_16
            }),
            Self::S24 => unpack(bytes, samples, |[a, b, c]| {
                i32::from_le_bytes([0, a, b, c]) as f32 / SCALE_32
            }),
            Self::S32 => unpack(bytes, samples, |b| i32::from_le_bytes(b) as f32 / SCALE_32),
            Self::F32 => unpack(bytes, samples, f32::from_le_bytes),
            Self::F64 => unpack(bytes, samples, |b| f64::from_le_bytes(b) as f32),
            Self::Alaw => unpack(bytes, samples, |[byte]| from_alaw(byte) as f32 / SCALE_16),
            Self::Mulaw => unpack(bytes, samples, |[byte]| from_mulaw(byte) as f32 / SCALE_16),
        }
    }

    /// Replaces `bytes` with `samples`. Integers round to the nearest step and clip at full scale.
    pub fn encode(self, samples: &[f32], bytes: &mut Vec<u8>) {
        bytes.resize(samples.len() * self.bytes(), 0);
        match self {
            Self::U8 => pack(samples, bytes, |x| [(quantise(x, 8) + 128) as u8]),
            Self::S16 => pack(samples, bytes, |x| (quantise(x, 16) as i16).to_le_bytes()),
            Self::S24 => pack(samples, bytes, |x| {
                let [a, b, c, _] = quantise(x, 24).to_le_bytes();
                [a, b, c]
            }),
            Self::S32 => pack(samples, bytes, |x| quantise(x, 32).to_le_bytes()),
            Self::F32 => pack(samples, bytes, f32::to_le_bytes),
            Self::F64 => pack(samples, bytes, |x| f64::from(x).to_le_bytes()),
            Self::Alaw => pack(samples, bytes, |x| [to_alaw(quantise(x, 16))]),
            Self::Mulaw => pack(samples, bytes, |x| [to_mulaw(quantise(x, 16))]),
        }
    }
}

fn unpack<const N: usize>(bytes: &[u8], samples: &mut Vec<f32>, convert: impl Fn([u8; N]) -> f32) {
    samples.extend(bytes.as_chunks().0.iter().map(|&sample| convert(sample)));
}

fn pack<const N: usize>(samples: &[f32], bytes: &mut [u8], convert: impl Fn(f32) -> [u8; N]) {
    for (stored, &sample) in bytes.as_chunks_mut().0.iter_mut().zip(samples) {
        *stored = convert(sample);
    }
}

/// The nearest integer of `bits` bits.
///
/// Adding 1.5 * 2^mantissa leaves the rounded integer in a float's low bits. That vectorises on
/// every CPU, which `round` and `as` do not.
#[inline(always)]
pub fn quantise(sample: f32, bits: u32) -> i32 {
    let full = (1u64 << (bits - 1)) as f64;
    if bits <= 16 {
        const SHIFT: f32 = 1.5 * (1 << 23) as f32;
        let full = full as f32;
        ((sample * full).clamp(-full, full - 1.0) + SHIFT)
            .to_bits()
            .wrapping_sub(SHIFT.to_bits()) as i32
    } else {
        const SHIFT: f64 = 1.5 * (1u64 << 52) as f64;
        ((f64::from(sample) * full).clamp(-full, full - 1.0) + SHIFT).to_bits() as i32
    }
}

// ITU-T G.711: a sign, three bits of exponent and four of mantissa, on a 16-bit scale.
const MULAW_BIAS: i32 = 0x84;
const ALAW_TOGGLE: u8 = 0x55;

fn from_mulaw(byte: u8) -> i32 {
    let code = i32::from(!byte);
    let size = ((((code & 15) << 3) + MULAW_BIAS) << (code >> 4 & 7)) - MULAW_BIAS;
    if code & 0x80 == 0 { size } else { -size }
}

fn to_mulaw(value: i32) -> u8 {
    let size = (value.abs() + MULAW_BIAS).min(0x7fff);
    let exponent = size.ilog2() as i32 - 7;
    !((i32::from(value < 0) << 7 | exponent << 4 | (size >> (exponent + 3) & 15)) as u8)
}

fn from_alaw(byte: u8) -> i32 {
    let code = i32::from(byte ^ ALAW_TOGGLE);
    let mantissa = ((code & 15) << 4) + 8;
    let size = match code >> 4 & 7 {
        0 => mantissa,
        exponent => (mantissa + 0x100) << (exponent - 1),
    };
    if code & 0x80 == 0 { -size } else { size }
}

fn to_alaw(value: i32) -> u8 {
    let size = value.abs().min(0x7fff);
    let exponent = (size | 0x80).ilog2() as i32 - 7;
    (i32::from(value >= 0) << 7 | exponent << 4 | (size >> (exponent.max(1) + 3) & 15)) as u8
        ^ ALAW_TOGGLE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantising_matches_plain_rounding() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = [-1e30, -1.0, 0.0, 0.999_999_94, 1.0, 1e30, f32::INFINITY];
        for sample in (0..20_000).map(|_| random.f32() * 2.4 - 1.2).chain(edges) {
            for bits in [8, 16, 24, 32] {
                let full = 2f64.powi(bits - 1);
                let plain = (f64::from(sample) * full)
                    .round_ties_even()
                    .clamp(-full, full - 1.0);
                assert_eq!(
                    quantise(sample, bits as u32),
                    plain as i32,
                    "{sample} in {bits} bits"
                );
            }
        }
    }

    #[test]
    fn every_companded_value_survives_a_round_trip() {
        for byte in 0..=255 {
            assert_eq!(to_alaw(from_alaw(byte)), byte);
            assert_eq!(from_mulaw(to_mulaw(from_mulaw(byte))), from_mulaw(byte));
        }
    }
}
