//! The 128 bands in which profiles are stored and the network works, the same at every rate.
//!
//! | Range | Bands | Bins in each |
//! |---|---|---|
//! | 0–2 kHz | 64 | 1 |
//! | 2–4 kHz | 32 | 2 |
//! | 4–8 kHz | 16 | 8 |
//! | 8–24 kHz | 16 | 32 |
//!
//! Widths are powers of two so that pooling and spreading are a few shuffles.

use std::ops::Range;

use crate::simd::*;

/// The number of bands.
pub const BANDS: usize = 128;
/// A value for each band.
pub type Bands = [f32; BANDS];
/// The nominal width of a bin.
pub const BIN_HZ: f32 = 31.25;

/// The bins of a band.
pub const fn bins_of(band: usize) -> Range<usize> {
    let (start, width) = match band {
        0..64 => (band, 1),
        64..96 => (64 + (band - 64) * 2, 2),
        96..112 => (128 + (band - 96) * 8, 8),
        _ => (256 + (band - 112) * 32, 32),
    };
    start..start + width
}

pub fn centre_hz(band: usize) -> f32 {
    let bins = bins_of(band);
    (bins.start + bins.end - 1) as f32 / 2.0 * BIN_HZ
}

/// How many bands lie wholly below this frequency.
pub fn count_below(hz: f32) -> usize {
    (0..BANDS)
        .take_while(|&band| bins_of(band).end as f32 * BIN_HZ <= hz)
        .count()
}

/// The power summed over all the bins that these bands stand for.
pub fn total(power: &[f32]) -> f32 {
    power
        .iter()
        .enumerate()
        .map(|(band, power)| power * bins_of(band).len() as f32)
        .sum()
}

/// Each band's mean over its bins; 0 above the spectrum's top.
pub fn pool(bins: &[f32], bands: &mut [f32]) {
    run!(simd => pool_with(simd, bins, bands));
}

#[inline(always)]
pub fn pool_with<S: Simd>(simd: S, bins: &[f32], bands: &mut [f32]) {
    // The last vector holds only the bin at half the rate, which belongs to no whole band.
    let bins = &bins[..bins.len() - LANES];
    bands[..64].copy_from_slice(&bins[..64]);
    store(pooled::<S, 2>(simd, bins, 64), bands, 64);
    store(pooled::<S, 2>(simd, bins, 96), bands, 80);
    store(pooled::<S, 8>(simd, bins, 128), bands, 96);
    store(pooled::<S, 32>(simd, bins, 256), bands, 112);
}

/// The means of sixteen runs of `WIDTH` bins.
#[inline(always)]
fn pooled<S: Simd, const WIDTH: usize>(simd: S, bins: &[f32], start: usize) -> Vector<S> {
    let mut parts = [splat(simd, 0.0); LANES];
    if start >= bins.len() {
        return parts[0];
    }
    let mut count = WIDTH.min(LANES);
    for index in 0..WIDTH {
        parts[index * count / WIDTH] += load_or_zero(simd, bins, start + index * LANES);
    }
    while count > 1 {
        count /= 2;
        for index in 0..count {
            let (even, odd) = parts[2 * index].deinterleave(parts[2 * index + 1]);
            parts[index] = even + odd;
        }
    }
    parts[0] * (1.0 / WIDTH as f32)
}

/// Gives each bin its band's value. Bins above the top band take that band's.
pub fn spread(bands: &[f32], bins: &mut [f32]) {
    run!(_ => spread_with(bands, bins));
}

#[inline(always)]
pub fn spread_with(bands: &[f32], bins: &mut [f32]) {
    #[inline(always)]
    fn repeat<const WIDTH: usize>(bands: &[f32], bins: &mut [f32]) -> usize {
        let runs = bins.as_chunks_mut::<WIDTH>().0;
        for (run, &value) in runs.iter_mut().zip(bands) {
            *run = [value; WIDTH];
        }
        runs.len().min(bands.len()) * WIDTH
    }
    let top = (bins.len() - 1) / LANES * LANES;
    let whole = &mut bins[..top];
    let mut done = repeat::<1>(&bands[..64], whole);
    done += repeat::<2>(&bands[64..96], &mut whole[done..]);
    done += repeat::<8>(&bands[96..112], &mut whole[done..]);
    done += repeat::<32>(&bands[112..BANDS], &mut whole[done..]);
    let last = bins[done - 1];
    bins[done..].fill(last);
}
