//! Cleaning together the channels that hear one scene.
//!
//! Cleaned apart, each channel's gains open at different moments, and what is left of the noise
//! jumps between them. So a linked channel keeps whatever its partner keeps. A gain is only ever
//! raised, so a sound that one channel alone would keep is never harmed.

use super::channel::Channel;
use crate::simd::*;
use crate::stage::Framing;
use crate::{Controls, Link};

/// The link tightens between these two likenesses. A voice that is 13 dB softer in one channel
/// gives the first, and 10 dB the second. Unrelated noise of one level in both gives about 0.8.
const LINKING: [f32; 2] = [0.42, 0.58];
/// The share of the likeness that is kept from frame to frame: a memory of three seconds.
const MEMORY: f32 = 1.0 - 1.0 / 300.0;
/// What both channels remove still counts at this gain (−20 dB), and so decides in a long pause.
const LEAST_WEIGHT: f32 = 0.1;
/// A channel's frame is turned down by at most 3 dB more than its partner's.
const LEAST_OF_PARTNER: f32 = 0.5;
/// That holds only while the partner keeps under this share of its power (−10 dB). Above it there
/// is a wanted sound, which may belong to one side.
const MOSTLY_REMOVED: f32 = 0.1;

/// One channel's frame before linking.
#[derive(Clone)]
struct Unlinked {
    magnitudes: Buffer,
    gains: Buffer,
}

/// How alike two channels have lately been. `shared / total` is 1 if their magnitudes are the same,
/// and 0 if they have nothing in common.
#[derive(Clone, Copy, Default)]
struct Likeness {
    shared: f32,
    total: f32,
}

/// The power of a channel's whole frame, before and after its gains.
#[derive(Clone, Copy)]
struct Totals {
    input: f32,
    kept: f32,
}

pub struct Linker {
    /// Empty for a single channel.
    frames: Vec<Unlinked>,
    pairs: Vec<Likeness>,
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
            pairs: vec![Likeness::default(); (0..channels).sum()],
        }
    }

    pub fn reset(&mut self) {
        self.pairs.fill(Likeness::default());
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
        let count = self.frames.len();
        let pairs = (0..count).flat_map(|second| (0..second).map(move |first| (first, second)));
        for ((first, second), likeness) in pairs.zip(&mut self.pairs) {
            likeness.add(&self.frames[first], &self.frames[second]);
            let tightness = if is_forced { 1.0 } else { likeness.tightness() };
            if tightness > 0.0 {
                for (own, partner) in [(first, second), (second, first)] {
                    let (_, gains) = channels[own].power_and_gains();
                    raise(gains, &self.frames[own], &self.frames[partner], tightness);
                }
                let [one, other] = [first, second].map(|index| Totals::of(&mut channels[index]));
                for (own, floor) in [
                    (first, one.floor_beside(other)),
                    (second, other.floor_beside(one)),
                ] {
                    lift(channels[own].power_and_gains().1, floor * tightness);
                }
            }
        }
    }
}

impl Likeness {
    /// Compares the two inputs, in the bins that either channel keeps.
    fn add(&mut self, first: &Unlinked, second: &Unlinked) {
        let (shared, total) = run!(simd => {
            let [mut shared, mut total] = [splat(simd, 0.0); 2];
            for at in starts(first.gains.len()) {
                let gain = load(simd, &first.gains, at).max(load(simd, &second.gains, at));
                let weight = gain.max(LEAST_WEIGHT);
                let one = load(simd, &first.magnitudes, at) * weight;
                let other = load(simd, &second.magnitudes, at) * weight;
                shared = one.mul_add(other, shared);
                total = one.mul_add(one, other.mul_add(other, total));
            }
            (2.0 * shared.reduce_sum(), total.reduce_sum())
        });
        self.shared = self.shared * MEMORY + shared;
        self.total = self.total * MEMORY + total;
    }

    /// From 0 for channels that are cleaned apart to 1 for those that are cleaned together.
    fn tightness(&self) -> f32 {
        let likeness = self.shared / self.total;
        ((likeness - LINKING[0]) / (LINKING[1] - LINKING[0])).clamp(0.0, 1.0)
    }
}

impl Totals {
    fn of(channel: &mut Channel) -> Self {
        let (power, gains) = channel.power_and_gains();
        run!(simd => {
            let mut kept = splat(simd, 0.0);
            for at in starts(gains.len()) {
                let gain = load(simd, gains, at);
                kept = (gain * gain).mul_add(load(simd, power, at), kept);
            }
            Self { input: sum(simd, power), kept: kept.reduce_sum() }
        })
    }

    /// The gain that makes up what this channel lacks of its partner's residue. Shared gains are
    /// not enough: they open on peaks of the noise, and one channel's peaks are not the other's.
    fn floor_beside(self, partner: Self) -> f32 {
        let share = partner.kept / partner.input;
        let wanted = (self.input * share * LEAST_OF_PARTNER).min(partner.kept);
        let weight = (2.0 - 2.0 * share / MOSTLY_REMOVED).clamp(0.0, 1.0);
        (weight * (wanted - self.kept).max(0.0) / self.input).sqrt()
    }
}

/// Moves every gain this share of the way to 1.
fn lift(gains: &mut [f32], share: f32) {
    if share > 0.0 {
        run!(simd => for at in starts(gains.len()) {
            store(mix(load(simd, gains, at), splat(simd, 1.0), share), gains, at);
        });
    }
}

/// Raises each gain to the partner's, but only until the bin is as loud as the partner's own. So a
/// silent channel, or one that hardly heard a click, does not let it through in the other.
fn raise(gains: &mut [f32], own: &Unlinked, partner: &Unlinked, tightness: f32) {
    run!(simd => for at in starts(gains.len()) {
        let ratio = load(simd, &partner.magnitudes, at) / load(simd, &own.magnitudes, at);
        let offered = load(simd, &partner.gains, at) * ratio.min(1.0);
        let linked = mix(load(simd, &own.gains, at), offered, tightness);
        store(load(simd, gains, at).max_precise(linked), gains, at);
    });
}
