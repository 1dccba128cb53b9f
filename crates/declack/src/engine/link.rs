//! Cleaning together the channels that hear one scene.
//!
//! Cleaned apart, each channel's gains open at different moments, and what is left of the noise
//! jumps between them. So a linked channel keeps whatever its partner keeps. A gain is only ever
//! raised, so a sound that one channel alone would keep is never harmed.

use super::channel::Channel;
use crate::simd::*;
use crate::stage::Framing;
use crate::{Controls, Link};

/// Likeness is 1 for channels that keep the same magnitudes, and 0 for those with nothing in
/// common. The link tightens between these two values. One voice that is 12 dB softer in one
/// channel gives the first, and 8 dB the second; a spaced pair in a live room gives about 0.8.
const LIKENESS: [f32; 2] = [0.47, 0.68];
/// The share of the evidence that is kept from frame to frame: a memory of three seconds.
const MEMORY: f32 = 1.0 - 1.0 / 300.0;
/// What is removed still counts as evidence at this gain (−30 dB), and so decides in a long pause.
const LEAST_EVIDENCE_GAIN: f32 = 0.03;
/// A partner raises a gain only until the bin is this many times as loud as the partner's own. So
/// a silent channel, or one that missed a click, does not let it through in the other.
const MOST_OF_PARTNER: f32 = 1.0;

/// One channel's frame before linking.
#[derive(Clone)]
struct Unlinked {
    magnitudes: Buffer,
    gains: Buffer,
}

pub struct Linker {
    /// Empty for a single channel.
    frames: Vec<Unlinked>,
    /// For each pair of channels, row by row, the recent sum of products of their kept magnitudes.
    products: Vec<f32>,
}

impl Linker {
    pub fn new(framing: &Framing, channels: usize) -> Self {
        let channels = if channels > 1 { channels } else { 0 };
        let frame = |_| Unlinked {
            magnitudes: Buffer::zeros(framing.bins()),
            gains: Buffer::zeros(framing.bins()),
        };
        Self {
            frames: (0..channels).map(frame).collect(),
            products: vec![0.0; channels * channels],
        }
    }

    pub fn reset(&mut self) {
        self.products.fill(0.0);
    }

    /// Raises each channel's gains towards those of the channels that it is linked with.
    pub fn link(&mut self, channels: &mut [Channel], controls: &Controls) {
        let is_forced = match controls.link {
            Link::Together => true,
            // A background that is kept cannot jump, and a hit should go wherever it is found.
            Link::Auto if !controls.keep_background => false,
            _ => return,
        };
        for (frame, channel) in self.frames.iter_mut().zip(&mut *channels) {
            let (power, gains) = channel.power_and_gains();
            run!(simd => for at in starts(gains.len()) {
                store(load(simd, power, at).sqrt(), &mut frame.magnitudes, at);
                store(load(simd, gains, at).max_precise(0.0).min(1.0), &mut frame.gains, at);
            });
        }
        self.gather_evidence();
        for (own, channel) in channels.iter_mut().enumerate() {
            for partner in (0..self.frames.len()).filter(|&partner| partner != own) {
                let tightness = if is_forced {
                    1.0
                } else {
                    self.tightness(own, partner)
                };
                if tightness > 0.0 {
                    let (_, gains) = channel.power_and_gains();
                    raise(gains, &self.frames[own], &self.frames[partner], tightness);
                }
            }
        }
    }

    fn gather_evidence(&mut self) {
        let count = self.frames.len();
        for (row, first) in self.frames.iter().enumerate() {
            for (column, second) in self.frames.iter().enumerate().skip(row) {
                let product = run!(simd => {
                    let mut total = splat(simd, 0.0);
                    for at in starts(first.gains.len()) {
                        total = first.evidence(simd, at).mul_add(second.evidence(simd, at), total);
                    }
                    total.reduce_sum()
                });
                let sum = &mut self.products[row * count + column];
                *sum = *sum * MEMORY + product;
            }
        }
    }

    /// From 0 for channels that are cleaned apart to 1 for those that are cleaned together.
    fn tightness(&self, first: usize, second: usize) -> f32 {
        let product = |a: usize, b: usize| self.products[a.min(b) * self.frames.len() + a.max(b)];
        let likeness =
            2.0 * product(first, second) / (product(first, first) + product(second, second));
        ((likeness - LIKENESS[0]) / (LIKENESS[1] - LIKENESS[0])).clamp(0.0, 1.0)
    }
}

impl Unlinked {
    #[inline(always)]
    fn evidence<S: Simd>(&self, simd: S, at: usize) -> Vector<S> {
        load(simd, &self.magnitudes, at) * load(simd, &self.gains, at).max(LEAST_EVIDENCE_GAIN)
    }
}

fn raise(gains: &mut [f32], own: &Unlinked, partner: &Unlinked, tightness: f32) {
    run!(simd => for at in starts(gains.len()) {
        let ratio = load(simd, &partner.magnitudes, at) / load(simd, &own.magnitudes, at);
        let offered = load(simd, &partner.gains, at) * (ratio * MOST_OF_PARTNER).min(1.0);
        let linked = mix(load(simd, &own.gains, at), offered, tightness);
        store(load(simd, gains, at).max_precise(linked), gains, at);
    });
}
