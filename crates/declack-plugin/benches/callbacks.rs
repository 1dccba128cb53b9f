//! What the plug-ins cost a host: `cargo bench -p declack-plugin [-- AUDIO.f32]`.
//!
//! The optional file holds raw 32-bit float mono audio at 48 kHz; without it the audio is synthetic.

#![allow(unsafe_code, reason = "a host calls plug-ins through C interfaces")]

#[path = "../tests/hosts/support/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod support;

use std::time::Instant;

use support::{Callback, RATE, create, noisy_voice};

const BLOCK: usize = 32;
const SECONDS: usize = 60;
const DEADLINE_US: f64 = 1e6 * BLOCK as f64 / RATE as f64;
const CREATIONS: usize = 1000;

/// How long each step took, in microseconds, shortest first.
fn sorted_times(steps: usize, mut step: impl FnMut(usize)) -> Vec<f64> {
    let mut times: Vec<f64> = (0..steps)
        .map(|index| {
            let start = Instant::now();
            step(index);
            1e6 * start.elapsed().as_secs_f64()
        })
        .collect();
    times.sort_by(f64::total_cmp);
    times
}

fn percentile(sorted: &[f64], percent: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * percent / 100.0) as usize]
}

fn callback_times(mut callback: Callback, channels: usize, audio: &[f32]) -> Vec<f64> {
    sorted_times(audio.len() / BLOCK, |index| {
        let [mut left, mut right] = [audio.as_chunks::<BLOCK>().0[index]; 2];
        callback(&mut [&mut left[..], &mut right[..]][..channels]);
    })
}

fn main() {
    let clip = match std::env::args().skip(1).find(|word| !word.starts_with('-')) {
        Some(path) => support::floats(&std::fs::read(path).unwrap()),
        None => noisy_voice(RATE, 10.0, 120.0),
    };
    let length = SECONDS * RATE as usize;
    let speech: Vec<f32> = clip.iter().copied().cycle().take(length).collect();
    // Sound comes first, so that the zeros meet decaying state and its subnormal numbers.
    let mut zeros = speech.clone();
    zeros[RATE as usize..].fill(0.0);

    println!("{BLOCK}-sample blocks at {RATE} Hz: the deadline is {DEADLINE_US:.0} us\n");
    println!(
        "| Plug-in | Median | 99th | 99.9th | 99.9th, of deadline | {SECONDS} s of speech \
         | {SECONDS} s of zeros | Creation, median | Creation, peak heap | Leaked by {CREATIONS} |"
    );
    println!("{}|", "|---".repeat(10));
    for (format, channels) in [("LADSPA", 1), ("LADSPA", 2), ("CLAP", 1), ("CLAP", 2)] {
        let [speech, zeros] = [&speech, &zeros]
            .map(|audio| callback_times(create(format, channels, RATE), channels, audio));
        let total_ms = |times: &[f64]| times.iter().sum::<f64>() / 1e3;
        let mut creation_ms = 0.0;
        let one = allocation_counter::measure(|| drop(create(format, channels, RATE)));
        let many = allocation_counter::measure(|| {
            let times = sorted_times(CREATIONS, |_| drop(create(format, channels, RATE)));
            creation_ms = percentile(&times, 50.0) / 1e3;
        });
        println!(
            "| {format} {} | {:.2} us | {:.1} us | {:.1} us | {:.1}% | {:.0} ms | {:.0} ms \
             | {creation_ms:.2} ms | {:.2} MB | {} bytes |",
            ["mono", "stereo"][channels - 1],
            percentile(&speech, 50.0),
            percentile(&speech, 99.0),
            percentile(&speech, 99.9),
            100.0 * percentile(&speech, 99.9) / DEADLINE_US,
            total_ms(&speech),
            total_ms(&zeros),
            one.bytes_max as f64 / 1e6,
            many.bytes_current,
        );
    }
}
