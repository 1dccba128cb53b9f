//! The unsupervised batch method that Talmon et al. (2012) compare themselves with, rebuilt from
//! that paper's summary of it: bring the transients out, map their frames by diffusion, and average
//! each frame with its neighbours in the map.

use std::f32::consts::PI;

use anyhow::{Result, anyhow};
use declack::internals::{BANDS, Buffer, Evidence, OmLsa, Suppressor, each_spectrum, pool};
use declack::stage::{Framing, Spectrum, Stage};
use faer::{Mat, Side};
use rustfft::{FftPlanner, num_complex::Complex32};

use crate::spectrogram::{check_rate, run};

/// Short frames are 1 ms apart and 4 ms long, so that speech looks steady beside a transient.
const SHORT_HOPS_PER_SECOND: usize = 1000;
const SHORT_HOPS_PER_FRAME: usize = 4;
const SHORT_SMOOTHING: f32 = 0.7;
/// What is not a transient is this many times the larger of two minima, over these milliseconds.
const OVER_MINIMUM: f32 = 4.0;
const PAST_MS: usize = 80;
const FUTURE_MS: usize = 40;
/// OM-LSA's floor falls with the steady share of its noise. This share puts it at −40 dB.
const STEADY_SHARE: f32 = 0.0063;

/// Frames more than 40 dB below the loudest transient are taken to have none.
const FAINTEST: f32 = 1e-4;
/// The most frames in one map, whose cost is cubic; a longer clip has several maps.
const MOST_FRAMES: usize = 1000;
const DIMENSIONS: usize = 10;
const NEIGHBOURS: usize = 10;

/// Removes transients and steady noise, learning the transients from the clip itself.
pub fn diffusion(samples: &[f32], rate: u32) -> Result<Vec<f32>> {
    check_rate(rate)?;
    let framing = Framing::low_delay(rate);
    let mut frames = Vec::new();
    each_spectrum(&transients(samples, rate), &framing, |spectrum| {
        frames.push(spectrum.power().to_vec());
    });
    let stage = KnownTransients {
        frames: averaged(&frames)?,
        suppressor: Suppressor::new(&framing),
        next: 0,
    };
    run(samples, &framing, stage)
}

/// OM-LSA with the roles changed: speech is the noise, and the transients are what it keeps.
fn transients(samples: &[f32], rate: u32) -> Vec<f32> {
    let hop = rate as usize / SHORT_HOPS_PER_SECOND;
    let (size, bins) = (
        hop * SHORT_HOPS_PER_FRAME,
        hop * SHORT_HOPS_PER_FRAME / 2 + 1,
    );
    let window: Vec<f32> = (0..size)
        .map(|n| (PI * n as f32 / size as f32).sin())
        .collect();
    let mut planner = FftPlanner::new();
    let mut spectra: Vec<Complex32> = (samples.windows(size).step_by(hop))
        .flat_map(|frame| frame.iter().zip(&window).map(|(x, w)| (x * w).into()))
        .collect();
    let mut output = vec![0.0; samples.len()];
    if spectra.is_empty() {
        return output;
    }
    planner.plan_fft_forward(size).process(&mut spectra);

    let power = Mat::from_fn(spectra.len() / size, bins, |frame, bin| {
        spectra[frame * size + bin].norm_sqr() + 1e-20
    });
    let slow = slow_power(&power);
    let mut omlsa = OmLsa::new(bins, bins);
    let [mut now, mut steady, mut rest, mut gains] = [(); 4].map(|()| Buffer::filled(bins, 1e-20));
    for (frame, spectrum) in spectra.chunks_mut(size).enumerate() {
        for bin in 0..bins {
            now[bin] = power[(frame, bin)];
            steady[bin] = STEADY_SHARE * slow[(frame, bin)];
            rest[bin] = slow[(frame, bin)] - steady[bin];
        }
        omlsa.gains(&now, &steady, Evidence::Transient(&rest), &mut gains);
        for (bin, value) in spectrum.iter_mut().enumerate() {
            *value *= gains[bin.min(size - bin)];
        }
    }

    planner.plan_fft_inverse(size).process(&mut spectra);
    let scale = 2.0 / (size * SHORT_HOPS_PER_FRAME) as f32;
    for (frame, values) in spectra.chunks(size).enumerate() {
        for ((sum, value), w) in output[frame * hop..].iter_mut().zip(values).zip(&window) {
            *sum += value.re * w * scale;
        }
    }
    output
}

/// The power that lasts, in each short frame (row) and bin. The future counts too, or every onset
/// of speech would be a transient.
fn slow_power(power: &Mat<f32>) -> Mat<f32> {
    let (frames, bins) = power.shape();
    let mut smooth = Mat::from_fn(frames, bins, |frame, bin| {
        let at = |bin: usize| power[(frame, bin.min(bins - 1))];
        (at(bin.saturating_sub(1)) + 2.0 * at(bin) + at(bin + 1)) / 4.0
    });
    for bin in 0..bins {
        for frame in 1..frames {
            let change = smooth[(frame - 1, bin)] - smooth[(frame, bin)];
            smooth[(frame, bin)] += SHORT_SMOOTHING * change;
        }
    }
    let least = |values: &[f32]| values.iter().copied().fold(f32::INFINITY, f32::min);
    Mat::from_fn(frames, bins, |frame, bin| {
        let track = smooth.col_as_slice(bin);
        let past = least(&track[frame.saturating_sub(PAST_MS)..=frame]);
        OVER_MINIMUM * past.max(least(&track[frame..frames.min(frame + FUTURE_MS)]))
    })
}

