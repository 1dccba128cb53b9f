//! A taught noise.

mod format;

use std::any::Any;
use std::sync::{Arc, OnceLock};

use crate::bands::{self, BANDS, Bands};
pub use format::ProfileError;

/// A hit as it was heard: its power in each band, above the recording's floor, frame by frame.
pub(crate) type Hit = Vec<Bands>;
/// A hit as it is stored: half-decibel steps, 255 for the profile's loudest value, 0 for nothing.
type StoredHit = Vec<[u8; BANDS]>;

pub(crate) const MAX_HITS: usize = 160;
pub(crate) const MAX_HIT_FRAMES: usize = 60;
/// Frames in all the hits together, which keeps the file under its limit.
pub(crate) const MAX_FRAMES: usize = 4000;

/// A noise that declack has been taught: the spectra of its hits, with no audio and no order.
///
/// It suits any rate and level. Clones share their data, so one profile serves many streams.
#[derive(Clone)]
pub struct Profile(Arc<Contents>);

struct Contents {
    hits: Vec<StoredHit>,
    source: Source,
    /// What a method fitted to the hits, as the file holds it. Only that method reads it.
    stored_fit: Vec<u8>,
    /// The same, ready for use.
    fit: OnceLock<Arc<dyn Any + Send + Sync>>,
}

/// What is known of the recordings.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub hits_found: u32,
    pub seconds: f32,
    pub bandwidth_hz: f32,
    pub above_floor_db: f32,
}

/// A description of a profile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The hits kept.
    pub hits: usize,
    /// The hits found in the recordings.
    pub hits_found: usize,
    /// The recordings' total length.
    pub lesson_seconds: f32,
    /// The highest frequency that all the recordings could hold.
    pub bandwidth_hz: f32,
    /// A hit's median length.
    pub hit_ms: f32,
    /// The frequency with half of the hits' energy on each side.
    pub centre_hz: f32,
    /// How far the median hit stood above the recording's own noise.
    pub above_floor_db: f32,
}

impl Profile {
    /// No profile's file is larger, in bytes.
    pub const MAX_BYTES: usize = 1_000_000;
    /// The version of the file format that this release writes.
    pub const FORMAT_VERSION: u16 = 1;

    /// Takes at least one hit, and no more than the limits above.
    pub(crate) fn new(hits: &[Hit], source: Source) -> Self {
        let peak = hits
            .iter()
            .flatten()
            .flatten()
            .fold(f32::MIN_POSITIVE, |peak, &power| peak.max(power));
        let step = |power: f32| (255.0 + 20.0 * (power / peak).log10()).round() as u8;
        let mut hits: Vec<StoredHit> = hits
            .iter()
            .map(|hit| hit.iter().map(|frame| frame.map(step)).collect())
            .collect();
        // Sorted by content, so that the order of the keystrokes is gone.
        hits.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        Self::assemble(hits, source, Vec::new())
    }

    fn assemble(hits: Vec<StoredHit>, source: Source, stored_fit: Vec<u8>) -> Self {
        Self(Arc::new(Contents {
            hits,
            source,
            stored_fit,
            fit: OnceLock::new(),
        }))
    }

    /// The hits, scaled so that the largest power is 1. There is at least one, and none is empty.
    pub(crate) fn hits(&self) -> Vec<Hit> {
        let mut powers: [f32; 256] =
            std::array::from_fn(|step| 10f32.powf((step as f32 - 255.0) / 20.0));
        powers[0] = 0.0;
        let frame = |steps: &[u8; BANDS]| steps.map(|step| powers[usize::from(step)]);
        self.0
            .hits
            .iter()
            .map(|hit| hit.iter().map(frame).collect())
            .collect()
    }

    pub(crate) fn bandwidth_hz(&self) -> f32 {
        self.0.source.bandwidth_hz
    }

    /// Whether the two hold the same observations, from which anything fitted follows.
    pub(crate) fn has_hits_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.bandwidth_hz() == other.bandwidth_hz() && self.0.hits == other.0.hits)
    }

    /// What a method fits to the hits. `make` is given the stored fit, which may be empty or out of
    /// date, and runs once for all clones of the profile; other threads wait for it.
    pub(crate) fn fit<F: Any + Send + Sync>(&self, make: impl Fn(&[u8]) -> F) -> Arc<F> {
        let make = || Arc::new(make(&self.0.stored_fit));
        let shared = Arc::clone(self.0.fit.get_or_init(|| make()));
        shared.downcast().unwrap_or_else(|_| make())
    }

    /// The same hits, to be saved with this fit.
    pub(crate) fn storing(&self, fit: Vec<u8>) -> Self {
        Self::assemble(self.0.hits.clone(), self.0.source, fit)
    }

    /// Describes the profile.
    pub fn summary(&self) -> Summary {
        let Contents { hits, source, .. } = &*self.0;
        let mut energy = [0.0; BANDS];
        for frame in self.hits().iter().flatten() {
            energy
                .iter_mut()
                .zip(frame)
                .for_each(|(total, power)| *total += power);
        }
        let half = bands::total(&energy) / 2.0;
        let centre = (0..BANDS)
            .find(|&band| bands::total(&energy[..=band]) >= half)
            .unwrap_or(0);
        Summary {
            hits: hits.len(),
            hits_found: source.hits_found as usize,
            lesson_seconds: source.seconds,
            bandwidth_hz: source.bandwidth_hz,
            hit_ms: hits[hits.len() / 2].len() as f32 * 10.0,
            centre_hz: bands::centre_hz(centre),
            above_floor_db: source.above_floor_db,
        }
    }
}

impl std::fmt::Debug for Profile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Profile").field(&self.summary()).finish()
    }
}
