//! FLAC, as RFC 9639 describes it.

mod bits;
mod predictor;
mod read;
mod subframe;
mod write;

use symphonia::core::checksum::{Crc8Ccitt, Crc16Ansi};
use symphonia::core::io::Monitor;

pub use read::open;
pub use write::{FlacWriter, nearest};

// The kinds of metadata block.
const STREAM_INFO: u8 = 0;
const PADDING: u8 = 1;
const COMMENTS: u8 = 4;
const PICTURE: u8 = 6;
const LAST_BLOCK: u8 = 0x80;

/// The sample rates and depths that a frame's header can name, by their codes. With 0, the
/// stream's header holds or the value follows.
const RATES: [u32; 12] = [
    0, 88_200, 176_400, 192_000, 8_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 96_000,
];
const DEPTHS: [u32; 8] = [0, 8, 12, 0, 16, 20, 24, 32];

/// The comment that holds WAV's channel mask.
const SPEAKERS_FIELD: &str = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK";

fn header_checksum(bytes: &[u8]) -> u8 {
    let mut checksum = Crc8Ccitt::new(0);
    checksum.process_buf_bytes(bytes);
    checksum.crc()
}

/// Goes on from the checksum of the `earlier` bytes. Over a whole frame, it comes to 0.
fn frame_checksum(earlier: u16, bytes: &[u8]) -> u16 {
    let mut checksum = Crc16Ansi::new(earlier);
    checksum.process_buf_bytes(bytes);
    checksum.crc()
}
