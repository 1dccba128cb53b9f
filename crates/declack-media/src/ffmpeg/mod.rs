//! The user's ffmpeg, for video, lossy output and rare formats. It gets arguments, never a shell.

mod decode;
mod encoding;
mod mux;
mod probe;
mod process;
mod subwoofer;
mod timing;

pub use decode::{Placement, decode};
pub use mux::{Muxer, Sound};
pub use probe::Media;
pub use process::require;
pub use timing::Timing;
