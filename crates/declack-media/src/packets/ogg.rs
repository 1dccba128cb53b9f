//! Checks each Ogg page on its way to the demuxer, which would skip a bad one without a word.

use std::io::{self, ErrorKind, Read, SeekFrom};

use memchr::memmem;
use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use crate::source::{Source, little_endian};

// A page's header, from RFC 3533.
const CAPTURE: &[u8] = b"OggS";
const HEADER_BYTES: usize = 27;
const FLAGS: usize = 5;
const GRANULE: usize = 6;
const CHECKSUM: usize = 22;
const FIRST_PAGE: u8 = 2;
const MAX_PAGE_BYTES: u64 = 65_307;

/// Fails with `InvalidData` where sound is missing, and ends with `UnexpectedEof` if the last page
/// is cut short.
pub struct CheckedPages {
    source: Source,
    /// Bytes of the current page that are still to be passed on.
    remaining: usize,
    /// Why no more is passed on, for each later read.
    end: Option<(ErrorKind, &'static str)>,
}

enum Page {
    Whole { bytes: usize, starts_stream: bool },
    Corrupt,
    CutShort,
    None,
}

impl CheckedPages {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            remaining: 0,
            end: None,
        }
    }

    fn page(&mut self) -> io::Result<Page> {
        let header = self.source.peek(HEADER_BYTES)?;
        if !header.starts_with(CAPTURE) {
            return Ok(Page::None);
        }
        let table_end = HEADER_BYTES
            + header
                .get(HEADER_BYTES - 1)
                .map_or(0, |&count| count.into());
        let sizes = self.source.peek(table_end)?.iter().skip(HEADER_BYTES);
        let bytes = table_end + sizes.map(|&size| usize::from(size)).sum::<usize>();
        let page = self.source.peek(bytes)?;
        if page.len() < bytes {
            return Ok(Page::CutShort);
        }
        let mut checksum = Crc32::new(0);
        for part in [&page[..CHECKSUM], &[0; 4], &page[CHECKSUM + 4..]] {
            checksum.process_buf_bytes(part);
        }
        if page[CHECKSUM..][..4] != checksum.crc().to_le_bytes() {
            return Ok(Page::Corrupt);
        }
        Ok(Page::Whole {
            bytes,
            starts_stream: page[FLAGS] & FIRST_PAGE != 0,
        })
    }

    /// Stray bytes do no harm at the end or between streams, where taggers and `cat` leave them.
    fn find_page(&mut self) -> io::Result<()> {
        let (mut has_skipped, mut flaw) = (false, None);
        while !self.source.peek(1)?.is_empty() {
            match self.page()? {
                Page::Whole {
                    bytes,
                    starts_stream,
                } if starts_stream || !has_skipped => {
                    self.remaining = bytes;
                    return Ok(());
                }
                Page::Whole { .. } => {
                    flaw = Some((
                        ErrorKind::InvalidData,
                        "an Ogg page is missing or fails its checksum",
                    ));
                    break;
                }
                Page::Corrupt => {
                    flaw = Some((ErrorKind::InvalidData, "an Ogg page fails its checksum"))
                }
                Page::CutShort => {
                    flaw = flaw.or(Some((
                        ErrorKind::UnexpectedEof,
                        "the last page is cut short",
                    )))
                }
                Page::None => {}
            }
            self.source.consume(1);
            has_skipped = true;
        }
        self.end = flaw;
        Ok(())
    }
}

impl Read for CheckedPages {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.remaining == 0 && self.end.is_none() {
            self.find_page()?;
        }
        if let Some((kind, cause)) = self.end {
            return Err(io::Error::new(kind, cause));
        }
        let count = self.source.peek(self.remaining)?.read(bytes)?;
        self.source.consume(count);
        self.remaining -= count;
        Ok(count)
    }
}

/// The last page's timestamp, which is about the length in frames. It is for the progress bar.
pub fn last_granule(source: &mut Source) -> Option<u64> {
    let place = SeekFrom::Start(source.size?.saturating_sub(MAX_PAGE_BYTES));
    let tail = source
        .visit(place, |tail| tail.next_bytes(MAX_PAGE_BYTES))
        .ok()?
        .ok()?;
    tail[memmem::rfind(&tail, CAPTURE)?..]
        .get(GRANULE..GRANULE + 8)
        .map(little_endian)
}
