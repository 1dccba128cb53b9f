//! Reads uncompressed samples, in whatever container.

use std::io::{self, Read, Take};

use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::riff::{MAX_KEPT_BYTES, MAX_PADDING, is_chunk_id};
use crate::stream::{BLOCK_SAMPLES, Company, Decoder, Length, Opened, Spec};
use crate::tags::Tags;

/// How a file's samples differ from their [`Encoding`].
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Plain,
    BigEndian,
    /// 8 bits with a sign.
    Signed,
    /// 24 bits in the low three bytes of four.
    Low24,
}

/// Where and how a container holds its samples.
pub struct Samples {
    pub spec: Spec,
    pub encoding: Encoding,
    pub packing: Packing,
    /// In bytes, if the header states it.
    pub stated: Option<u64>,
    /// The bytes from the first sample to the end of the file. `None` for a pipe.
    pub present: Option<u64>,
    pub warning: Option<String>,
}

/// Reads whole frames. It hands over what has arrived, so a live pipe is not held up.
struct PcmReader<R> {
    source: Take<R>,
    encoding: Encoding,
    packing: Packing,
    frame_bytes: usize,
    bytes: Vec<u8>,
    /// How many of `bytes` have been read.
    held: usize,
    /// How many of those the last block took. The rest start a frame.
    used: usize,
    /// What follows the audio in a pipe can be checked only when the audio is over.
    tail_unseen: bool,
    warning: Option<String>,
}

impl Samples {
    /// Little-endian samples up to the end of the source.
    pub fn bare(spec: Spec, encoding: Encoding) -> Self {
        Self {
            spec,
            encoding,
            packing: Packing::Plain,
            stated: None,
            present: None,
            warning: None,
        }
    }

    /// `source` is at the first sample.
    pub fn open(self, source: impl Read + Send + 'static, tags: Tags) -> Opened {
        let frame_bytes = self.spec.channels * self.encoding.bytes();
        let [stated, present] =
            [self.stated, self.present].map(|bytes| bytes.map(|bytes| bytes / frame_bytes as u64));
        let length = match (stated, present) {
            (Some(promised), Some(present)) if present < promised => {
                Length::CutShort { present, promised }
            }
            (Some(frames), _) | (None, Some(frames)) => Length::Exactly(frames),
            (None, None) => Length::Unknown,
        };
        let reader = PcmReader {
            source: source.take(self.stated.or(self.present).unwrap_or(u64::MAX)),
            encoding: self.encoding,
            packing: self.packing,
            frame_bytes,
            bytes: vec![0; BLOCK_SAMPLES * self.encoding.bytes()],
            held: 0,
            used: 0,
            tail_unseen: self.present.is_none(),
            warning: self.warning,
        };
        Opened {
            spec: self.spec,
            encoding: Some(if self.packing == Packing::Low24 {
                Encoding::S24
            } else {
                self.encoding
            }),
            length,
            tags,
            company: Company::default(),
            decoder: Box::new(reader),
        }
    }
}

/// Whether the `room` bytes after the audio, which start with `tail`, are tags or chunks.
/// A byte of padding may come first.
pub fn is_metadata(tail: &[u8], room: u64) -> bool {
    let starts_metadata = |tail: &[u8]| {
        let known = [&b"LIST"[..], b"id3 ", b"ID3", b"TAG", b"APETAGEX"];
        // The chunk's size is in either byte order.
        let fits = |size: &[u8; 4]| {
            u64::from(u32::from_le_bytes(*size).min(u32::from_be_bytes(*size))) <= room
        };
        known.iter().any(|magic| tail.starts_with(magic))
            || matches!(tail.as_chunks().0, [id, size, ..] if is_chunk_id(id) && fits(size))
    };
    starts_metadata(tail) || tail.get(1..).is_some_and(starts_metadata)
}

impl<R: Read> PcmReader<R> {
    fn check_tail(&mut self) -> Result<()> {
        let pipe = self.source.get_mut();
        let mut tail = Vec::new();
        pipe.take(MAX_PADDING + 1).read_to_end(&mut tail)?;
        let is_another_file = [b"RIFF", b"FORM", b"caff"]
            .iter()
            .any(|magic| tail.starts_with(*magic));
        if tail.len() as u64 > MAX_PADDING
            && (is_another_file || !is_metadata(&tail, MAX_KEPT_BYTES))
        {
            return Err(Error::malformed(
                "more follows the end that its header states",
            ));
        }
        // The writer would fail if its pipe closed early.
        io::copy(pipe, &mut io::sink())?;
        Ok(())
    }
}

impl<R: Read + Send> Decoder for PcmReader<R> {
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        samples.clear();
        self.bytes.copy_within(self.used..self.held, 0);
        self.held -= std::mem::take(&mut self.used);
        while self.held < self.frame_bytes {
            match self.source.read(&mut self.bytes[self.held..]) {
                Ok(0) if self.source.limit() == 0 && std::mem::take(&mut self.tail_unseen) => {
                    return self.check_tail();
                }
                Ok(0) => return Ok(()),
                Ok(count) => self.held += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.used = self.held - self.held % self.frame_bytes;
        let bytes = &mut self.bytes[..self.used];
        match (self.packing, self.encoding.bytes()) {
            (Packing::BigEndian, 2) => each_sample::<2>(bytes, |sample| sample.reverse()),
            (Packing::BigEndian, 3) => each_sample::<3>(bytes, |sample| sample.reverse()),
            (Packing::BigEndian, 4) => each_sample::<4>(bytes, |sample| sample.reverse()),
            (Packing::BigEndian, 8) => each_sample::<8>(bytes, |sample| sample.reverse()),
            (Packing::Signed, _) => each_sample(bytes, |[byte]| *byte ^= 0x80),
            (Packing::Low24, _) => each_sample(bytes, |sample| {
                *sample = (u32::from_le_bytes(*sample) << 8).to_le_bytes()
            }),
            _ => {}
        }
        self.encoding.decode(bytes, samples);
        Ok(())
    }

    fn stored(&self) -> Option<&[u8]> {
        Some(&self.bytes[..self.used])
    }

    fn warning(&self) -> Option<String> {
        let is_split = self.held > self.used;
        let split =
            || is_split.then(|| "it ends in the middle of a sample, which was left out".to_owned());
        self.warning.clone().or_else(split)
    }
}

fn each_sample<const WIDTH: usize>(bytes: &mut [u8], change: impl Fn(&mut [u8; WIDTH])) {
    bytes.as_chunks_mut().0.iter_mut().for_each(change);
}
