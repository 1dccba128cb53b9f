//! Latency and cost of live use: `cargo bench -p declack-cli --bench live`.
//!
//! On Linux it starts private sound servers, and needs the packages in `.ci/live.apt`.

#[path = "../../src/live/bridge.rs"]
mod bridge;
#[cfg(target_os = "linux")]
#[path = "../../tests/live/desktop.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod desktop;
mod hour;
#[cfg(target_os = "linux")]
mod round_trip;
#[path = "../../tests/live/simulation.rs"]
mod simulation;

fn main() {
    hour::report();
    #[cfg(target_os = "linux")]
    round_trip::report();
}
