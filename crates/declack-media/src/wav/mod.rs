//! WAV and RF64, streamed in both directions.

mod read;
mod write;

pub use read::{open, open_stream};
pub use write::PcmWriter;

const TAG_PCM: u16 = 1;
const TAG_FLOAT: u16 = 3;
const TAG_ALAW: u16 = 6;
const TAG_MULAW: u16 = 7;
const TAG_EXTENSIBLE: u16 = 0xfffe;

/// In a size field: "see the ds64 chunk" in RF64, and "read to the end" otherwise.
const NO_SIZE: u32 = u32::MAX;
