//! Reads uncompressed AIFF and AIFF-C.

use std::io::SeekFrom;

use crate::encoding::Encoding;
use crate::error::{Error, NEVER_FINISHED, Result};
use crate::pcm::{Packing, Samples, is_metadata};
use crate::riff::{MAX_CHUNKS, MAX_KEPT_BYTES, MAX_PADDING, is_placeholder};
use crate::source::{Source, big_endian};
use crate::stream::{Opened, Spec};
use crate::tags::Tags;

#[derive(Default)]
struct Header {
    /// The COMM chunk.
    format: Vec<u8>,
    tags: Tags,
}

pub fn open(mut source: Source) -> Result<Opened> {
    let is_plain = source.next_bytes(12)?.ends_with(b"AIFF");
    let mut header = Header::default();
    let size = header.read_chunks(&mut source)?.ok_or_else(|| {
        Error::malformed("truncated or damaged: the AIFF header ends before any audio")
    })?;
    // The sound chunk starts with the offset of the first sample, and a block size.
    let offset = source.next_bytes(8)?.get(..4).map_or(0, big_endian);
    source.skip(offset)?;
    let stated = size.saturating_sub(8 + offset);
    let present = source.remaining()?;
    let is_finished = match present.and_then(|present| present.checked_sub(stated)) {
        None => !is_placeholder(stated),
        Some(0) => true,
        Some(room) => source.visit(SeekFrom::Current(stated as i64), |tail| {
            header.read_tail(tail, room, stated)
        })??,
    };
    let samples = Samples {
        stated: is_finished.then_some(stated),
        present,
        warning: (!is_finished && present.is_some()).then(|| NEVER_FINISHED.to_owned()),
        ..header.samples(is_plain)?
    };
    Ok(samples.open(source, header.tags))
}

impl Header {
    /// Reads up to the next sound chunk, and returns its size.
    fn read_chunks(&mut self, source: &mut Source) -> Result<Option<u64>> {
        for _ in 0..MAX_CHUNKS {
            if source.peek(1)? == [0] {
                source.consume(1);
            }
            let head = source.next_bytes(8)?;
            let [id, size] = head.as_chunks::<4>().0 else {
                break;
            };
            let size = big_endian(size);
            if matches!(id, b"SSND" | b"FORM") {
                return Ok(Some(size));
            }
            let body = source.next_bytes(size.min(MAX_KEPT_BYTES))?;
            source.skip(size.saturating_sub(MAX_KEPT_BYTES))?;
            let mut text = |name| {
                self.tags
                    .add_common(name, String::from_utf8_lossy(&body).trim_end_matches('\0'))
            };
            match id {
                b"NAME" => text("TITLE"),
                b"AUTH" => text("ARTIST"),
                b"ANNO" => text("COMMENT"),
                b"(c) " => text("COPYRIGHT"),
                b"ID3 " | b"id3 " => self.tags.add_id3(&body),
                b"COMM" => self.format = body,
                _ => {}
            }
        }
        Ok(None)
    }

    /// Reads the `room` bytes after the audio. Returns false if they are more audio.
    fn read_tail(&mut self, tail: &mut Source, room: u64, stated: u64) -> Result<bool> {
        if !is_metadata(tail.peek(9)?, room) {
            return Ok(stated > 0 && room <= MAX_PADDING);
        }
        match self.read_chunks(tail)? {
            Some(_) => Err(Error::malformed(
                "holds several recordings end to end; split them first",
            )),
            None => Ok(true),
        }
    }

    fn samples(&self, is_plain: bool) -> Result<Samples> {
        let format = &self.format;
        if format.len() < 18 {
            return Err(Error::malformed(
                "damaged: the AIFF header does not say how its samples are stored",
            ));
        }
        // The rate is an 80-bit float, whose 64-bit mantissa has its point after the first bit.
        let exponent = big_endian(&format[8..10]) as i32 - 16_383 - 63;
        let rate = big_endian(&format[10..18]) as f64 * 2f64.powi(exponent);
        let spec = Spec::new(rate.round() as u32, big_endian(&format[..2]) as usize, 0)?;
        let bits = big_endian(&format[6..8]) as u32;
        let compression = format.get(18..22).filter(|_| !is_plain).unwrap_or(b"NONE");
        let (encoding, packing) = match (compression, bits) {
            (b"NONE" | b"twos" | b"sowt", 1..=8) => (Encoding::U8, Packing::Signed),
            (b"NONE" | b"twos" | b"in24" | b"in32", 9..=32) => {
                (Encoding::for_bits(bits), Packing::BigEndian)
            }
            (b"sowt", 9..=32) => (Encoding::for_bits(bits), Packing::Plain),
            (b"raw ", 8) => (Encoding::U8, Packing::Plain),
            (b"fl32" | b"FL32", _) => (Encoding::F32, Packing::BigEndian),
            (b"fl64" | b"FL64", _) => (Encoding::F64, Packing::BigEndian),
            (b"alaw" | b"ALAW", _) => (Encoding::Alaw, Packing::Plain),
            (b"ulaw" | b"ULAW", _) => (Encoding::Mulaw, Packing::Plain),
            (other, _) => {
                return Err(Error::Unsupported(format!(
                    "is a compressed AIFF (\"{}\")",
                    other.escape_ascii()
                )));
            }
        };
        Ok(Samples {
            packing,
            ..Samples::bare(spec, encoding)
        })
    }
}
