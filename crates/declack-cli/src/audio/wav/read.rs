//! Reads WAV as recorders, editors, pipes and crashes leave it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{ChunkId, NO_SIZE, TAG_ALAW, TAG_EXTENSIBLE, TAG_FLOAT, TAG_MULAW, TAG_PCM};
use crate::audio::input::{Foreign, Source};
use crate::audio::pcm::PcmReader;
use crate::audio::{Decoder, Encoding, Length, Opened, Spec, Tags};

/// Chunks that describe the old samples or only fill space. All others are kept.
const DROPPED: [&ChunkId; 8] = [
    b"fact", b"JUNK", b"junk", b"PAD ", b"FLLR", b"PEAK", b"levl", b"MD5 ",
];

/// Room for cover art, in bytes. Chunks past it are left out, with a warning.
const MAX_KEPT_BYTES: u64 = 16 << 20;

/// Far more chunks than any recorder writes; it bounds the time spent on a file of zeros.
const MAX_CHUNKS: usize = 4096;

/// Up to this many stray bytes after the audio are padding to a disk block, not more audio.
const MAX_PADDING: u64 = 4096;

#[derive(Default)]
struct Header {
    format: Vec<u8>,
    /// RF64's size of the audio.
    long_size: Option<u64>,
    tags: Tags,
    kept_bytes: u64,
    warning: Option<String>,
}

struct WavReader<R> {
    pcm: PcmReader<Take<R>>,
    /// A pipe's tail can be looked at only when the audio is over.
    tail_unseen: bool,
    warning: Option<String>,
}

pub fn open(source: Source) -> Result<Result<Opened, Foreign>> {
    let Source::File(mut file) = source else {
        return open_stream(source);
    };
    let mut header = Header::default();
    let stated = header.read_to_audio(&mut file)?;
    let start = file.stream_position()?;
    let present = file.metadata()?.len().saturating_sub(start);
    let size = if stated > present {
        (!is_placeholder(stated)).then_some(stated)
    } else if stated == present || header.read_tail(&mut file, start + stated, stated)? {
        Some(stated)
    } else {
        None
    };
    if size.is_none() {
        header.warning =
            Some("its header was never finished, so it was read to the end of the file".to_owned());
    }
    file.seek(SeekFrom::Start(start))?;
    header.into_opened(file, Some(size.unwrap_or(present)), Some(present))
}

pub fn open_stream(mut source: impl Read + 'static) -> Result<Result<Opened, Foreign>> {
    let mut header = Header::default();
    let stated = header.read_to_audio(&mut source)?;
    header.into_opened(source, (!is_placeholder(stated)).then_some(stated), None)
}

/// What programs put in the header while they do not know the length: nothing, or about the
/// largest signed or unsigned size.
fn is_placeholder(size: u64) -> bool {
    matches!(size, 0 | 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff | 0x7fff_ffff_ffff_ffff | u64::MAX)
}

fn is_chunk_id(id: &[u8]) -> bool {
    id[0].is_ascii_alphanumeric() && id.iter().all(|byte| matches!(byte, b' '..=b'~'))
        || id == b"_PMX"
}

/// Whether the `room` bytes after the audio, which start with `tail`, are something else than audio.
fn is_metadata(tail: &[u8], room: u64) -> bool {
    let known = [&b"LIST"[..], b"id3 ", b"ID3", b"TAG", b"APETAGEX"]
        .iter()
        .any(|magic| tail.starts_with(magic));
    known || tail.len() >= 8 && is_chunk_id(&tail[..4]) && u64::from(u32_at(tail, 4)) <= room
}

fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from(u16_at(bytes, at)) | u32::from(u16_at(bytes, at + 2)) << 16
}

/// Memory grows only with the bytes that are really there.
fn read_up_to(source: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count.min(MAX_PADDING) as usize);
    source.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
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
    Ok(([head[0], head[1], head[2], head[3]], u32_at(&head, 4)))
}

impl Header {
    /// Reads up to the first sample, and returns the size stated for the audio.
    fn read_to_audio(&mut self, source: &mut impl Read) -> Result<u64> {
        const ENDS: &str = "truncated or damaged: the WAV header ends before any audio";
        source.read_exact(&mut [0; 12]).ok().context(ENDS)?;
        for _ in 0..MAX_CHUNKS {
            let (id, size) = next_chunk(source).ok().context(ENDS)?;
            if &id == b"data" {
                return Ok(self
                    .long_size
                    .filter(|_| size == NO_SIZE)
                    .unwrap_or(size.into()));
            }
            let whole = self.read_chunk(source, id, size.into())?;
            ensure!(
                whole,
                "{ENDS}: its \"{}\" chunk claims {size} bytes",
                id.escape_ascii()
            );
        }
        bail!("damaged: there is no audio among its first {MAX_CHUNKS} chunks")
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
        let body = read_up_to(source, size)?;
        if (body.len() as u64) < size {
            return Ok(false);
        }
        self.kept_bytes += size;
        match &id {
            b"fmt " => self.format = body,
            b"ds64" => {
                self.long_size = body
                    .get(8..)
                    .and_then(|rest| rest.first_chunk())
                    .map(|size| u64::from_le_bytes(*size))
            }
            _ => self.tags.add_wav_chunk(id, body),
        }
        Ok(true)
    }

