use std::sync::Arc;

use super::Repair;
use super::cache::Cache;
use super::features::LogSpectrum;
use super::filter::{EigenFilter, Scratch};
use super::onsets::Onsets;
use crate::graph::built_in;
use crate::graph::coarse::{self, COARSE};
use crate::graph::synthesis::{Mixer, Object};
use crate::simd::Buffer;
use crate::stage::{Framing, Spectrum, Stage};
use crate::steady::Suppressor;
use crate::stft::POWER_FLOOR;
use crate::{Controls, Estimate, Profile};

/// The initial measurement is synthetic, and has this many blocks of 3 s.
const BLOCKS: usize = 40;
/// One block in this many has no hits.
const BLOCKS_PER_QUIET_ONE: usize = 4;
/// An estimate 20 dB over a band's power already silences it, and an empty band stays finite.
const LARGEST_SHARE: f32 = 100.0;

/// The `graph-2012` method: the enhancement stage of Algorithm 1.
#[derive(Clone)]
pub struct Graph2012Stage {
    filter: Arc<EigenFilter>,
    scratch: Scratch,
    peak: f32,
    threshold_scale: f32,
    onsets: Onsets,
    suppressor: Suppressor,
    transient: Buffer,
}

impl Graph2012Stage {
    /// One graph for the hits of all the profiles, with the repairs up to `repair`.
    pub fn new(framing: &Framing, profiles: &[Profile], repair: Repair) -> Self {
        let filter = filter(LogSpectrum::at_rate(framing.rate()), profiles, repair);
        Self {
            scratch: filter.scratch(),
            filter,
            peak: 0.0,
            threshold_scale: 1.0,
            onsets: Onsets::default(),
            suppressor: Suppressor::new(framing),
            transient: Buffer::zeros(framing.bins()),
        }
    }
}

/// A profile as part of the cache's key.
struct Taught(Profile);

impl PartialEq for Taught {
    fn eq(&self, other: &Self) -> bool {
        self.0.has_hits_of(&other.0)
    }
}

fn filter(features: LogSpectrum, profiles: &[Profile], repair: Repair) -> Arc<EigenFilter> {
    static FILTERS: Cache<(LogSpectrum, Repair, Vec<Taught>), EigenFilter> = Cache::new();
    let profiles = built_in::unless_taught(profiles);
    let taught = profiles.iter().cloned().map(Taught).collect();
    FILTERS.get_or_make((features, repair, taught), || {
        let objects: Vec<Object> = profiles.iter().map(Object::new).collect();
        let (mut mixer, mut in_turn) = (
            Mixer::new(built_in::stock(), 1).calm(),
            objects.iter().cycle(),
        );
        let measurement: Vec<_> = (0..BLOCKS)
            .map(|block| {
                (block % BLOCKS_PER_QUIET_ONE > 0)
                    .then(|| in_turn.next())
                    .flatten()
            })
            .flat_map(|object| mixer.block(object))
            .collect();
        let hits: Vec<_> = objects.into_iter().flat_map(|object| object.0).collect();
        EigenFilter::fit(&hits, &measurement, features, repair)
    })
}

impl Stage for Graph2012Stage {
    fn lookahead(&self) -> usize {
        0
    }

    fn set_controls(&mut self, controls: &Controls) {
        self.threshold_scale = controls.threshold_scale();
    }

    fn step(&mut self, spectrum: &Spectrum, keep_background: bool, gains: &mut [f32]) -> bool {
        self.suppressor.listen(spectrum);
        let (power, steady) = (
            coarse::pool_bins(spectrum.power()),
            coarse::pool_bins(self.suppressor.noise_power()),
        );
        self.peak = self.filter.features.next_peak(self.peak, &power, &steady);
        let estimate = self.filter.estimate(
            &power,
            self.peak,
            self.threshold_scale,
            &mut self.onsets,
            &mut self.scratch,
        );

        // A band's estimate is shared among its bins in proportion to their power.
        let shares = estimate.map_or([0.0; COARSE], |estimate| {
            std::array::from_fn(|band| {
                (estimate[band] / (power[band] + POWER_FLOOR)).min(LARGEST_SHARE)
            })
        });
        coarse::share_out(&shares, spectrum.power(), &mut self.transient);

        let transient = estimate.map(|_| &*self.transient);
        self.suppressor.gains(spectrum.power(), transient, gains);
        if keep_background {
            self.suppressor
                .restore_background(spectrum.power(), transient, gains);
        }
        estimate.is_some()
    }

    fn estimate(&self, what: Estimate, power: &[f32], out: &mut [f32]) -> bool {
        if what != Estimate::TransientPower {
            return self.suppressor.estimate(what, power, out);
        }
        out.copy_from_slice(&self.transient[..out.len()]);
        true
    }

    fn reset(&mut self) {
        (self.peak, self.onsets) = (0.0, Onsets::default());
        self.suppressor.reset();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bands::BANDS;
    use crate::profile::Source;

    #[test]
    fn finds_taught_hits_in_a_new_measurement_and_seldom_elsewhere() {
        let features = LogSpectrum::at_rate(16_000);
        let click = |decay: f32| (0..8).map(|frame| [decay.powi(frame); BANDS]).collect();
        let source = Source {
            hits_found: 30,
            seconds: 1.0,
            bandwidth_hz: 8_000.0,
            above_floor_db: 40.0,
        };
        let hits: Vec<_> = (0..30).map(|n| click(0.2 + n as f32 / 150.0)).collect();
        let taught = [Profile::new(&hits, source)];
        let filter = filter(features, &taught, Repair::LAST);
        let (object, mut scratch) = (Object::new(&taught[0]), filter.scratch());
        let (mut mixer, mut peak) = (Mixer::new(built_in::stock(), 2).calm(), 0.0);
        let mut onsets = Onsets::default();
        let (mut with_hit, mut without) = (Vec::new(), Vec::new());
        for frame in (0..10).flat_map(|_| mixer.block(Some(&object))) {
            peak = features.next_peak(peak, &frame.total, &[0.0; COARSE]);
            let found = filter
                .estimate(&frame.total, peak, 1.0, &mut onsets, &mut scratch)
                .is_some();
            match features.total(&frame.transient) / peak {
                0.0 => without.push(found),
                0.2.. => with_hit.push(found),
                _ => {}
            }
        }
        let share =
            |found: &[bool]| found.iter().filter(|&&it| it).count() as f32 / found.len() as f32;
        // The threshold is set by false alarms, and costs many a hit's weaker frames.
        assert!(share(&with_hit) > 0.4, "{}", share(&with_hit));
        assert!(share(&without) < 0.08, "{}", share(&without));
    }
}
