//! Checks each Ogg page on its way to the demuxer, which would skip a bad one without a word.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

// A page's header, from RFC 3533.
const CAPTURE: &[u8] = b"OggS";
const HEADER_BYTES: usize = 27;
const FLAGS: usize = 5;
const GRANULE: usize = 6;
const CHECKSUM: usize = 22;
const LAST_PAGE: u8 = 4;

pub struct CheckedPages<R> {
    source: BufReader<R>,
    page: Cursor<Vec<u8>>,
    /// Whether the last page ended a stream, so that the file may end here.
    may_end: bool,
}

fn damaged(what: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

impl<R: Read> CheckedPages<R> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::new(source),
            page: Cursor::default(),
            may_end: false,
        }
    }

    /// Leaves `page` empty at the end of the file.
    fn next_page(&mut self) -> io::Result<()> {
        self.page.set_position(0);
        let page = self.page.get_mut();
        page.clear();
        let mut append = |page: &mut Vec<u8>, count: usize| {
            let read = (&mut self.source).take(count as u64).read_to_end(page)?;
            if read < count {
                Err(damaged("the file is truncated"))
            } else {
                Ok(())
            }
        };
        let header = append(page, HEADER_BYTES);
        // Some taggers and copiers add to the end of any file.
        let trailer = [&b"TAG"[..], b"ID3", b"APETAGEX", &[0; HEADER_BYTES]]
            .iter()
            .any(|start| page.starts_with(start));
        if self.may_end && (page.is_empty() || trailer) {
            page.clear();
            return Ok(());
        }
        header?;
        if !page.starts_with(CAPTURE) {
            return Err(damaged("an Ogg page is missing"));
        }
        append(page, page[HEADER_BYTES - 1].into())?;
        append(
            page,
            page[HEADER_BYTES..]
                .iter()
                .map(|&size| usize::from(size))
                .sum(),
        )?;

        let mut checksum = Crc32::new(0);
        for part in [&page[..CHECKSUM], &[0; 4], &page[CHECKSUM + 4..]] {
            checksum.process_buf_bytes(part);
        }
        if page[CHECKSUM..][..4] != checksum.crc().to_le_bytes() {
            return Err(damaged("an Ogg page fails its checksum"));
        }
        self.may_end = page[FLAGS] & LAST_PAGE != 0;
        Ok(())
    }
}

impl<R: Read> Read for CheckedPages<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.page.position() >= self.page.get_ref().len() as u64 {
            self.next_page()
                .inspect_err(|_| self.page.get_mut().clear())?;
        }
        self.page.read(bytes)
    }
}

/// For a file that ffmpeg will read, as it does not notice one that is truncated.
pub fn check(path: &Path) -> io::Result<()> {
    io::copy(&mut CheckedPages::new(File::open(path)?), &mut io::sink()).map(drop)
}

/// The last page's timestamp, which for Opus and Vorbis counts frames.
pub fn last_granule(tail: &[u8]) -> Option<u64> {
    let page = &tail[memchr::memmem::rfind(tail, CAPTURE)?..];
    Some(u64::from_le_bytes(*page.get(GRANULE..)?.first_chunk()?))
}
