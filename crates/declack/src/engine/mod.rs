//! The streaming engine that every method and front end shares.

mod channel;
mod clip;
mod frame;
mod stream;

pub use clip::{clean, clean_observed};
pub use frame::{Estimate, Frame};
pub use stream::Stream;
