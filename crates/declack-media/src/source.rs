//! The bytes of a file or a pipe, with a look at what comes next.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

const READ_BYTES: usize = 1 << 14;

/// Whether this is an ordinary file, as opposed to a pipe or a device.
pub fn is_on_disk(file: &File) -> bool {
    // On Windows, `is_file` is true of a pipe too.
    #[cfg(windows)]
    if !winapi_util::file::typ(file).is_ok_and(|kind| kind.is_disk()) {
        return false;
    }
    file.metadata().is_ok_and(|about| about.is_file())
}

pub struct Source {
    file: File,
    /// In bytes. `None` for a pipe, which cannot seek.
    pub size: Option<u64>,
    buffer: Vec<u8>,
    /// The part of `buffer` that is still to be consumed.
    unread: std::ops::Range<usize>,
}

impl Source {
    pub fn new(file: File) -> io::Result<Self> {
        let size = is_on_disk(&file).then(|| file.metadata()).transpose()?;
        Ok(Self {
            file,
            size: size.map(|about| about.len()),
            buffer: Vec::new(),
            unread: 0..0,
        })
    }

    /// The next `count` bytes, or fewer at the end. Memory grows only with the bytes that are there.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        while self.unread.len() < count {
            if self.unread.start > 0 {
                self.buffer.copy_within(self.unread.clone(), 0);
                self.unread = 0..self.unread.len();
            }
            self.buffer
                .resize(self.buffer.len().max(self.unread.end + READ_BYTES), 0);
            match self.file.read(&mut self.buffer[self.unread.end..]) {
                Ok(0) => break,
                Ok(read) => self.unread.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(&self.buffer[self.unread.clone()][..count.min(self.unread.len())])
    }

    /// Passes bytes that have been peeked at.
    pub fn consume(&mut self, count: usize) {
        self.unread.start = self.unread.end.min(self.unread.start + count);
    }

    /// Reads the next `count` bytes, or fewer at the end.
    pub fn next_bytes(&mut self, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(count).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Passes the next `count` bytes, and returns whether they were all there.
    pub fn skip(&mut self, count: u64) -> io::Result<bool> {
        Ok(io::copy(&mut self.take(count), &mut io::sink())? == count)
    }

    /// How many bytes are still to come. `None` for a pipe.
    pub fn remaining(&mut self) -> io::Result<Option<u64>> {
        let Some(size) = self.size else {
            return Ok(None);
        };
        Ok(Some(size.saturating_sub(self.stream_position()?)))
    }

    /// Runs `look` at another place in a file, and comes back.
    pub fn visit<T>(
        &mut self,
        place: SeekFrom,
        look: impl FnOnce(&mut Self) -> T,
    ) -> io::Result<T> {
        let here = self.stream_position()?;
        self.seek(place)?;
        let seen = look(self);
        self.seek(SeekFrom::Start(here))?;
        Ok(seen)
    }

    /// A second handle on the file, at its start. The two share their position.
    pub fn rewound_file(&mut self) -> io::Result<File> {
        self.rewind()?;
        self.file.try_clone()
    }
}

impl Read for Source {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && bytes.len() >= READ_BYTES / 2 {
            return self.file.read(bytes);
        }
        self.peek(1)?;
        let count = (&self.buffer[self.unread.clone()]).read(bytes)?;
        self.consume(count);
        Ok(count)
    }
}

impl Seek for Source {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        let place = match place {
            SeekFrom::Current(offset) => SeekFrom::Current(offset - self.unread.len() as i64),
            absolute => absolute,
        };
        self.unread = 0..0;
        self.file.seek(place)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.file.stream_position()? - self.unread.len() as u64)
    }
}

/// The number that these bytes make, most significant first. At most eight count.
pub fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The number that these bytes make, least significant first.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |value, &byte| value << 8 | u64::from(byte))
}
