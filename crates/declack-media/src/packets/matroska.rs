//! Follows Matroska's elements on their way to the demuxer, which reports neither a file that is
//! cut short nor the encoder's padding.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{JOINED, TRUNCATED};
use crate::source::{Source, big_endian};

// The elements of RFC 9559 that matter here.
const FILE_HEADER: u64 = 0x1a45_dfa3;
const SEGMENT: u64 = 0x1853_8067;
const CLUSTER: u64 = 0x1f43_b675;
const BLOCK_GROUP: u64 = 0xa0;
const BLOCK: u64 = 0xa1;
const SIMPLE_BLOCK: u64 = 0xa3;
const DISCARD_PADDING: u64 = 0x75a2;

/// Bytes that hold an element's header and a number after it.
const WINDOW: usize = 20;

/// The nanoseconds of padding in each track's latest block.
#[derive(Clone, Default)]
pub struct Paddings(Arc<Mutex<HashMap<u64, u64>>>);

impl Paddings {
    pub fn seconds(&self, track: u32) -> f64 {
        let paddings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        paddings
            .get(&track.into())
            .map_or(0.0, |&nanoseconds| nanoseconds as f64 * 1e-9)
    }

    fn set(&self, track: u64, nanoseconds: u64) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(track, nanoseconds);
    }
}

struct Element {
    id: u64,
    header_bytes: usize,
    /// `None` where a live recorder did not know it.
    size: Option<u64>,
}

/// A number whose leading zeros count its further bytes: its width, and its value without them.
fn variable_number(bytes: &[u8]) -> Option<(usize, u64)> {
    let width = bytes.first().filter(|&&first| first != 0)?.leading_zeros() as usize + 1;
    Some((width, big_endian(bytes.get(..width)?) ^ 1 << (7 * width)))
}

impl Element {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (id_bytes, _) = variable_number(bytes).filter(|&(width, _)| width <= 4)?;
        let (width, size) = variable_number(&bytes[id_bytes..])?;
        let is_known = size != (1 << (7 * width)) - 1;
        Some(Self {
            id: big_endian(&bytes[..id_bytes]),
            header_bytes: id_bytes + width,
            size: is_known.then_some(size),
        })
    }
}

/// The size that a file which starts with `head` gives itself.
pub fn stated_size(head: &[u8]) -> Option<u64> {
    let first = Element::parse(head)?;
    let start = first.header_bytes + usize::try_from(first.size?).ok()?;
    let segment = Element::parse(head.get(start..)?).filter(|element| element.id == SEGMENT)?;
    Some((start + segment.header_bytes) as u64 + segment.size?)
}

/// Fails with `InvalidData` where sound is missing, and ends with `UnexpectedEof` if a file of
/// unstated size stops inside an element.
pub struct CheckedElements {
    source: Source,
    paddings: Paddings,
    position: u64,
    /// Where the next element starts.
    next: u64,
    /// Where the file, and the current cluster, say that they end.
    file_end: Option<u64>,
    cluster_end: Option<u64>,
    /// The track of the latest block.
    track: u64,
}

impl CheckedElements {
    pub fn new(source: Source, paddings: Paddings) -> Self {
        Self {
            source,
            paddings,
            position: 0,
            next: 0,
            file_end: None,
            cluster_end: None,
            track: 0,
        }
    }

    fn ends_early(&self) -> io::Error {
        let kind = if self.file_end.is_some() {
            ErrorKind::InvalidData
        } else {
            ErrorKind::UnexpectedEof
        };
        io::Error::new(kind, TRUNCATED)
    }

    /// Moves `next` past the next element, or into it if it holds blocks. At the end it stays.
    fn enter(&mut self) -> io::Result<()> {
        let broken = |cause| Err(io::Error::new(ErrorKind::InvalidData, cause));
        let bytes = self.source.peek(WINDOW)?;
        let element = Element::parse(bytes);
        if self.position > 0
            && element
                .as_ref()
                .is_some_and(|element| element.id == FILE_HEADER)
        {
            return broken(JOINED);
        }
        if self
            .file_end
            .map_or(bytes.is_empty(), |end| self.position >= end)
        {
            return Ok(());
        }
        let Some(Element {
            id,
            header_bytes,
            size,
        }) = element
        else {
            return if bytes.len() < WINDOW {
                Err(self.ends_early())
            } else {
                broken("its blocks are unreadable")
            };
        };
        let body = &bytes[header_bytes..];
        let start = self.position + header_bytes as u64;
        let end = size.map(|size| start + size);
        if self
            .cluster_end
            .filter(|&end| self.position < end)
            .or(self.file_end)
            .is_some_and(|limit| end > Some(limit))
        {
            return broken("its blocks are unreadable");
        }
        match id {
            SEGMENT => self.file_end = end,
            CLUSTER => self.cluster_end = end,
            BLOCK | SIMPLE_BLOCK => {
                self.track = variable_number(body).map_or(0, |(_, track)| track);
                self.paddings.set(self.track, 0);
            }
            DISCARD_PADDING => {
                // A negative value is padding at the block's start.
                let value = size
                    .and_then(|size| body.get(..size as usize))
                    .filter(|value| value.first() < Some(&0x80));
                self.paddings.set(self.track, value.map_or(0, big_endian));
            }
            _ => {}
        }
        self.next = end
            .filter(|_| !matches!(id, SEGMENT | CLUSTER | BLOCK_GROUP))
            .unwrap_or(start);
        Ok(())
    }
}

impl Read for CheckedElements {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.position == self.next {
            self.enter()?;
        }
        let wanted = (self.next - self.position).min(bytes.len() as u64);
        let count = self.source.read(&mut bytes[..wanted as usize]);
        match count {
            Ok(0) if wanted > 0 => Err(self.ends_early()),
            _ => count.inspect(|&count| self.position += count as u64),
        }
    }
}
