//! The streaming engine that every method and front end shares.
//!
//! A [`Stream`] gathers each channel's samples into hops in a `Lane`. For each hop, the `Relay`
//! runs the one or two `Pass`es that are due. A pass takes every `Channel` from samples to gains,
//! links the channels, and hands the lanes what the gains remove.

mod channel;
mod frame;
mod lane;
mod link;
mod pass;
mod relay;
mod settings;
mod stream;
mod stretches;

pub use frame::{Estimate, Frame};
pub use stream::{Replacement, Stream};
pub use stretches::{StretchPlan, Stretches};
