//! Tells what a file is from its first bytes, whatever its name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Enough to tell text from a binary file with a wordy header.
const HEAD_BYTES: u64 = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Empty,
    Text,
    Profile,
    Wav,
    /// FLAC, AIFF, CAF or MPEG audio.
    Audio,
    Ogg,
    Mp4,
    Matroska,
    Unknown,
}

pub fn head(source: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    source.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

pub fn kind(head: &[u8]) -> Kind {
    let at = |offset: usize| head.get(offset..offset + 4).unwrap_or_default();
    let binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    match (at(0), at(4), at(8)) {
        _ if head.is_empty() => Kind::Empty,
        (b"RIFF" | b"RF64" | b"BW64", _, b"WAVE") => Kind::Wav,
        (b"FORM", _, b"AIFF" | b"AIFC") | (b"fLaC" | b"caff" | [b'I', b'D', b'3', 2..=4], ..) => {
            Kind::Audio
        }
        // An MPEG frame's sync word, then layer II or III.
        ([0xff, second, ..], ..) if matches!(second & 0xe6, 0xe2 | 0xe4) => Kind::Audio,
        (b"OggS", ..) => Kind::Ogg,
        (_, b"ftyp", _) => Kind::Mp4,
        (b"\x1a\x45\xdf\xa3", ..) => Kind::Matroska,
        (b"DECL", b"ACK\0", _) => Kind::Profile,
        _ if !head.iter().any(binary) => Kind::Text,
        _ => Kind::Unknown,
    }
}

/// The size that an AVI or Sun audio file gives itself. ffmpeg does not hold it to that.
pub fn stated_size(head: &[u8]) -> Option<u64> {
    let (start, size) = match *head.as_chunks().0.first_chunk()? {
        [[b'R', b'I', b'F', b'F'], size, [b'A', b'V', b'I', b' ']] => (8, u32::from_le_bytes(size)),
        [[b'.', b's', b'n', b'd'], start, size] => {
            (u32::from_be_bytes(start), u32::from_be_bytes(size))
        }
        _ => return None,
    };
    (size != u32::MAX).then(|| u64::from(start) + u64::from(size))
}

pub fn looks_like_audio(path: &Path) -> bool {
    File::open(path)
        .and_then(head)
        .is_ok_and(|head| matches!(kind(&head), Kind::Wav | Kind::Audio | Kind::Ogg))
}
