//! Audio and video files, read and written as blocks of interleaved `f32`.
//!
//! [`Input`] tells a file's format from its contents. It decodes the common formats itself and
//! hands the rest to the user's ffmpeg. On either route, sound stays at its time, and a file is
//! refused only when sound is known to be missing. [`Output`] writes WAV, FLAC and raw samples
//! itself, and has ffmpeg write the rest. Nothing here prints.

mod aiff;
mod caf;
pub mod clock;
mod codec;
mod encoding;
mod error;
mod ffmpeg;
mod flac;
mod format;
mod guard;
mod id3;
mod input;
mod limiter;
mod mp3;
mod output;
mod packets;
mod pcm;
mod riff;
mod sniff;
mod source;
mod stream;
mod tags;
mod timeline;
mod wav;

pub use encoding::Encoding;
pub use error::{Error, Result};
pub use ffmpeg::require as require_ffmpeg;
pub use format::{Container, Format};
pub use input::{Input, ReadOptions, has_sound};
pub use limiter::{Limiter, peak};
pub use output::{Destination, Output};
pub use source::is_on_disk;
pub use stream::{MAX_CHANNELS, Spec};
