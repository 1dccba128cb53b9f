//! The embedded statistics and profile, and how `training/fit_graph.py` makes them.

use std::sync::{Arc, LazyLock};

use super::coarse::{self, COARSE, Coarse};
use super::filter::FittedGraph;
use super::fit::Effort;
use super::synthesis::{MEAN_STEP, Object, Stock};
use crate::Profile;
use crate::stft::{Framing, each_spectrum};

/// A profile's graph starts from the built-in one, so it needs far fewer rounds.
const LESSON: Effort = Effort {
    rounds: 80,
    peak_rate: 0.002,
};
const FROM_NOTHING: Effort = Effort {
    rounds: 8000,
    peak_rate: 0.003,
};

/// Band powers of many talkers and noises.
pub fn stock() -> Stock<'static> {
    Stock {
        speech: include_bytes!("../../data/speech-bands.bin").as_chunks().0,
        noise: include_bytes!("../../data/noise-bands.bin").as_chunks().0,
    }
}

/// Hits of many objects, with a graph fitted to many more. It stands in when nothing is taught.
fn profile() -> &'static Profile {
    static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
        Profile::from_bytes(include_bytes!("../../data/built-in.declack"))
            .expect("the embedded profile is whole")
    });
    &PROFILE
}

/// The taught profiles, or the built-in one if there are none.
pub fn unless_taught(taught: &[Profile]) -> &[Profile] {
    if taught.is_empty() {
        std::slice::from_ref(profile())
    } else {
        taught
    }
}

/// The graph for a profile's hits: the one in its file if that is current, or else a new fit.
pub fn graph_for(profile: &Profile) -> Arc<FittedGraph> {
    profile.fit(|stored| FittedGraph::from_bytes(stored).unwrap_or_else(|| fit_to(profile)))
}

fn fit_to(taught: &Profile) -> FittedGraph {
    let (own, others) = (Object::new(taught), Object::new(profile()));
    // One block in ten has other objects, so that the graph still finds the untaught ones.
    let mut objects = [&own; 10];
    objects[0] = &others;
    let start = profile()
        .fit(|stored| FittedGraph::from_bytes(stored).expect("the embedded graph is current"));
    let start = FittedGraph::clone(&start);
    start.fitted(stock(), &objects, &LESSON)
}

/// A recording's statistics, in the form that a [`Stock`] has.
pub fn band_statistics(samples: &[f32], rate: u32) -> Vec<[u8; COARSE]> {
    let mut frames: Vec<Coarse> = Vec::new();
    each_spectrum(samples, &Framing::low_delay(rate), |spectrum| {
        let mut frame = coarse::pool_bins(spectrum.power());
        coarse::extend_above(&mut frame, rate as f32 / 2.0);
        frames.push(frame);
    });
    let mean = frames.as_flattened().iter().sum::<f32>() / frames.len() as f32;
    frames
        .iter()
        .map(|frame| frame.map(|power| (MEAN_STEP + 20.0 * (power / mean).log10()).round() as u8))
        .collect()
}

/// The hits of `sampler`, with a graph fitted from nothing to all of `objects`.
pub fn fit_built_in(stock: Stock, objects: &[Profile], sampler: &Profile) -> Profile {
    let objects: Vec<Object> = objects.iter().map(Object::new).collect();
    let objects: Vec<&Object> = objects.iter().collect();
    let graph = FittedGraph::random().fitted(stock, &objects, &FROM_NOTHING);
    sampler.storing(graph.to_bytes())
}
