//! Reads WAV as recorders, editors, pipes and crashes leave it.

use std::io::{self, Read, SeekFrom};

use super::{NO_SIZE, TAG_ALAW, TAG_EXTENSIBLE, TAG_FLOAT, TAG_MULAW, TAG_PCM};
use crate::encoding::Encoding;
use crate::error::{Error, NEVER_FINISHED, Result};
use crate::pcm::{Packing, Samples, is_metadata};
use crate::riff::{ChunkId, MAX_CHUNKS, MAX_KEPT_BYTES, MAX_PADDING, is_chunk_id, is_placeholder};
use crate::source::{Source, little_endian};
use crate::stream::{Opened, Spec};
use crate::tags::Tags;

/// Chunks that describe the old samples or only fill space. All others are kept.
const DROPPED: [&ChunkId; 9] = [
    b"fact", b"JUNK", b"junk", b"PAD ", b"FLLR", b"PEAK", b"levl", b"MD5 ", b"rgad",
];

#[derive(Default)]
struct Header {
    format: Vec<u8>,
    /// RF64's size of the audio.
    long_size: Option<u64>,
    tags: Tags,
    kept_bytes: u64,
    warning: Option<String>,
}

pub fn open(mut source: Source) -> Result<Opened> {
    if source.size.is_none() {
        return open_stream(source);
    }
    let mut header = Header::default();
    let stated = header.read_to_audio(&mut source)?;
    let present = source.remaining()?.unwrap_or(0);
    let is_finished = match present.checked_sub(stated) {
        None => !is_placeholder(stated),
        Some(0) => true,
        Some(room) => source.visit(SeekFrom::Current(stated as i64), |tail| {
            header.read_tail(tail, room, stated)
        })??,
    };
    let mut samples = Samples {
        stated: is_finished.then_some(stated),
        present: Some(present),
        ..header.samples()?
    };
    if !is_finished {
        samples.warning = Some(NEVER_FINISHED.to_owned());
    }
    if samples.packing == Packing::Low24
        && source.visit(SeekFrom::Current(0), |audio| {
            uses_top_bytes(audio, samples.stated.unwrap_or(present))
        })??
    {
        samples.packing = Packing::Plain;
    }
    Ok(samples.open(source, header.tags))
}

pub fn open_stream(mut source: impl Read + Send + 'static) -> Result<Opened> {
    let mut header = Header::default();
    let stated = header.read_to_audio(&mut source)?;
    let samples = Samples {
        stated: (!is_placeholder(stated)).then_some(stated),
        ..header.samples()?
    };
    Ok(samples.open(source, header.tags))
}

/// A plain header does not say where 24 bits lie in four bytes. `arecord` puts them low, and
/// others high, so the samples decide: low ones leave only a sign in the top byte.
fn uses_top_bytes(audio: &mut Source, size: u64) -> io::Result<bool> {
    const STEP: u64 = 1 << 16;
    for start in (0..size).step_by(STEP as usize) {
        let bytes = audio.next_bytes(STEP.min(size - start))?;
        let samples = bytes.as_chunks::<4>().0;
        if samples.iter().any(|&[.., top]| top != 0 && top != 0xff) {
            return Ok(true);
        }
        if samples.iter().any(|&[bottom, ..]| bottom != 0) {
            break;
        }
    }
    Ok(false)
}

/// Reads a chunk's name and size. A chunk of odd size should be followed by a zero, but some
/// writers leave that out.
fn next_chunk(source: &mut impl Read) -> io::Result<(ChunkId, u32)> {
    let mut head = [0; 8];
    source.read_exact(&mut head)?;
    if !head[0].is_ascii_graphic() {
        head.rotate_left(1);
        source.read_exact(&mut head[7..])?;
    }
    let [a, b, c, d, size @ ..] = head;
    Ok(([a, b, c, d], u32::from_le_bytes(size)))
}

impl Header {
    /// Reads up to the first sample, and returns the size stated for the audio.
    fn read_to_audio(&mut self, source: &mut impl Read) -> Result<u64> {
        const ENDS: &str = "truncated or damaged: the WAV header ends before any audio";
        source
            .read_exact(&mut [0; 12])
            .map_err(|_| Error::malformed(ENDS))?;
        for _ in 0..MAX_CHUNKS {
            let (id, size) = next_chunk(source).map_err(|_| Error::malformed(ENDS))?;
            if &id == b"data" {
                return Ok(self
                    .long_size
                    .filter(|_| size == NO_SIZE)
                    .unwrap_or(size.into()));
            }
            if !self.read_chunk(source, id, size.into())? {
                let id = id.escape_ascii();
                return Err(Error::Malformed(format!(
                    "{ENDS}: its \"{id}\" chunk claims {size} bytes"
                )));
            }
        }
        Err(Error::Malformed(format!(
            "damaged: there is no audio among its first {MAX_CHUNKS} chunks"
        )))
    }

