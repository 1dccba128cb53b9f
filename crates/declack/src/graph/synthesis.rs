//! The synthetic measurement: stock speech, hits and steady noise, mixed as band powers, so that
//! neither the library nor a profile has to hold audio.

use std::f32::consts::LN_10;

use fastrand::Rng;

use super::coarse::{self, COARSE, Coarse, LOW};
use crate::Profile;
use crate::simd::*;

/// Frames (3 s) in a block: one talker, one object and one noise through one microphone.
pub const BLOCK: usize = 300;
/// Natural logarithms of power in a decibel.
const DB: f32 = LN_10 / 10.0;

/// Speech statistics: band powers in half-decibel steps, where this step is the talker's mean frame.
pub type Speech = [[u8; COARSE]];
pub const MEAN_STEP: f32 = 200.0;

/// One object's hits in the graph's bands, each scaled so that its loudest frame has unit power.
pub struct Object(Vec<Vec<Coarse>>);

impl Object {
    pub fn new(profile: &Profile) -> Self {
        let bandwidth_hz = profile.bandwidth_hz();
        let hits = profile.hits().into_iter().map(|hit| {
            let mut frames: Vec<Coarse> = hit.iter().map(|frame| coarse::pool(frame)).collect();
            frames
                .iter_mut()
                .for_each(|frame| coarse::extend_above(frame, bandwidth_hz));
            let peak = frames
                .iter()
                .map(|frame| frame.iter().sum())
                .fold(1e-20, f32::max);
            frames
                .as_flattened_mut()
                .iter_mut()
                .for_each(|power| *power /= peak);
            frames
        });
        Self(hits.collect())
    }
}

/// A frame of the measurement. The mean frame of speech has unit power.
#[derive(Clone, Copy, Default)]
pub struct Measured {
    pub total: Coarse,
    pub transient: Coarse,
}

/// Makes blocks of the measurement.
pub struct Studio<'a> {
    speech: &'a Speech,
    /// Frames of noise, each band fluctuating about 1 as far as its width allows.
    fluctuations: Vec<Coarse>,
    pub rng: Rng,
}

impl<'a> Studio<'a> {
    pub fn new(speech: &'a Speech, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let spreads =
            coarse::pool(&[1.0; crate::bands::BANDS]).map(|bins| (0.9 / (bins + 0.3)).sqrt());
        let mut state = [0.0; COARSE];
        let mut next = || {
            // Frames overlap, so each resembles the last.
            state = state.map(|last| 0.55 * last + 0.835 * normal(&mut rng));
            std::array::from_fn(|band| (spreads[band] * (state[band] - spreads[band] / 2.0)).exp())
        };
        Self {
            speech,
            fluctuations: (0..4 * BLOCK).map(|_| next()).collect(),
            rng,
        }
    }

    /// A block, with hits of `object` if there is one.
    pub fn block(&mut self, object: Option<&Object>) -> Vec<Measured> {
        let mut block = vec![Measured::default(); BLOCK];
        if self.rng.f32() < 0.95 {
            self.add_speech(&mut block);
        }
        if self.rng.f32() < if object.is_some() { 0.92 } else { 0.5 } {
            self.add_noise(&mut block);
        }
        if let Some(object) = object {
            self.add_hits(object, &mut block);
        }
        let top_hz = [4_000.0, 8_000.0, 24_000.0]
            [[0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2][self.rng.usize(..12)]];
        let heard: Coarse = std::array::from_fn(|band| f32::from(coarse::centre_hz(band) < top_hz));
        for Measured { total, transient } in &mut block {
            for band in 0..COARSE {
                transient[band] *= heard[band];
                total[band] = total[band] * heard[band] + transient[band];
            }
        }
        block
    }

