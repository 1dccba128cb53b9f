//! Finds holes in an MP3, which has no timestamps and seldom checksums.

use std::fs::File;
use std::io::{self, Read};

use anyhow::{Result, ensure};
use memchr::memmem;

/// What may stand between or after frames, as where files were joined end to end.
const TAGS: [&[u8]; 6] = [b"ID3", b"TAG", b"APETAGEX", b"LYRICS", b"Xing", b"Info"];

/// A tag's name is this near its start, in bytes: Xing's follows a frame's header.
const TAG_REACH: usize = 48;

const READ_BYTES: u64 = 1 << 16;

/// Follows the demuxer through the file, to see the bytes that it skips.
pub struct Watch {
    file: File,
    window: Vec<u8>,
    /// Where in `window` the last frame ended.
    at: usize,
    started: bool,
}

impl Watch {
    pub fn new(file: File) -> Self {
        Self {
            file,
            window: Vec::new(),
            at: 0,
            started: false,
        }
    }

    pub fn expect(&mut self, frame: &[u8]) -> Result<()> {
        self.fill(frame.len().max(TAG_REACH))?;
        if !self.window[self.at..].starts_with(frame) {
            ensure!(
                !self.started || self.at_tag(),
                "some of its frames are unreadable"
            );
            loop {
                if let Some(offset) = memmem::find(&self.window[self.at..], frame) {
                    self.at += offset;
                    break;
                }
                self.at = self.at.max(self.window.len().saturating_sub(frame.len()));
                ensure!(
                    self.fill(frame.len() + 1)?,
                    "the file changed while it was read"
                );
            }
        }
        self.at += frame.len();
        self.started = true;
        Ok(())
    }

    pub fn expect_end(&mut self) -> Result<()> {
        self.fill(TAG_REACH)?;
        ensure!(
            self.window.get(self.at) != Some(&0xff),
            "the file is truncated in the middle of a frame"
        );
        Ok(())
    }

    fn at_tag(&self) -> bool {
        let next = &self.window[self.at..self.window.len().min(self.at + TAG_REACH)];
        TAGS.iter().any(|tag| memmem::find(next, tag).is_some())
    }

    /// Tries to have `count` bytes after `at`, and returns whether they are there.
    fn fill(&mut self, count: usize) -> io::Result<bool> {
        if self.window.len() - self.at < count {
            self.window.drain(..std::mem::take(&mut self.at));
            (&self.file)
                .take(READ_BYTES)
                .read_to_end(&mut self.window)?;
        }
        Ok(self.window.len() - self.at >= count)
    }
}
