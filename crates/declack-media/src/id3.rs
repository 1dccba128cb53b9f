//! ID3 tags, which are put before, after and inside all kinds of audio files.

use std::io::Cursor;

use symphonia::core::io::MediaSourceStream;
use symphonia::core::meta::{MetadataReader, MetadataRevision};
use symphonia::default::meta::{Id3v1Reader, Id3v2Reader};

use crate::guard::guarded;
use crate::source::big_endian;

/// The size of a version 1 tag, in bytes.
pub const V1_BYTES: usize = 128;

/// The size of version 2's header, and of each frame's, in bytes.
pub const HEADER_BYTES: usize = 10;

/// The size of the version 2 tag that `bytes` start with, if they do.
pub fn tag_bytes(bytes: &[u8]) -> Option<u64> {
    const HAS_FOOTER: u8 = 0x10;
    let &[b'I', b'D', b'3', 2..=4, _, flags, ref size @ ..] =
        bytes.first_chunk::<HEADER_BYTES>()?
    else {
        return None;
    };
    let ends = if flags & HAS_FOOTER == 0 { 1 } else { 2 };
    size.is_ascii()
        .then(|| seven_bit_number(size) + ends * HEADER_BYTES as u64)
}

fn seven_bit_number(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |value, &byte| value << 7 | u64::from(byte))
}

pub fn read(tag: &[u8]) -> Option<MetadataRevision> {
    let stream = MediaSourceStream::new(Box::new(Cursor::new(tag)), Default::default());
    let read = || match tag {
        [b'T', ..] => Id3v1Reader::try_new(stream, Default::default())?.read_all(),
        _ => Id3v2Reader::try_new(stream, Default::default())?.read_all(),
    };
    guarded(read).ok().map(|tags| tags.revision)
}

/// Removes volume adjustments, and the comments and user's fields whose text is `unwanted`.
/// The tag keeps its size, as padding takes their place.
pub fn remove_frames(tag: &mut [u8], unwanted: impl Fn(&str) -> bool) {
    // The flags are for escapes and further headers, which taggers hardly use.
    let [b'I', b'D', b'3', version @ 3..=4, _, 0, ..] = *tag else {
        return;
    };
    let mut at = HEADER_BYTES;
    while let Some(&[a @ b'A'..=b'Z', b, c, d, ref size @ .., _, _]) =
        tag.get(at..).and_then(<[u8]>::first_chunk::<HEADER_BYTES>)
    {
        let size = if version == 3 {
            big_endian(size)
        } else {
            seven_bit_number(size)
        };
        let end = (at + HEADER_BYTES).saturating_add(size as usize);
        let Some(body) = tag.get(at + HEADER_BYTES..end) else {
            return;
        };
        // Without its zeros, UTF-16 reads as ASCII.
        let text = || {
            String::from_iter(
                body.iter()
                    .filter(|&&byte| byte != 0)
                    .map(|&byte| char::from(byte)),
            )
        };
        let is_unwanted = match &[a, b, c, d] {
            b"RVA2" | b"RGAD" => true,
            b"TXXX" | b"COMM" => unwanted(&text()),
            _ => false,
        };
        if is_unwanted {
            tag[at..end].fill(0);
            tag[at..].rotate_left(end - at);
        } else {
            at = end;
        }
    }
}