    /// Returns false if the file ends inside the chunk.
    fn read_chunk(&mut self, source: &mut impl Read, id: ChunkId, size: u64) -> Result<bool> {
        let wanted = is_chunk_id(&id) && !DROPPED.contains(&&id);
        if !wanted || self.kept_bytes + size > MAX_KEPT_BYTES {
            if wanted {
                self.warning = Some(format!(
                    "its \"{}\" chunk is too large to keep",
                    id.escape_ascii()
                ));
            }
            return Ok(io::copy(&mut source.take(size), &mut io::sink())? == size);
        }
        let mut body = Vec::new();
        if (source.take(size).read_to_end(&mut body)? as u64) < size {
            return Ok(false);
        }
        self.kept_bytes += size;
        match &id {
            b"fmt " => self.format = body,
            b"ds64" => self.long_size = body.get(8..16).map(little_endian),
            _ => self.tags.add_wav_chunk(id, body),
        }
        Ok(true)
    }

    /// Reads the `room` bytes after the audio. Returns false if they are more audio, as when a
    /// recorder died some time after it last brought its header up to date.
    fn read_tail(&mut self, tail: &mut Source, room: u64, stated: u64) -> Result<bool> {
        if !is_metadata(tail.peek(9)?, room) {
            return Ok(stated > 0 && room <= MAX_PADDING);
        }
        for _ in 0..MAX_CHUNKS {
            let Ok((id, size)) = next_chunk(tail) else {
                break;
            };
            if matches!(&id, b"RIFF" | b"data") {
                return Err(Error::malformed(
                    "holds several recordings end to end; split them first",
                ));
            }
            if !is_chunk_id(&id)
                || u64::from(size) > room
                || !self.read_chunk(tail, id, size.into())?
            {
                break;
            }
        }
        Ok(true)
    }

    fn samples(&mut self) -> Result<Samples> {
        let format = &self.format;
        if format.len() < 16 {
            return Err(Error::malformed(
                "damaged: the WAV header does not say how its samples are stored",
            ));
        }
        let short = |at: usize| little_endian(&format[at..at + 2]) as u16;
        let long = |at: usize| little_endian(&format[at..at + 4]) as u32;
        let is_extensible = short(0) == TAG_EXTENSIBLE && format.len() >= 26;
        let (tag, speakers) = if is_extensible {
            (short(24), long(20))
        } else {
            (short(0), 0)
        };
        let spec = Spec::new(long(4), short(2).into(), speakers)?;
        let (frame_bytes, bits) = (usize::from(short(12)), short(14));
        let width = frame_bytes / spec.channels;
        let consistent = frame_bytes % spec.channels == 0 && (1..=width * 8).contains(&bits.into());
        let is_padded = (tag, bits, width, is_extensible) == (TAG_PCM, 24, 4, false);
        let encoding = match (tag, width) {
            // Cool Edit marks its floats in this way.
            (TAG_PCM, 4) if format.get(16..) == Some(&[2, 0, 1, 0]) && !is_extensible => {
                return Err(Error::unsupported("holds Cool Edit's floats"));
            }
            (TAG_PCM, 1..=4) if consistent => Encoding::for_bits(width as u32 * 8),
            (TAG_FLOAT, 4) if consistent => Encoding::F32,
            (TAG_FLOAT, 8) if consistent => Encoding::F64,
            (TAG_ALAW, 1) if consistent => Encoding::Alaw,
            (TAG_MULAW, 1) if consistent => Encoding::Mulaw,
            (TAG_PCM | TAG_FLOAT | TAG_ALAW | TAG_MULAW, _) => {
                return Err(Error::Malformed(format!(
                    "damaged: the WAV header claims {} channels of {bits} bits in frames of {frame_bytes} bytes",
                    spec.channels
                )));
            }
            _ => {
                return Err(Error::Unsupported(format!(
                    "is a compressed WAV (format {tag:#06x})"
                )));
            }
        };
        Ok(Samples {
            packing: if is_padded {
                Packing::Low24
            } else {
                Packing::Plain
            },
            warning: self.warning.take(),
            ..Samples::bare(spec, encoding)
        })
    }
}
