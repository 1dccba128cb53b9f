//! Live audio between simulated devices.

mod choice;
mod clocks;
mod mixing;
mod server;
mod session;
mod simulation;
