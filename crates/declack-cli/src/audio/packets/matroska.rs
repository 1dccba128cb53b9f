//! The padding at the end of a WebM or Matroska track, which Symphonia does not pass on.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// The last block is followed only by the index and tags, which fit in this many bytes.
const TAIL_BYTES: u64 = 1 << 20;

const BLOCK_DURATION: u8 = 0x9b;
const DISCARD_PADDING: [u8; 2] = [0x75, 0xa2];

/// The DiscardPadding element that follows the block with `last_packet` in it, or 0.
pub fn padding_seconds(path: &Path, last_packet: &[u8]) -> io::Result<f64> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    let padding = memchr::memmem::rfind(&tail, last_packet).and_then(|at| {
        let mut after = &tail[at + last_packet.len()..];
        if let Some(duration) = after.strip_prefix(&[BLOCK_DURATION]) {
            after = integer(duration)?.1;
        }
        Some(integer(after.strip_prefix(&DISCARD_PADDING)?)?.0)
    });
    Ok(padding.unwrap_or(0) as f64 * 1e-9)
}

/// An EBML integer's value, from its size on, and the bytes after it.
fn integer(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (&size @ 0x81..=0x88, rest) = bytes.split_first()? else {
        return None;
    };
    let (digits, rest) = rest.split_at_checked(usize::from(size & 15))?;
    Some((
        digits
            .iter()
            .fold(0, |value, &digit| value << 8 | u64::from(digit)),
        rest,
    ))
}