    /// Reads the chunks after the audio. Returns false if more audio is there instead, as when a
    /// recorder died some time after it last brought its header up to date.
    fn read_tail(&mut self, file: &mut File, end: u64, stated: u64) -> Result<bool> {
        let room = file.metadata()?.len() - end;
        file.seek(SeekFrom::Start(end))?;
        let tail = read_up_to(file, 9)?;
        if !is_metadata(&tail, room) && !is_metadata(tail.get(1..).unwrap_or_default(), room) {
            return Ok(stated > 0 && room <= MAX_PADDING);
        }
        file.seek(SeekFrom::Start(end))?;
        for _ in 0..MAX_CHUNKS {
            let Ok((id, size)) = next_chunk(file) else {
                break;
            };
            ensure!(
                &id != b"RIFF" && &id != b"data",
                "holds several recordings end to end; split them first"
            );
            if !is_chunk_id(&id)
                || u64::from(size) > room
                || !self.read_chunk(file, id, size.into())?
            {
                break;
            }
        }
        Ok(true)
    }

    fn into_opened(
        self,
        source: impl Read + 'static,
        size: Option<u64>,
        present: Option<u64>,
    ) -> Result<Result<Opened, Foreign>> {
        let format = &self.format;
        ensure!(
            format.len() >= 16,
            "damaged: the WAV header does not say how its samples are stored"
        );
        let (tag, speakers) = match u16_at(format, 0) {
            TAG_EXTENSIBLE if format.len() >= 26 => (u16_at(format, 24), u32_at(format, 20)),
            tag => (tag, 0),
        };
        let spec = Spec::new(u32_at(format, 4), u16_at(format, 2).into(), speakers)?;
        let (frame_bytes, bits) = (usize::from(u16_at(format, 12)), u16_at(format, 14));
        // 24 bits may sit in four bytes, so the frame's size decides.
        let width = frame_bytes / spec.channels;
        let consistent = frame_bytes % spec.channels == 0 && (1..=width * 8).contains(&bits.into());
        let encoding = match (tag, width) {
            (TAG_PCM, 1..=4) if consistent => Encoding::for_bits(width as u32 * 8),
            (TAG_FLOAT, 4) if consistent => Encoding::F32,
            (TAG_FLOAT, 8) if consistent => Encoding::F64,
            (TAG_ALAW, 1) if consistent => Encoding::Alaw,
            (TAG_MULAW, 1) if consistent => Encoding::Mulaw,
            (TAG_PCM | TAG_FLOAT | TAG_ALAW | TAG_MULAW, _) => bail!(
                "damaged: the WAV header claims {} channels of {bits} bits in frames of {frame_bytes} bytes",
                spec.channels
            ),
            _ => {
                return Ok(Err(Foreign(format!(
                    "is a compressed WAV (format {tag:#06x})"
                ))));
            }
        };

        let frames = |bytes: u64| bytes / frame_bytes as u64;
        let length = match (size.map(frames), present.map(frames)) {
            (Some(promised), Some(present)) if present < promised => {
                Length::CutShort { present, promised }
            }
            (Some(promised), _) => Length::Exactly(promised),
            (None, _) => Length::Unknown,
        };
        let pcm = PcmReader::new(source.take(size.unwrap_or(u64::MAX)), spec, encoding);
        let decoder = Box::new(WavReader {
            pcm,
            tail_unseen: present.is_none(),
            warning: self.warning,
        });
        Ok(Ok(Opened {
            spec,
            encoding: Some(encoding),
            length,
            tags: self.tags,
            decoder,
        }))
    }
}

impl<R: Read> Decoder for WavReader<R> {
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        self.pcm.read(samples)?;
        if samples.is_empty() && std::mem::take(&mut self.tail_unseen) {
            let pipe = self.pcm.source.get_mut();
            let tail = read_up_to(pipe, MAX_PADDING + 1)?;
            let metadata =
                |tail: &[u8]| is_metadata(tail, MAX_KEPT_BYTES) && !tail.starts_with(b"RIFF");
            if tail.len() as u64 > MAX_PADDING && !metadata(&tail) && !metadata(&tail[1..]) {
                return Err(anyhow!("more follows the end that its header states"));
            }
            // The writer would fail if its pipe closed early.
            io::copy(pipe, &mut io::sink())?;
        }
        Ok(())
    }

    fn stored(&self) -> Option<&[u8]> {
        self.pcm.stored()
    }

    fn warning(&self) -> Option<String> {
        self.warning.clone().or_else(|| self.pcm.warning())
    }
}
