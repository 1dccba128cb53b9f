//! An hour of simulated live audio, with drift and stalls: `cargo bench -p declack-live`.

mod simulation;

use std::time::Instant;

use crate::simulation::{Device, Simulation, bypass};

const HOUR: f64 = 3600.0;

fn main() {
    // One side or the other stalls every two and a half minutes, for 50 ms to 2.8 s.
    let stalls = |first: f64| {
        let stall = |index| first + 300.0 * index..first + 300.0 * index + 0.05 + 0.25 * index;
        (0..12).map(f64::from).map(stall).collect()
    };
    let input = Device {
        stalls: stalls(100.0),
        ..Device::new(44_100, 100.0)
    };
    let output = Device {
        stalls: stalls(250.0),
        loses_blocks: true,
        ..Device::new(48_000, -100.0)
    };
    let mut simulation = Simulation::new(input, output, &bypass());

    let start = Instant::now();
    let mut latencies = [0.0; 60];
    let heap = allocation_counter::measure(|| {
        for (minute, latency) in (1..).zip(&mut latencies) {
            *latency = 1e3 * simulation.latency_at(60.0 * f64::from(minute));
        }
    });
    let speed = HOUR / start.elapsed().as_secs_f64();
    let [first, .., last] = latencies;
    latencies.sort_by(f64::total_cmp);
    let [least, .., most] = latencies;

    println!("A simulated hour: 44.1 kHz to 48 kHz, clocks 200 ppm apart, 24 stalls\n");
    println!("| Measure | Value |\n|---|---|");
    println!("| Latency after a minute | {first:.1} ms |");
    println!("| Latency after an hour | {last:.1} ms |");
    println!(
        "| Latency reported then | {:.1} ms |",
        1e3 * simulation.reported_latency()
    );
    println!("| Range, read each minute | {least:.1} to {most:.1} ms |");
    println!("| Dropouts | {} |", simulation.outlet.dropouts());
    println!("| Allocations | {} |", heap.count_total);
    println!("| Speed | {speed:.0} times real time |");
}
