//! Writes what was taken out: the input minus the output, as the output is stored.

use std::path::Path;

use anyhow::Result;
use declack_media::{Encoding, Output};

use crate::console::counted;
use crate::failure::in_output;

pub struct Removed<'a> {
    path: &'a Path,
    file: Output,
    /// The cleaned file's encoding. Its rounding is put in here, so the two add up exactly.
    cleaned_as: Encoding,
    /// Input whose cleaned samples have not come out of the engine yet.
    waiting: Vec<f32>,
    bytes: Vec<u8>,
    samples: Vec<f32>,
    /// Samples that the file could not hold: a clipped hit may be more than full scale above the speech.
    clipped: usize,
}

impl<'a> Removed<'a> {
    pub fn new(path: &'a Path, file: Output, cleaned_as: Encoding) -> Self {
        Self {
            path,
            file,
            cleaned_as,
            waiting: Vec::new(),
            bytes: Vec::new(),
            samples: Vec::new(),
            clipped: 0,
        }
    }

    pub fn remember(&mut self, input: &[f32]) {
        self.waiting.extend(input);
    }

    pub fn write(&mut self, cleaned: &[f32]) -> Result<()> {
        self.cleaned_as.encode(cleaned, &mut self.bytes);
        self.cleaned_as.decode(&self.bytes, &mut self.samples);
        for (sample, input) in self
            .samples
            .iter_mut()
            .zip(self.waiting.drain(..cleaned.len()))
        {
            *sample = if input.is_finite() {
                input - *sample
            } else {
                0.0
            };
        }
        if !self.file.is_float {
            let beyond = |sample: &&f32| !(-1.0..1.0).contains(*sample);
            self.clipped += self.samples.iter().filter(beyond).count();
        }
        self.file
            .write(&self.samples)
            .map_err(|error| in_output(self.path, error))
    }

    /// Returns a warning if the two files do not add up.
    pub fn finish(self, frames: u64) -> Result<Option<String>> {
        self.file
            .finish(frames)
            .map_err(|error| in_output(self.path, error))?;
        Ok((self.clipped > 0).then(|| {
            format!(
                "what was removed is clipped in {}; WAV with --sample-format f32 holds all of it",
                counted(self.clipped, "sample")
            )
        }))
    }
}
