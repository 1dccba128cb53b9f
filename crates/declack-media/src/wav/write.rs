//! Writes WAV, which becomes RF64 when it passes 4 GB, and bare PCM.

use std::io::{Seek, Write};

use super::{NO_SIZE, TAG_ALAW, TAG_EXTENSIBLE, TAG_FLOAT, TAG_MULAW, TAG_PCM};
use crate::encoding::Encoding;
use crate::error::Result;
use crate::riff::push_chunk;
use crate::stream::{Encoder, Spec};
use crate::tags::Tags;

/// What follows the format tag in an extensible header's GUID.
const GUID_TAIL: [u8; 14] = [0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71];

const DS64_BYTES: usize = 28;

pub struct PcmWriter<W> {
    sink: W,
    encoding: Encoding,
    /// `None` for bare PCM.
    header: Option<Header>,
    /// Set where the header can be written again, with the true length.
    rewind: Option<fn(&mut W) -> std::io::Result<()>>,
    bytes: Vec<u8>,
    written: u64,
    /// The input's bytes for the samples still to come, where it has more bits than `f32`.
    originals: Vec<u8>,
}

struct Header {
    spec: Spec,
    encoding: Encoding,
    /// The tags, as whole chunks.
    metadata: Vec<u8>,
    /// Whether there is a chunk that can turn into RF64's ds64.
    may_grow: bool,
    /// The size of the audio that was written in the header at first.
    stated: Option<u64>,
}

impl<W: Write> PcmWriter<W> {
    pub fn raw(sink: W, encoding: Encoding) -> Self {
        Self {
            sink,
            encoding,
            header: None,
            rewind: None,
            bytes: Vec::new(),
            written: 0,
            originals: Vec::new(),
        }
    }

    pub fn wav(
        mut sink: W,
        spec: Spec,
        encoding: Encoding,
        tags: &Tags,
        frames: Option<u64>,
    ) -> Result<Self> {
        let mut metadata = Vec::new();
        for (id, body) in tags.wav_chunks().iter() {
            push_chunk(&mut metadata, id, body);
        }
        let stated =
            frames.map(|frames| frames.saturating_mul((spec.channels * encoding.bytes()) as u64));
        // The margin is for the header itself.
        let may_grow =
            stated.is_none_or(|size| size > u64::from(u32::MAX) - metadata.len() as u64 - 1024);
        let header = Header {
            spec,
            encoding,
            metadata,
            may_grow,
            stated,
        };
        sink.write_all(&header.to_bytes(stated))?;
        Ok(Self {
            header: Some(header),
            ..Self::raw(sink, encoding)
        })
    }

    fn restore_unchanged(&mut self, samples: &[f32]) {
        let (width, mut before) = (self.encoding.bytes(), Vec::new());
        let originals = &self.originals[..self.bytes.len()];
        self.encoding.decode(originals, &mut before);
        let stored = self
            .bytes
            .chunks_exact_mut(width)
            .zip(originals.chunks_exact(width));
        for ((written, original), _) in stored
            .zip(samples.iter().zip(&before))
            .filter(|(_, (now, before))| now == before)
        {
            written.copy_from_slice(original);
        }
        self.originals.drain(..self.bytes.len());
    }

    /// Has the header filled in at the end.
    pub fn rewinding(self) -> Self
    where
        W: Seek,
    {
        Self {
            rewind: Some(W::rewind),
            ..self
        }
    }
}

impl<W: Write + Send> Encoder for PcmWriter<W> {
    fn remember(&mut self, stored: &[u8]) {
        self.originals.extend(stored);
    }