/// Each frame that holds a transient, replaced by the mean of its neighbours; the others, zero.
fn averaged(frames: &[Vec<f32>]) -> Result<Vec<Vec<f32>>> {
    let energy = |frame: &Vec<f32>| frame.iter().sum::<f32>();
    let faintest = FAINTEST * frames.iter().map(energy).fold(0.0, f32::max);
    let loud: Vec<usize> = (0..frames.len())
        .filter(|&l| energy(&frames[l]) > faintest)
        .collect();
    let mut means: Vec<Vec<f32>> = frames.iter().map(|frame| vec![0.0; frame.len()]).collect();
    let maps = loud.len().div_ceil(MOST_FRAMES).max(1);
    for members in loud.chunks(loud.len().div_ceil(maps).max(1)) {
        let mut features = Mat::zeros(BANDS, members.len());
        for (column, &l) in members.iter().enumerate() {
            let feature = features.col_as_slice_mut(column);
            pool(&frames[l], feature);
            let floor = faintest / frames[l].len() as f32;
            feature
                .iter_mut()
                .for_each(|power| *power = (*power / floor).ln_1p());
        }
        let distances = squared_distances(&diffusion_map(&features)?);
        for (column, &l) in members.iter().enumerate() {
            let mut nearest: Vec<usize> = (0..members.len()).collect();
            nearest.sort_by(|&a, &b| distances[(a, column)].total_cmp(&distances[(b, column)]));
            nearest.truncate(NEIGHBOURS);
            for &neighbour in &nearest {
                for (mean, power) in means[l].iter_mut().zip(&frames[members[neighbour]]) {
                    *mean += power / nearest.len() as f32;
                }
            }
        }
    }
    Ok(means)
}

/// Between every two columns.
fn squared_distances(points: &Mat<f32>) -> Mat<f32> {
    let gram = points.transpose() * points;
    Mat::from_fn(gram.nrows(), gram.ncols(), |a, b| {
        (gram[(a, a)] + gram[(b, b)] - 2.0 * gram[(a, b)]).max(0.0)
    })
}

/// The diffusion map (Coifman and Lafon 2006) of the columns, after one step of the random walk.
fn diffusion_map(points: &Mat<f32>) -> Result<Mat<f32>> {
    let (count, distances) = (points.ncols(), squared_distances(points));
    let scale = (distances.sum() / (count * count) as f32).max(f32::MIN_POSITIVE);
    let kernel = Mat::from_fn(count, count, |a, b| (-distances[(a, b)] / scale).exp());
    let roots: Vec<f32> = kernel
        .col_iter()
        .map(|column| column.sum().sqrt())
        .collect();
    // The walk's matrix is similar to this symmetric one.
    let symmetric = Mat::from_fn(count, count, |a, b| kernel[(a, b)] / (roots[a] * roots[b]));
    let eigen = (symmetric.self_adjoint_eigen(Side::Lower))
        .map_err(|error| anyhow!("the diffusion map failed: {error:?}"))?;
    // Eigenvalues ascend, and the last one's vector is constant.
    Ok(Mat::from_fn(
        DIMENSIONS.min(count - 1),
        count,
        |axis, point| {
            let index = count - 2 - axis;
            eigen.S()[index] * eigen.U()[(point, index)] / roots[point]
        },
    ))
}

/// IMCRA and OM-LSA, given each frame's transient power beforehand.
#[derive(Clone)]
struct KnownTransients {
    frames: Vec<Vec<f32>>,
    next: usize,
    suppressor: Suppressor,
}

impl Stage for KnownTransients {
    fn lookahead(&self) -> usize {
        0
    }

    fn step(&mut self, spectrum: &Spectrum, _keep_background: bool, gains: &mut [f32]) -> bool {
        self.suppressor.listen(spectrum);
        let transient = self.frames.get(self.next).map(Vec::as_slice);
        self.suppressor.gains(spectrum.power(), transient, gains);
        self.next += 1;
        false
    }

    fn reset(&mut self) {
        self.next = 0;
        self.suppressor.reset();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_map_parts_two_clusters() {
        let mut rng = fastrand::Rng::with_seed(1);
        let points = Mat::from_fn(5, 40, |_, point| (point % 2) as f32 * 3.0 + rng.f32());
        let map = diffusion_map(&points).unwrap();
        let side = |point: usize| map[(0, point)] > 0.0;
        assert!((0..40).all(|point| side(point) == (side(0) == (point % 2 == 0))));
    }

    #[test]
    fn repeated_clicks_are_removed() {
        let mut rng = fastrand::Rng::with_seed(1);
        let level = |n: usize| 1e-3 + 0.3 * (-((n % 4000) as f32) / 60.0).exp();
        let clicks: Vec<f32> = (1000..65_000)
            .map(|n| (rng.f32() - 0.5) * level(n))
            .collect();
        let energy = |samples: &[f32]| samples.iter().map(|x| x * x).sum::<f32>();
        assert!(energy(&diffusion(&clicks, 16_000).unwrap()) < energy(&clicks) / 10.0);
    }
}
