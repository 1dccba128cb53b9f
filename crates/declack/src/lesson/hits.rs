//! Finds the hits in a stretch of band powers, whether they stand apart, run together or last.

use crate::bands::{BANDS, Bands};
use crate::profile::{Hit, MAX_HIT_FRAMES};
use crate::stft::POWER_FLOOR;

/// Bands are summed in zones of this many, which steadies the noise.
const ZONE: usize = 8;
/// The floor is measured in this quietest share of the frames.
const QUIET_SHARE: f32 = 0.15;
/// Digital silence this long (a second) is padding, and says nothing of the floor.
const PADDING_FRAMES: usize = 100;
/// No floor is taken as more than 60 dB below the loudest zone, so digital silence has one too.
const DEEPEST_FLOOR: f32 = 1e-6;
/// An onset rises this many decibels in two frames, to this far above the floor.
const RISE_DB: f32 = 7.0;
const LEAST_PEAK_DB: f32 = 10.0;
/// A hit has ended this near the floor, or this far below its peak.
const END_DB: f32 = 3.0;
const DECAY_DB: f32 = 45.0;
/// Onsets closer than this (80 ms) are one hit's bounces.
const LEAST_GAP: usize = 8;
/// A sound with no sharp onset, or the rest of a long one, is a hit if it stays loud this long (100 ms).
const LEAST_LASTING: usize = 10;
/// A band's floor is at most this many times (8 dB) the level that a tenth of its 50 ms blocks stay
/// under. Steady noise never meets this bound; a tune with no pause in it does.
const OVER_QUIET_BLOCKS: f32 = 6.0;
const BLOCK_FRAMES: usize = 5;
/// A band counts as part of the hit where it exceeds this many times its floor.
const OVER_FLOOR: f32 = 3.0;

/// A hit, and where and how clearly it was heard.
pub struct Found {
    /// The index of its first frame.
    pub start: usize,
    pub hit: Hit,
    pub above_floor_db: f32,
}

/// The hits in `frames`, of which the first `bands` bands can hold sound.
pub fn find(frames: &[Bands], bands: usize) -> Vec<Found> {
    if frames.is_empty() {
        return Vec::new();
    }
    let floor = floor(frames);
    let heights = heights(frames, &floor, bands);
    let height = |index: usize| heights[index.min(heights.len() - 1)];

    let mut onsets: Vec<usize> = Vec::new();
    for index in 2..heights.len() {
        let is_past_last = onsets
            .last()
            .is_none_or(|last| index >= last + MAX_HIT_FRAMES);
        let is_lasting = (index..index + LEAST_LASTING).all(|at| height(at) > LEAST_PEAK_DB);
        let before = height(index - 1).max(height(index - 2));
        let after = height(index).max(height(index + 1));
        let is_onset = height(index) > before + RISE_DB / 4.0
            && after >= (before + RISE_DB).max(LEAST_PEAK_DB);
        let is_apart = onsets.last().is_none_or(|last| index >= last + LEAST_GAP);
        if (is_onset && is_apart) || (is_lasting && is_past_last) {
            onsets.push(index);
        }
    }
    let nexts = onsets.iter().skip(1).copied().chain([frames.len()]);
    let cut = |(&onset, next): (&usize, usize)| {
        let latest = next.min(onset + MAX_HIT_FRAMES);
        let peak = heights[onset..latest].iter().copied().fold(0.0, f32::max);
        let audible = (onset..latest).rfind(|&index| heights[index] > END_DB.max(peak - DECAY_DB));
        let range = onset..audible.unwrap_or(onset) + 1;
        let above_floor = |frame: &Bands| {
            std::array::from_fn(|band| {
                if frame[band] > OVER_FLOOR * floor[band] {
                    frame[band] - floor[band]
                } else {
                    0.0
                }
            })
        };
        Found {
            hit: frames[range].iter().map(above_floor).collect(),
            start: onset,
            above_floor_db: peak,
        }
    };
    onsets.iter().zip(nexts).map(cut).collect()
}

/// The mean spectrum of the quietest frames.
fn floor(frames: &[Bands]) -> Bands {
    let loudness = |frame: &Bands| {
        frame
            .chunks(ZONE)
            .map(|zone| (zone.iter().sum::<f32>() + 1e-30).ln())
            .sum()
    };
    let is_silent = |frame: &Bands| frame.iter().all(|&power| power <= 2.0 * POWER_FLOOR);
    let runs = frames.chunk_by(|a, b| is_silent(a) == is_silent(b));
    let heard: Vec<&Bands> = runs
        .filter(|run| {
            !is_silent(&run[0]) || run.len() < PADDING_FRAMES || run.len() == frames.len()
        })
        .flatten()
        .collect();
    let mut ranked: Vec<(f32, &Bands)> = heard
        .iter()
        .map(|&frame| (loudness(frame), frame))
        .collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let quiet: Vec<&Bands> = ranked[..=(ranked.len() as f32 * QUIET_SHARE) as usize]
        .iter()
        .map(|&(_, frame)| frame)
        .collect();
    std::array::from_fn(|band| {
        let mean = |frames: &[&Bands]| {
            frames.iter().map(|frame| frame[band]).sum::<f32>() / frames.len() as f32
        };
        let mut blocks: Vec<f32> = heard.chunks(BLOCK_FRAMES).map(mean).collect();
        let tenth = blocks.len() / 10;
        let quiet_block = *blocks.select_nth_unstable_by(tenth, f32::total_cmp).1;
        mean(&quiet).min(quiet_block * OVER_QUIET_BLOCKS)
    })
}

/// Each frame's height over the floor in decibels, with every zone weighed by its own floor so
/// that rumble cannot hide a click.
fn heights(frames: &[Bands], floor: &Bands, bands: usize) -> Vec<f32> {
    let zones = |frame: &Bands| -> [f32; BANDS / ZONE] {
        std::array::from_fn(|zone| frame[zone * ZONE..][..ZONE].iter().sum())
    };
    let loudest = frames.iter().flat_map(zones).fold(1e-30, f32::max);
    let (floor, used) = (
        zones(floor).map(|power| power.max(loudest * DEEPEST_FLOOR)),
        bands.div_ceil(ZONE),
    );
    let height = |frame: &Bands| {
        let ratios = zones(frame)
            .into_iter()
            .zip(floor)
            .take(used)
            .map(|(power, floor)| power / floor);
        10.0 * (ratios.sum::<f32>() / used as f32).max(1.0).log10()
    };
    frames.iter().map(height).collect()
}
