use std::ops::Range;

use super::regions::fade_frames;
use crate::Frame;

/// A frame's power, summed over its bins, is this share of the samples' mean square.
const POWER_PER_MEAN_SQUARE: f32 = 0.25;

/// A keystroke or knock that was removed, in any channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Seconds from the start of the recording. A hit covers every sample that its frames change,
    /// with room for a fade at each end, so cleaning only the hits removes them whole.
    pub start: f64,
    /// Seconds from the start of the recording.
    pub end: f64,
    /// The RMS level of what was removed from its loudest frame, in decibels below full scale.
    pub level_db: f32,
}

impl Hit {
    /// From start to end, in seconds.
    pub fn range(&self) -> Range<f64> {
        self.start..self.end
    }

    /// `None` unless the frame has a hit and something is removed, which a limit of 0 prevents.
    pub(super) fn in_frame(frame: &Frame, rate: u32, hop: usize) -> Option<Self> {
        if !frame.hit() {
            return None;
        }
        let bins = frame.power().iter().zip(frame.gains());
        let removed: f32 = bins.map(|(power, gain)| power * (1.0 - gain).powi(2)).sum();
        let reach = hop + fade_frames(rate);
        let seconds = |frames: usize| frames as f64 / f64::from(rate);
        (removed > 0.0).then(|| Self {
            start: seconds(frame.position().saturating_sub(reach)),
            end: seconds(frame.position().saturating_add(reach)),
            level_db: 10.0 * (removed / POWER_PER_MEAN_SQUARE).log10(),
        })
    }
}

/// A recording's hits, in order. Those that would overlap are merged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hits(Vec<Hit>);

impl Hits {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each hit in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Hit> + '_ {
        self.0.iter().copied()
    }

    /// Adds the hits of the next stretch.
    pub fn append(&mut self, later: Self) {
        later.iter().for_each(|hit| self.push(hit));
    }

    /// An Audacity label track, which [`read_labels`](crate::read_labels) reads back.
    pub fn to_labels(&self) -> String {
        let label = |(hit, number): (Hit, usize)| {
            let (start, end, level) = (hit.start, hit.end, hit.level_db.round() as i32);
            format!("{start:.6}\t{end:.6}\thit {number} ({level} dBFS)\n")
        };
        self.iter().zip(1..).map(label).collect()
    }

    pub(super) fn push(&mut self, hit: Hit) {
        match self.0.last_mut() {
            Some(last) if hit.start < last.end => {
                last.end = last.end.max(hit.end);
                last.level_db = last.level_db.max(hit.level_db);
            }
            _ => self.0.push(hit),
        }
    }

    pub(super) fn end_at(&mut self, seconds: f64) {
        if let Some(last) = self.0.last_mut() {
            last.end = last.end.min(seconds);
        }
    }
}

impl FromIterator<Hit> for Hits {
    fn from_iter<I: IntoIterator<Item = Hit>>(hits: I) -> Self {
        let mut sorted = Vec::from_iter(hits);
        sorted.sort_by(|a, b| a.start.total_cmp(&b.start));
        let mut merged = Self::default();
        merged.append(Self(sorted));
        merged
    }
}