    fn write(&mut self, samples: &[f32]) -> Result<()> {
        self.encoding.encode(samples, &mut self.bytes);
        if !self.originals.is_empty() {
            self.restore_unchanged(samples);
        }
        self.written += self.bytes.len() as u64;
        self.sink.write_all(&self.bytes)?;
        Ok(self.sink.flush()?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if let Some(header) = &self.header {
            // Where the length stays unknown, a reader would take the padding for a sample.
            if self.written % 2 == 1 && (self.rewind.is_some() || header.stated.is_some()) {
                self.sink.write_all(&[0])?;
            }
            if let Some(rewind) = self.rewind.filter(|_| header.stated != Some(self.written)) {
                rewind(&mut self.sink)?;
                self.sink.write_all(&header.to_bytes(Some(self.written)))?;
            }
        }
        Ok(self.sink.flush()?)
    }
}

impl Header {
    /// Everything before the first sample. Its length does not depend on `audio_bytes`.
    fn to_bytes(&self, audio_bytes: Option<u64>) -> Vec<u8> {
        let frames =
            audio_bytes.map(|size| size / (self.spec.channels * self.encoding.bytes()) as u64);
        let short = |size: Option<u64>| {
            size.and_then(|size| u32::try_from(size).ok())
                .unwrap_or(NO_SIZE)
        };

        let mut chunks = Vec::new();
        push_chunk(&mut chunks, b"fmt ", &self.format());
        if self.tag() != TAG_PCM {
            push_chunk(&mut chunks, b"fact", &short(frames).to_le_bytes());
        }
        chunks.extend(&self.metadata);

        let overhead = 4 + usize::from(self.may_grow) * (8 + DS64_BYTES) + chunks.len() + 8;
        let riff_bytes = audio_bytes.map(|size| size.saturating_add(size % 2 + overhead as u64));
        let long = riff_bytes.is_some() && short(riff_bytes) == NO_SIZE;
        let mut bytes = [
            if long { *b"RF64" } else { *b"RIFF" },
            short(riff_bytes).to_le_bytes(),
            *b"WAVE",
        ]
        .concat();
        if long {
            let mut sizes = [riff_bytes, audio_bytes, frames]
                .map(|size| size.unwrap_or(0).to_le_bytes())
                .concat();
            sizes.resize(DS64_BYTES, 0);
            push_chunk(&mut bytes, b"ds64", &sizes);
        } else if self.may_grow {
            push_chunk(&mut bytes, b"JUNK", &[0; DS64_BYTES]);
        }
        bytes.extend(chunks);
        bytes.extend(b"data");
        bytes.extend(short(audio_bytes.filter(|_| !long)).to_le_bytes());
        bytes
    }

    fn tag(&self) -> u16 {
        match self.encoding {
            Encoding::F32 | Encoding::F64 => TAG_FLOAT,
            Encoding::Alaw => TAG_ALAW,
            Encoding::Mulaw => TAG_MULAW,
            Encoding::U8 | Encoding::S16 | Encoding::S24 | Encoding::S32 => TAG_PCM,
        }
    }

    fn format(&self) -> Vec<u8> {
        let Spec {
            rate,
            channels,
            speakers,
        } = self.spec;
        // More programs read the plain header, so the extensible one is for when it says more.
        let extensible = channels > 2 || !matches!((channels, speakers), (_, 0) | (1, 4) | (2, 3));
        let frame_bytes = (channels * self.encoding.bytes()) as u16;
        let bits = self.encoding.bytes() as u16 * 8;
        let mut format = Vec::new();
        format.extend(
            if extensible {
                TAG_EXTENSIBLE
            } else {
                self.tag()
            }
            .to_le_bytes(),
        );
        format.extend((channels as u16).to_le_bytes());
        format.extend(rate.to_le_bytes());
        format.extend((rate * u32::from(frame_bytes)).to_le_bytes());
        format.extend(frame_bytes.to_le_bytes());
        format.extend(bits.to_le_bytes());
        if extensible {
            let extension = [
                &bits.to_le_bytes()[..],
                &speakers.to_le_bytes(),
                &self.tag().to_le_bytes(),
                &GUID_TAIL,
            ]
            .concat();
            format.extend((extension.len() as u16).to_le_bytes());
            format.extend(extension);
        } else if self.tag() != TAG_PCM {
            format.extend([0, 0]);
        }
        format
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::Length;
    use crate::wav;

    #[test]
    fn a_header_turns_into_rf64_in_place() {
        let spec = Spec::new(48_000, 2, 0).unwrap();
        let header = Header {
            spec,
            encoding: Encoding::S16,
            metadata: Vec::new(),
            may_grow: true,
            stated: None,
        };
        for (size, magic) in [
            (4_000_000_000, b"RIFF"),
            (0xffff_fff0 + 0x20, b"RF64"),
            (6_000_000_000, b"RF64"),
        ] {
            let bytes = header.to_bytes(Some(size));
            assert_eq!(&bytes[..4], magic);
            assert_eq!(bytes.len(), header.to_bytes(None).len());
            let opened = wav::open_stream(std::io::Cursor::new(bytes)).unwrap();
            assert!(matches!(opened.length, Length::Exactly(frames) if frames == size / 4));
        }
    }
}
