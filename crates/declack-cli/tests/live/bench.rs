//! The latency of `declack live` on real sound servers, timed with a click:
//! `cargo bench -p declack-cli --bench live`. It needs the packages in `.ci/live.apt`.
//!
//! The click plays on the left of a null sink. declack hears that side and plays to the right, so
//! one stereo recording holds both ends.

#[allow(dead_code, reason = "the tests use the rest")]
mod desktop;

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::desktop::{Desktop, Kind, Process};

const RATE: usize = 16_000;
const SETTLING: Duration = Duration::from_secs(6);
const STALL: Duration = Duration::from_secs(2);

fn main() {
    println!("| Server | Latency | After a 2 s stall | Shown then | CPU | Memory |");
    println!("{}|", "|---".repeat(6));
    for kind in [Kind::PulseAudio, Kind::PipeWire] {
        let desktop = Desktop::new(kind);
        desktop.add_sink("both rate=48000");
        for module in [
            "remap-source source_name=left master=both.monitor channels=1 channel_map=front-left \
             master_channel_map=front-left remix=no",
            "remap-sink sink_name=right master=both channels=1 channel_map=front-right \
             master_channel_map=front-right remix=no",
        ] {
            desktop.run(&format!("pactl load-module module-{module}"));
        }
        let mut second = vec![0.0_f32; 2 * RATE];
        second[0] = 0.5;
        desktop.write("clicks.f32", bytemuck::cast_slice(&second.repeat(60)));
        let _clicks =
            desktop.start("pacat --device=both --format=float32ne --rate=16000 clicks.f32");

        let start = Instant::now();
        let mut live = desktop.start("declack live --input left --output right --limit 0");
        let before = settled_latency_ms(&desktop);
        let cpu = 100.0 * cpu_seconds(&live) / start.elapsed().as_secs_f64();
        live.signal("STOP");
        sleep(STALL);
        live.signal("CONT");
        let after = settled_latency_ms(&desktop);
        let status = std::fs::read_to_string(format!("/proc/{}/status", live.id())).unwrap();
        let megabytes = number_after("VmHWM:", &status) / 1e3;
        live.signal("INT");
        live.wait();
        let shown = number_after("Latency:", &live.stderr());
        println!(
            "| {kind:?} | {before:.0} ms | {after:.0} ms | {shown} ms | {cpu:.1}% | {megabytes:.0} MB |"
        );
    }
}

/// The median of five clicks.
fn settled_latency_ms(desktop: &Desktop) -> f64 {
    sleep(SETTLING);
    let recording = desktop.record("both.monitor", 2, 5);
    let mut lags: Vec<usize> = (recording.as_chunks::<2>().0.chunks(RATE))
        .map(|second| {
            let [sent, heard] = [0, 1].map(|side| {
                (0..RATE)
                    .max_by(|&a, &b| second[a][side].total_cmp(&second[b][side]))
                    .unwrap()
            });
            (heard + RATE - sent) % RATE
        })
        .collect();
    lags.sort_unstable();
    1e3 * lags[lags.len() / 2] as f64 / RATE as f64
}

fn cpu_seconds(process: &Process) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{}/task", process.id())).unwrap();
    let schedstat =
        |thread: std::fs::DirEntry| std::fs::read_to_string(thread.path().join("schedstat"));
    threads
        .map(|thread| number_after("", &schedstat(thread.unwrap()).unwrap()) / 1e9)
        .sum()
}

fn number_after(label: &str, text: &str) -> f64 {
    let (_, rest) = text.split_once(label).unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}
