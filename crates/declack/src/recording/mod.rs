//! Cleaning a recording: the delay removed, the hits gathered, and the editor's say in where.

mod cleaner;
mod hits;
mod labels;
mod regions;
mod time;

pub use cleaner::{Cleaner, Ending, clean, clean_observed};
pub use hits::{Hit, Hits};
pub use labels::{Label, LabelError, read_labels};
pub use regions::Regions;
pub use time::{TimeError, parse_time};
