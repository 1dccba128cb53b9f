//! Tells what a file is from its first bytes, whatever its name.

use crate::riff::is_placeholder;
use crate::source::{big_endian, little_endian};

/// Enough to tell text from a binary file with a wordy header.
pub const HEAD_BYTES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Empty,
    Text,
    Profile,
    Wav,
    Aiff,
    Caf,
    Flac,
    Mp3,
    Ogg,
    Mp4,
    Matroska,
    Unknown,
}

pub fn kind(head: &[u8]) -> Kind {
    let at = |offset: usize| head.get(offset..offset + 4).unwrap_or_default();
    let binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    match (at(0), at(4), at(8)) {
        _ if head.is_empty() => Kind::Empty,
        (b"RIFF" | b"RF64" | b"BW64", _, b"WAVE") => Kind::Wav,
        (b"FORM", _, b"AIFF" | b"AIFC") => Kind::Aiff,
        (b"caff", ..) => Kind::Caf,
        (b"fLaC", ..) => Kind::Flac,
        // An MPEG frame's sync word, then layer III.
        ([0xff, second, ..], ..) if second & 0xe6 == 0xe2 => Kind::Mp3,
        (b"OggS", ..) => Kind::Ogg,
        (_, b"ftyp", _) => Kind::Mp4,
        (b"\x1a\x45\xdf\xa3", ..) => Kind::Matroska,
        (b"DECL", b"ACK\0", _) => Kind::Profile,
        _ if !head.iter().any(binary) => Kind::Text,
        _ => Kind::Unknown,
    }
}

/// The size that an AVI, Wave64 or Sun audio file gives itself. ffmpeg does not hold it to that.
pub fn stated_size(head: &[u8]) -> Option<u64> {
    let head = head.get(..24)?;
    let (start, size) = match (&head[..4], &head[8..12]) {
        (b"RIFF", b"AVI ") => (8, little_endian(&head[4..8])),
        (b"riff", _) => (0, little_endian(&head[16..])),
        (b".snd", size) => (big_endian(&head[4..8]), big_endian(size)),
        _ => return None,
    };
    (!is_placeholder(size)).then(|| start + size)
}
