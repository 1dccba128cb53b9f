//! The streaming engine that every method and front end shares.
//!
//! A [`Stream`] gathers each channel's samples into hops in a `DelayLine`. For each hop, the
//! `Relay` steps the one or two `Runner`s that are due. A runner takes every `Channel` from samples
//! to gains, links the channels, and hands the lines what the gains remove.

mod channel;
mod delay_line;
mod frame;
mod link;
mod relay;
mod runner;
mod settings;
mod stream;
mod stretches;

pub use frame::{Estimate, Frame};
pub use stream::{Replacement, Stream};
pub use stretches::{StretchPlan, Stretches};