    /// Stock speech at another speed, with its resonances moved and its colour changed.
    fn add_speech(&mut self, block: &mut [Measured]) {
        let (colour, shift) = (self.colour(3.0, 0.0), self.between(-0.8, 0.8));
        let (speed, start) = (
            self.between(0.75, 1.3),
            self.rng.usize(..self.speech.len() - 2 * BLOCK),
        );
        let pause = if self.rng.bool() {
            self.rng.usize(..60)
        } else {
            0
        };
        run!(simd => for (index, frame) in block[pause..].iter_mut().enumerate() {
            let time = index as f32 * speed;
            let (now, next) = (&self.speech[start + time as usize], &self.speech[start + time as usize + 1]);
            let mut steps = [0.0; COARSE];
            for band in 0..COARSE {
                steps[band] = f32::from(now[band]) + (f32::from(next[band]) - f32::from(now[band])) * time.fract();
            }
            let steps = shifted(&steps, shift);
            for at in starts(COARSE) {
                let power = exp((load(simd, &steps, at) - MEAN_STEP) * (DB / 2.0));
                store(power * load(simd, &colour, at), &mut frame.total, at);
            }
        });
    }

    /// White to rumbling noise, 5 to 45 dB below the speech, which sometimes swells and fades.
    fn add_noise(&mut self, block: &mut [Measured]) {
        let (slope, spread_db) = (self.between(-1.8, 0.2).min(0.0), self.between(0.0, 4.0));
        let (mut shape, widths) = (
            self.colour(spread_db, slope),
            coarse::pool(&[1.0; crate::bands::BANDS]),
        );
        shape
            .iter_mut()
            .zip(widths)
            .for_each(|(power, bins)| *power *= bins);
        let level = (-self.between(5.0, 45.0) * DB).exp() / shape[..LOW].iter().sum::<f32>();
        let (depth, pace) = (self.between(-1.0, 0.8).max(0.0), self.between(0.02, 0.3));
        let start = self.rng.usize(..self.fluctuations.len() - BLOCK);
        for (index, (frame, noise)) in block
            .iter_mut()
            .zip(&self.fluctuations[start..])
            .enumerate()
        {
            let level = level * (1.0 + depth * (index as f32 * pace).sin());
            for band in 0..COARSE {
                frame.total[band] += level * shape[band] * noise[band];
            }
        }
    }

    /// From separate knocks to fast typing, at random times so that some overlap.
    fn add_hits(&mut self, object: &Object, block: &mut [Measured]) {
        let (loudest_db, count) = (
            self.between(-3.0, 20.0),
            self.between(1.6, 3.3).exp() as usize,
        );
        let room = self.colour(2.0, 0.0);
        for _ in 0..count {
            let (hit, start) = (
                &object.0[self.rng.usize(..object.0.len())],
                self.rng.usize(..BLOCK),
            );
            let (colour, shift) = (self.colour(1.5, 0.0), self.between(-0.5, 0.5));
            let mut level = ((loudest_db - self.between(0.0, 14.0)) * DB).exp();
            let damping = (self.between(-0.25, 0.2) * DB).exp();
            for (frame, power) in block[start..].iter_mut().zip(hit) {
                let power = shifted(power, shift);
                for band in 0..COARSE {
                    frame.transient[band] += power[band] * level * colour[band] * room[band];
                }
                level *= damping;
            }
        }
    }

    /// A smooth random gain in power for each band, about a slope in decibels per band.
    fn colour(&mut self, spread_db: f32, slope_db: f32) -> Coarse {
        const KNOT_BANDS: usize = 6;
        let knots = [(); COARSE / KNOT_BANDS + 2].map(|()| normal(&mut self.rng) * spread_db);
        std::array::from_fn(|band| {
            let (below, above) = (knots[band / KNOT_BANDS], knots[band / KNOT_BANDS + 1]);
            let wave = below + (above - below) * (band % KNOT_BANDS) as f32 / KNOT_BANDS as f32;
            ((wave + slope_db * band as f32) * DB).exp()
        })
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.rng.f32()
    }
}

/// Moves a spectrum by up to a band either way.
#[inline(always)]
fn shifted(values: &Coarse, shift: f32) -> Coarse {
    let (mut neighbours, mut moved) = (*values, *values);
    if shift < 0.0 {
        neighbours[1..].copy_from_slice(&values[..COARSE - 1]);
    } else {
        neighbours[..COARSE - 1].copy_from_slice(&values[1..]);
    }
    moved
        .iter_mut()
        .zip(neighbours)
        .for_each(|(value, neighbour)| *value += (neighbour - *value) * shift.abs());
    moved
}

/// Close enough to a standard normal draw.
pub(super) fn normal(rng: &mut Rng) -> f32 {
    (rng.f32() + rng.f32() + rng.f32() - 1.5) * 2.0
}
