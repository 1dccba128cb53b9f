use std::f32::consts::FRAC_PI_2;
use std::ops::Range;

/// The length of the fade at a region's edge: 5 ms, too long to click and short beside a keystroke.
pub(super) fn fade_frames(rate: u32) -> usize {
    rate as usize / 200
}

/// The parts of a recording that are cleaned, in seconds.
///
/// Everywhere else the output is the input, sample for sample. The cleaning fades in and out over
/// 5 ms, inside each region.
#[derive(Clone, Debug, PartialEq)]
pub struct Regions(
    /// In order, with a gap between each and the next.
    Vec<Range<f64>>,
);

impl Default for Regions {
    fn default() -> Self {
        Self::all()
    }
}

impl Regions {
    /// The whole recording.
    pub fn all() -> Self {
        Self(std::iter::once(0.0..f64::INFINITY).collect())
    }

    /// Leaves alone all that lies outside these ranges, which may overlap and come in any order.
    #[must_use]
    pub fn only(self, ranges: impl IntoIterator<Item = Range<f64>>) -> Self {
        self.except(Self::all().except(ranges).0)
    }

    /// Leaves these ranges alone.
    #[must_use]
    pub fn except(self, ranges: impl IntoIterator<Item = Range<f64>>) -> Self {
        let gaps = gaps_between(self.0).chain(ranges);
        Self(gaps_between(gaps.collect()).collect())
    }

    /// Each region in turn. The last may end at infinity.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<f64>> + '_ {
        self.0.iter().cloned()
    }

    /// Whether this moment is cleaned.
    pub fn contains(&self, seconds: f64) -> bool {
        let next = self.0.partition_point(|region| region.end <= seconds);
        self.0.get(next).is_some_and(|it| it.contains(&seconds))
    }

    /// Puts `input` back into `cleaned` outside the regions. The two are interleaved blocks that
    /// begin at frame `start` of the recording. Samples that are not finite come back as zero.
    pub fn apply(
        &self,
        rate: u32,
        channels: usize,
        start: u64,
        input: &[f32],
        cleaned: &mut [f32],
    ) {
        self.apply_at(rate, channels.max(1), start as i64, input, cleaned);
    }

    pub(crate) fn apply_at(
        &self,
        rate: u32,
        channels: usize,
        start: i64,
        input: &[f32],
        cleaned: &mut [f32],
    ) {
        let frame_at = |seconds: f64| (seconds * f64::from(rate)).round() as i64;
        let first = self.0.partition_point(|it| frame_at(it.end) <= start);
        // The start of the recording is not an edge, so it has no fade.
        let mut regions = self.0[first..].iter().map(|it| match frame_at(it.start) {
            0 => i64::MIN..frame_at(it.end),
            from => from..frame_at(it.end),
        });
        let (mut region, fade) = (regions.next(), fade_frames(rate) as i64);
        let reach = start - fade..start + (cleaned.len() / channels) as i64 + fade;
        if (region.as_ref()).is_some_and(|it| it.start <= reach.start && reach.end <= it.end) {
            return;
        }

        let frames = cleaned.chunks_mut(channels).zip(input.chunks(channels));
        for ((cleaned, input), frame) in frames.zip(start..) {
            while region.as_ref().is_some_and(|it| it.end <= frame) {
                region = regions.next();
            }
            let depth = region.as_ref().map_or(-1, |it| {
                (frame.saturating_sub(it.start)).min(it.end.saturating_sub(frame + 1))
            });
            if depth >= fade {
                continue;
            }
            for (cleaned, &input) in cleaned.iter_mut().zip(input) {
                let input = if input.is_finite() { input } else { 0.0 };
                *cleaned = if depth < 0 {
                    input
                } else {
                    let share = (FRAC_PI_2 * (depth as f32 + 0.5) / fade as f32).sin();
                    input + (*cleaned - input) * share * share
                };
            }
        }
    }
}

/// The time from 0 to infinity that none of the ranges covers, in order.
fn gaps_between(mut ranges: Vec<Range<f64>>) -> impl Iterator<Item = Range<f64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by(|a, b| a.start.total_cmp(&b.start));
    ranges.push(f64::INFINITY..f64::INFINITY);
    let mut covered = 0.0f64;
    let gaps = ranges.into_iter().map(move |range| {
        let gap = covered..range.start;
        covered = covered.max(range.end);
        gap
    });
    gaps.filter(|gap| !gap.is_empty())
}
