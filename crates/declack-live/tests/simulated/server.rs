//! An output that waits for its input, behind a simulated sound server that pauses now and then.

use std::collections::VecDeque;
use std::ops::Range;

use declack_live::audio::bridge::{Pace, bridge};
use declack_live::audio::{Cushion, Feed, Switcher};

const RATE: u32 = 16_000;
const BLOCK: usize = 80;
/// The simulation's step is a millisecond.
const BLOCK_MS: u32 = 5;

struct Outcome {
    /// The milliseconds in which the server had nothing to play.
    dry: Vec<u32>,
    /// The latency is read once a second.
    longest_latency_ms: f64,
    last_latency_ms: f64,
    bridge_dropouts: u32,
}

/// In a pause the server's devices run on, but it passes nothing to or from its clients.
fn run(seconds: u32, drift_ppm: f64, pauses_ms: &[Range<u32>]) -> Outcome {
    let pace = Pace {
        block: 0.005,
        output_waits: true,
    };
    let (mut inlet, outlet) = bridge(RATE, RATE, pace).unwrap();
    let feed = Feed {
        outlet,
        state: Default::default(),
    };
    let state = feed.state.clone();
    let (mut switcher, mut cushion) = (Switcher::new(feed, RATE), Cushion::default());
    let sample_seconds = 1.0 / (f64::from(RATE) * (1.0 + drift_ppm / 1e6));
    let (mut recorded, mut queue, mut wanted) = (0, VecDeque::<f32>::new(), 0);
    let mut outcome = Outcome {
        dry: Vec::new(),
        longest_latency_ms: 0.0,
        last_latency_ms: 0.0,
        bridge_dropouts: 0,
    };
    for ms in 0..1000 * seconds {
        let now = f64::from(ms) / 1e3;
        if ms % BLOCK_MS == 0 && ms > 0 {
            if queue.len() < BLOCK {
                outcome.dry.push(ms);
            } else if ms % 1000 == 500 {
                // Each sample is the time within its second at which it was recorded.
                outcome.last_latency_ms = 1e3 * (0.5 - f64::from(queue[0]));
                outcome.longest_latency_ms =
                    outcome.longest_latency_ms.max(outcome.last_latency_ms);
            }
            queue.drain(..BLOCK.min(queue.len()));
        }
        if pauses_ms.iter().any(|pause| pause.contains(&ms)) {
            continue;
        }
        while (recorded + BLOCK) as f64 * sample_seconds <= now {
            let block: [f32; BLOCK] =
                std::array::from_fn(|at| ((recorded + at) as f64 * sample_seconds).fract() as f32);
            inlet.push(&block, now);
            recorded += BLOCK;
        }
        let missing =
            ((cushion.seconds() * f64::from(RATE)) as usize).saturating_sub(queue.len() + wanted);
        wanted += if missing >= BLOCK { missing } else { 0 };
        let mut block = vec![0.0; wanted];
        let count = switcher.fill_some(&mut block, now);
        if count > 0 {
            cushion.note_fed(now);
            queue.extend(&block[..count]);
            wanted -= count;
        }
    }
    outcome.bridge_dropouts = state.dropouts.load(std::sync::atomic::Ordering::Relaxed);
    outcome
}

#[test]
fn a_calm_machine_has_little_latency_and_no_dropout_whatever_the_drift() {
    for drift_ppm in [-300.0, 0.0, 300.0] {
        let outcome = run(60, drift_ppm, &[]);
        assert_eq!((outcome.dry, outcome.bridge_dropouts), (vec![], 0));
        assert!(
            outcome.last_latency_ms < 32.0,
            "{}",
            outcome.last_latency_ms
        );
    }
}

#[test]
fn pauses_that_lengthen_are_ridden_out_and_calm_restores_the_latency() {
    let pauses = [(2, 8), (6, 12), (11, 18), (16, 26), (22, 38)];
    let pauses = pauses.map(|(second, length)| 1000 * second + 1..1000 * second + 1 + length);
    let outcome = run(80, 50.0, &pauses);
    assert_eq!((outcome.dry, outcome.bridge_dropouts), (vec![], 0));
    assert!(outcome.longest_latency_ms > 50.0 && outcome.last_latency_ms < 32.0);
}

#[test]
fn one_long_stall_leaves_no_latency_behind() {
    let outcome = run(10, 50.0, &[2_000..4_000, 4_001..4_002]);
    assert!(
        outcome.dry.iter().all(|ms| (2_000..4_100).contains(ms)),
        "{:?}",
        outcome.dry
    );
    assert!(
        outcome.last_latency_ms < 32.0,
        "{}",
        outcome.last_latency_ms
    );
}
