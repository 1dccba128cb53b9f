//! The generalised subspace method (Hu and Loizou 2003).

use std::f64::consts::{PI, TAU};

use anyhow::{Result, anyhow};
use declack::internals::sanitise;
use faer::{Col, Mat, Scale, Side};

use crate::spectrogram::check_rate;

/// Filters act on subframes of 4 ms, half a subframe apart.
const SUBFRAMES_PER_SECOND: usize = 250;
/// In subframes: a filter is designed on 32 ms, and serves for 16.
const WINDOW: usize = 8;
const HOP: usize = 4;
/// The first 120 ms of sound are taken to hold noise alone.
const START_WINDOWS: usize = 6;
/// A window with less than this times the noise's power updates it. Tuned, like the rest.
const PAUSE_RATIO: f64 = 1.0;
const NOISE_MEMORY: f64 = 0.99;
/// The Lagrange multiplier μ, which trades distortion for quiet: its value at an SNR of 0 dB.
const TRADE_OFF: f64 = 16.0;
const LEAST_GAIN: f64 = 0.15;
/// μ falls by one for each so many decibels, down to 1 and up to this much over its value at 0 dB.
const DECIBELS_PER_STEP: f64 = 6.25;
const MOST_EXTRA: f64 = 0.8;
/// Added to the noise's power, as a share of it, so that its covariance can be inverted.
const LOADING: f64 = 1e-6;

/// Filters the clip in the basis that diagonalises both the speech's and the noise's covariance.
pub fn klt(samples: &[f32], rate: u32) -> Result<Vec<f32>> {
    check_rate(rate)?;
    let half = rate as usize / SUBFRAMES_PER_SECOND / 2;
    let (order, margin) = (2 * half, 2 * half * WINDOW);
    let mut padded = vec![0.0; samples.len() + 2 * margin];
    for (padded, &sample) in padded[margin..].iter_mut().zip(samples) {
        *padded = f64::from(sanitise(sample));
    }
    let windows = padded
        .windows(WINDOW * order)
        .enumerate()
        .step_by(HOP * order);
    let sounding: Vec<_> = windows
        .map(|(start, window)| (start, autocorrelation(window, order)))
        .filter(|(_, lags)| lags[0] > 0.0)
        .collect();
    // The first window is half empty.
    let first = sounding.iter().skip(1).take(START_WINDOWS);
    let share = Scale(1.0 / first.len().max(1) as f64);
    let mut noise = first.fold(Col::zeros(order), |sum, (_, lags)| sum + share * lags);

    let mut out = vec![0.0; padded.len()];
    for (start, lags) in &sounding {
        if lags[0] < PAUSE_RATIO * noise[0] {
            noise = Scale(NOISE_MEMORY) * noise + Scale(1.0 - NOISE_MEMORY) * lags;
        }
        let first = start + (WINDOW - HOP) * half - half / 2;
        let subframes = Mat::from_fn(order, 2 * HOP, |n, index| padded[first + index * half + n]);
        for (index, subframe) in (filter(lags, &noise)? * subframes).col_iter().enumerate() {
            for (n, value) in subframe.iter().enumerate() {
                let fade = (PI * n as f64 / order as f64).sin().powi(2);
                out[first + index * half + n] += (fade * value) as f32;
            }
        }
    }
    Ok(out[margin..][..samples.len()].to_vec())
}

fn autocorrelation(samples: &[f64], lags: usize) -> Col<f64> {
    let hamming = |n: usize| 0.54 - 0.46 * (TAU * n as f64 / (samples.len() - 1) as f64).cos();
    let windowed = Col::from_fn(samples.len(), |n| samples[n] * hamming(n));
    Col::from_fn(lags, |lag| {
        windowed.subrows(lag, samples.len() - lag).transpose()
            * windowed.subrows(0, samples.len() - lag)
    })
}

/// RₙV·diag(λ/(λ + μ))·Vᵀ, where RᵧV = RₙV·diag(λ + 1) and VᵀRₙV = I.
fn filter(noisy: &Col<f64>, noise: &Col<f64>) -> Result<Mat<f64>> {
    let order = noise.nrows();
    let toeplitz = |lags: &Col<f64>| Mat::from_fn(order, order, |i, j| lags[i.abs_diff(j)]);
    let loading = Scale(LOADING * noise[0].max(LOADING * noisy[0]));
    let noise = toeplitz(noise) + loading * Mat::<f64>::identity(order, order);
    let cholesky = noise.llt(Side::Lower)?;
    let mut whitener = Mat::<f64>::identity(order, order);
    cholesky.L().solve_lower_triangular_in_place(&mut whitener);
    let whitened = &whitener * toeplitz(noisy) * whitener.transpose();
    let eigen = whitened
        .self_adjoint_eigen(Side::Lower)
        .map_err(|error| anyhow!("no eigenvectors: {error:?}"))?;
    let snrs = Col::from_fn(order, |k| (eigen.S()[k] - 1.0).max(0.0));
    let decibels = 10.0 * (snrs.sum() / order as f64).log10();
    let trade_off = (TRADE_OFF - decibels / DECIBELS_PER_STEP).clamp(1.0, TRADE_OFF + MOST_EXTRA);
    let gains = Col::from_fn(order, |k| {
        LEAST_GAIN + (1.0 - LEAST_GAIN) * snrs[k] / (snrs[k] + trade_off)
    });
    let basis = whitener.transpose() * eigen.U();
    Ok(noise * &basis * gains.as_diagonal() * basis.transpose())
}
