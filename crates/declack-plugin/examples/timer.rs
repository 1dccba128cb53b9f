//! Prints the CPU seconds that a plug-in takes to start and to clean a clip in 10 ms blocks.
//!
//! `timer ladspa|clap RATE CHANNELS SAMPLES.f32`, where the file is raw interleaved 32-bit floats.

#![allow(unsafe_code, reason = "a host calls plug-ins through C interfaces")]

#[path = "../tests/hosts/support/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod support;

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().collect();
    let [_, format, rate, channels, path] = &words[..] else {
        return Err("usage: timer ladspa|clap RATE CHANNELS SAMPLES.f32".into());
    };
    let (rate, channels): (u32, usize) = (rate.parse()?, channels.parse()?);
    let samples = support::floats(&std::fs::read(path)?);
    let [mut first, mut last] = [0, channels - 1]
        .map(|channel| Vec::from_iter(samples[channel..].iter().copied().step_by(channels)));
    let block = rate as usize / 100;

    let start = cpu_time::ProcessTime::now();
    let mut callback = support::create(format, channels, rate);
    for (first, last) in first.chunks_mut(block).zip(last.chunks_mut(block)) {
        callback(&mut [first, last][..channels]);
    }
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
