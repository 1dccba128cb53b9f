//! A network's last layer, and what it says of a frame.

use bytemuck::Zeroable;

use super::groups::{GROUP_BANDS, GROUPS, ungroup};
use super::neighbours::Taps;
use crate::bands::{BANDS, Bands};
use crate::simd::*;

/// Eight rows each: the two gains, the four taps, and the groups' votes.
const PARTS: usize = 7;
/// The rows of `neural`'s last layer.
pub const ROWS: usize = PARTS * GROUP_BANDS;
/// The taps are learned larger than they are used, which slows their learning.
const TAP_SCALE: f32 = 0.25;

/// What a network says of one frame.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub struct Outputs {
    /// Each band's gain that leaves what is wanted.
    pub wanted_gains: Bands,
    /// Each band's gain that leaves all but the transients.
    pub background_gains: Bands,
    /// How much of the neighbouring frames to add to the lowest bins.
    pub taps: Taps,
    /// The odds that a transient is sounding.
    pub hit_odds: f32,
    /// The probability that words are being spoken.
    pub talk: f32,
}

impl Outputs {
    /// Reads the last layer's rows, each with a value for every group.
    pub(super) fn read(&mut self, rows: &[f32; ROWS * GROUPS]) {
        let [wanted, background, taps @ .., votes]: &[Bands; PARTS] = bytemuck::must_cast_ref(rows);
        run!(simd => {
            shares(simd, wanted, &mut self.wanted_gains);
            shares(simd, background, &mut self.background_gains);
            for (rows, taps) in taps.iter().zip(&mut self.taps) {
                ungroup(simd, rows, taps);
                for at in starts(taps.len()) {
                    store(load(simd, taps, at) * TAP_SCALE, taps, at);
                }
            }
            let [hit, talk] = [sum(simd, &votes[..GROUPS]), sum(simd, &votes[GROUPS..2 * GROUPS])];
            self.hit_odds = exp(splat(simd, hit / GROUPS as f32))[0];
            self.talk = sigmoid(splat(simd, talk / GROUPS as f32))[0];
        });
    }

    /// In its share of each band, whose logits are in `rows`, music loses only the transients.
    #[cfg(feature = "studio")]
    pub(super) fn keep_music(&mut self, rows: &[f32]) {
        let mut music = [0.0; BANDS];
        run!(simd => {
            shares(simd, rows, &mut music);
            for at in starts(BANDS) {
                let (speech, all) = (load(simd, &self.wanted_gains, at), load(simd, &self.background_gains, at));
                store(mix(speech, all, load(simd, &music, at)), &mut self.wanted_gains, at);
            }
            for taps in &mut self.taps {
                for at in starts(taps.len()) {
                    store(load(simd, taps, at) * (1.0 - load(simd, &music, at)), taps, at);
                }
            }
        });
    }
}

/// From eight rows of logits to a value from 0 to 1 for each band.
#[inline(always)]
fn shares<S: Simd>(simd: S, rows: &[f32], bands: &mut Bands) {
    ungroup(simd, rows, bands);
    for at in starts(BANDS) {
        store(sigmoid(load(simd, bands, at)), bands, at);
    }
}
