//! Plays one feed to the output, and fades to the next with no gap.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};

use super::Handover;
use super::bridge::Outlet;

/// Seconds for which a new feed flows unheard, while its device and its bridge settle.
const SETTLING: f32 = 0.4;
/// Seconds of the fade from one feed to the next.
const FADE: f32 = 0.03;
/// Samples of the new feed taken at a time.
const CHUNK: usize = 1024;

/// Cleaned audio from one input.
pub struct Feed {
    pub outlet: Outlet,
    pub state: Arc<FeedState>,
}

/// What the output's thread reports about a feed.
#[derive(Default)]
pub struct FeedState {
    /// Negative while the output is owed audio.
    pub latency_us: AtomicI32,
    /// Those that were heard, since this was last set to 0.
    pub dropouts: AtomicU32,
    /// It has taken the place of all earlier feeds.
    pub is_on_air: AtomicBool,
}

pub struct Switcher {
    pub arrivals: Arc<Handover<Option<Feed>>>,
    current: Feed,
    /// The feed that is coming in. After the fade it holds the old one, which is not freed here.
    other: Option<Feed>,
    /// Seconds for which the new feed has flowed; `None` if none is coming in.
    flowed: Option<f32>,
    sample_seconds: f32,
}

impl Switcher {
    pub fn new(first: Feed, rate: u32) -> Self {
        Self {
            arrivals: Arc::default(),
            current: first,
            other: None,
            flowed: None,
            sample_seconds: 1.0 / rate as f32,
        }
    }

    /// Fills as much of `block` as it can without a dropout, and says how much.
    pub fn fill_some(&mut self, block: &mut [f32], now: f64) -> usize {
        let incoming = self.other.iter().filter(|_| self.flowed.is_some());
        let feeds = incoming.chain([&self.current]);
        let count = feeds.fold(block.len(), |count, feed| count.min(feed.outlet.ready(now)));
        // The bridges are told the time as if all of it had been filled, so that they see how far
        // behind they are, and catch up.
        let owed = (block.len() - count) as f64 * f64::from(self.sample_seconds);
        self.fill(&mut block[..count], now - owed);
        count
    }

    pub fn fill(&mut self, block: &mut [f32], now: f64) {
        let is_fading = self.flowed.is_some_and(|flowed| flowed > SETTLING);
        if !is_fading {
            self.arrivals.receive(|feed| {
                std::mem::swap(feed, &mut self.other);
                self.flowed = Some(0.0);
            });
        }
        let Feed { outlet, state } = &mut self.current;
        let before = outlet.dropouts();
        outlet.pull(block, now);
        (state.dropouts).fetch_add(outlet.dropouts() - before, Relaxed);
        (state.latency_us).store((outlet.latency() * 1e6) as i32, Relaxed);

        let (Some(next), Some(flowed)) = (&mut self.other, &mut self.flowed) else {
            return;
        };
        for chunk in block.chunks_mut(CHUNK) {
            let incoming = &mut [0.0; CHUNK][..chunk.len()];
            next.outlet.pull(incoming, now);
            let step = f32::from(next.outlet.is_flowing()) * self.sample_seconds;
            for (sample, incoming) in chunk.iter_mut().zip(incoming) {
                *flowed += step;
                *sample += ((*flowed - SETTLING) / FADE).clamp(0.0, 1.0) * (*incoming - *sample);
            }
        }
        if *flowed >= SETTLING + FADE {
            std::mem::swap(&mut self.current, next);
            self.current.state.is_on_air.store(true, Relaxed);
            self.flowed = None;
        }
    }
}
