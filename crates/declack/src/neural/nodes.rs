//! The frames of a profile's hits by which a network knows the taught sound.

use crate::Profile;
use crate::bands::{BANDS, Bands};

/// Nodes drawn from each profile.
pub const NODES: usize = 48;
/// A node holds its frame, the one before and the one after.
pub const NODE_FRAMES: usize = 3;
/// Log spectra, relative to the node's own level.
pub type Node = [Bands; NODE_FRAMES];

/// Frames are drawn in proportion to this power of their energy: mostly attacks, some tails.
const ENERGY_EXPONENT: f32 = 0.3;
/// A node's spectrum is floored this far (40 dB) below its own level.
const DEPTH: f32 = 1e-4;

/// A profile's nodes.
pub fn taught_nodes(profile: &Profile) -> Vec<Node> {
    let hits = profile.hits();
    let energy = |frame: &Bands| frame.iter().sum::<f32>();
    let mut total = 0.0;
    let mut frames = Vec::new();
    for hit in &hits {
        for (index, frame) in hit.iter().enumerate() {
            total += energy(frame).powf(ENERGY_EXPONENT);
            frames.push((total, hit, index));
        }
    }
    let node = |number: usize| {
        let mark = total * (number as f32 + 0.5) / NODES as f32;
        let (_, hit, index) = frames[frames
            .partition_point(|frame| frame.0 < mark)
            .min(frames.len() - 1)];
        let before = index
            .checked_sub(1)
            .map_or([0.0; BANDS], |before| hit[before]);
        let context = [before, hit[index], hit[(index + 1).min(hit.len() - 1)]];
        let level = context.iter().map(energy).sum::<f32>() / (NODE_FRAMES * BANDS) as f32;
        let level = level.max(f32::MIN_POSITIVE);
        context.map(|frame| frame.map(|power| (power / level + DEPTH).ln() * 0.25 + 1.0))
    };
    (0..NODES).map(node).collect()
}
