//! Writes what was taken out: the input minus the output, as the output is stored.

use anyhow::Result;

use super::report::counted;
use crate::audio::{Encoding, Output};

pub struct Removed<'a> {
    file: Output<'a>,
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
    pub fn new(file: Output<'a>, cleaned_as: Encoding) -> Self {
        Self {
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
        if !self.file.encoding.is_float() {
            let beyond = |sample: &&f32| !(-1.0..1.0).contains(*sample);
            self.clipped += self.samples.iter().filter(beyond).count();
        }
        self.file.write(&self.samples)
    }

    /// Returns a warning if the two files do not add up.
    pub fn finish(self) -> Result<Option<String>> {
        self.file.finish()?;
        Ok((self.clipped > 0).then(|| {
            format!(
                "what was removed is clipped in {}; WAV with --sample-format f32 holds all of it",
                counted(self.clipped, "sample")
            )
        }))
    }
}
