//! What follows a file's last packet, which Symphonia does not pass on.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// The last packet is followed only by an index and tags, which fit in this many bytes.
const TAIL_BYTES: u64 = 1 << 20;

// Matroska's elements.
const HEADER: [u8; 4] = [0x1a, 0x45, 0xdf, 0xa3];
const BLOCK_DURATION: &[u8] = &[0x9b];
const DISCARD_PADDING: &[u8] = &[0x75, 0xa2];

/// How a further packet would start: Matroska's SimpleBlock, BlockGroup and Cluster, and FLAC's frames.
const PACKET_STARTS: [&[u8]; 5] = [
    &[0xa3],
    &[0xa0],
    &[0x1f, 0x43, 0xb6, 0x75],
    &[0xff, 0xf8],
    &[0xff, 0xf9],
];

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}

/// Whether a second Matroska file follows the first, which is a header and a segment.
pub fn matroska_is_joined(file: &mut File) -> bool {
    let mut third = [0; 4];
    let found = skip_element(file).and_then(|()| skip_element(file));
    found.and_then(|()| file.read_exact(&mut third)).is_ok() && third == HEADER
}

/// Passes an element with a four-byte ID. Its size's leading zeros count the size's further bytes.
fn skip_element(file: &mut File) -> io::Result<()> {
    let mut head = [0; 12];
    file.read_exact(&mut head)?;
    let [_, _, _, _, size @ ..] = head;
    let width = size[0].leading_zeros().min(7) + 1;
    let body = (u64::from_be_bytes(size) << width) >> (64 - 7 * width);
    file.seek_relative(body as i64 + i64::from(width) - 8)
}

fn after<'a>(tail: &'a [u8], packet: &[u8]) -> Option<&'a [u8]> {
    memchr::memmem::rfind(tail, packet).map(|at| &tail[at + packet.len()..])
}

/// Whether another packet was begun after the last that could be read.
pub fn goes_on(tail: &[u8], last_packet: &[u8]) -> bool {
    after(tail, last_packet)
        .is_some_and(|rest| PACKET_STARTS.iter().any(|start| rest.starts_with(start)))
}

/// How much of a Matroska track's last packet is the encoder's padding.
pub fn padding_seconds(tail: &[u8], last_packet: &[u8]) -> Option<f64> {
    let mut rest = after(tail, last_packet)?;
    if let Some(duration) = rest.strip_prefix(BLOCK_DURATION) {
        rest = integer(duration)?.1;
    }
    Some(integer(rest.strip_prefix(DISCARD_PADDING)?)?.0 as f64 * 1e-9)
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
