//! The graph's 32 triangular bands: 28 below 8 kHz, evenly spaced in ln(1 + f/700 Hz), and 4 above.

use std::ops::Range;
use std::sync::LazyLock;

use crate::bands::{self, BANDS};
use crate::simd::*;

pub const COARSE: usize = 32;
/// The bands below 8 kHz.
pub const LOW: usize = 28;
/// A power for each band, summed over its bins.
pub type Coarse = [f32; COARSE];

const TOP_CENTRES_HZ: [f32; COARSE - LOW] = [9_000.0, 12_000.0, 16_000.0, 21_000.0];

pub fn centre_hz(band: usize) -> f32 {
    match band.checked_sub(LOW) {
        Some(top) => TOP_CENTRES_HZ[top],
        None => 700.0 * ((7_600.0f32 / 700.0).ln_1p() * band as f32 / (LOW - 1) as f32).exp_m1(),
    }
}

struct Weights {
    /// A row for each fine band.
    pooling: Buffer,
    /// A row for each coarse band.
    spreading: Buffer,
    /// For each vector of fine bands, the few coarse ones that reach it.
    reaches: [Range<usize>; BANDS / LANES],
}

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    let (mut pooling, mut spreading) =
        (Buffer::zeros(BANDS * COARSE), Buffer::zeros(COARSE * BANDS));
    let centres: Coarse = std::array::from_fn(centre_hz);
    let mut belows = [0; BANDS];
    for fine in 0..BANDS {
        // No triangle crosses 8 kHz, so the low bands are the same at every rate from 16 kHz up.
        let hz = bands::centre_hz(fine);
        let (first, last) = if hz < 8_000.0 {
            (0, LOW - 1)
        } else {
            (LOW, COARSE - 1)
        };
        let below = (first..last)
            .rfind(|&band| centres[band] <= hz)
            .unwrap_or(first);
        belows[fine] = below;
        let share = ((hz - centres[below]) / (centres[below + 1] - centres[below])).clamp(0.0, 1.0);
        for (band, weight) in [(below, 1.0 - share), (below + 1, share)] {
            pooling[fine * COARSE + band] = weight * bands::bins_of(fine).len() as f32;
            spreading[band * BANDS + fine] = weight;
        }
    }
    let reaches = std::array::from_fn(|vector| {
        belows[vector * LANES]..belows[vector * LANES + LANES - 1] + 2
    });
    Weights {
        pooling,
        spreading,
        reaches,
    }
});

/// Pools the power of the 128 fine bands.
pub fn pool(fine: &[f32]) -> Coarse {
    let mut coarse = [0.0; COARSE];
    run!(simd => combine::<_, { COARSE / LANES }>(simd, fine, &WEIGHTS.pooling, &mut coarse));
    coarse
}

/// Pools the power of a spectrum's bins.
pub fn pool_bins(power: &[f32]) -> Coarse {
    let mut fine = [0.0; BANDS];
    bands::pool(power, &mut fine);
    pool(&fine)
}

/// Interpolates a value for each bin from the bands'.
pub fn spread(coarse: &Coarse, bins: &mut [f32]) {
    let (weights, mut fine) = (&*WEIGHTS, [0.0; BANDS]);
    run!(simd => {
        for (at, reach) in starts(BANDS).zip(&weights.reaches) {
            let mut sum = splat(simd, 0.0);
            for band in reach.clone() {
                sum = load(simd, &weights.spreading, band * BANDS + at).mul_add(coarse[band], sum);
            }
            store(sum, &mut fine, at);
        }
        bands::spread_with(&fine, bins);
    });
}

/// Writes each bin's power times its share, which is interpolated from the bands'.
pub fn share_out(shares: &Coarse, power: &[f32], out: &mut [f32]) {
    spread(shares, out);
    run!(simd => for at in starts(power.len()) {
        store(load(simd, out, at) * load(simd, power, at), out, at);
    });
}

/// Builds the tables, which must not happen on the audio thread.
pub fn prepare() {
    LazyLock::force(&WEIGHTS);
}

/// Guesses the bands that a recording could not hold: each 4 dB below the one before.
pub fn extend_above(power: &mut Coarse, bandwidth_hz: f32) {
    for band in (1..COARSE).filter(|&band| centre_hz(band) > bandwidth_hz * 0.96) {
        power[band] = power[band - 1] * 0.4;
    }
}
