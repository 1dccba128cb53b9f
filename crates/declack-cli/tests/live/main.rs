//! Live audio: between simulated devices, and through private sound servers.

#[path = "../../src/live/bridge.rs"]
mod bridge;
mod clocks;
#[cfg(target_os = "linux")]
mod desktop;
#[cfg(target_os = "linux")]
mod servers;
mod simulation;
