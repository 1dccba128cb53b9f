//! Writes what was taken out: the input minus the output, as the output is stored.

use anyhow::Result;

use crate::audio::{Encoding, Output};

pub struct Removed<'a> {
    file: Output<'a>,
    /// The cleaned file's encoding. Its rounding is put in here, so the two add up exactly.
    cleaned_as: Encoding,
    /// Input whose cleaned samples have not come out of the engine yet.
    waiting: Vec<f32>,
    bytes: Vec<u8>,
    samples: Vec<f32>,
}

impl<'a> Removed<'a> {
    pub fn new(file: Output<'a>, cleaned_as: Encoding) -> Self {
        Self {
            file,
            cleaned_as,
            waiting: Vec::new(),
            bytes: Vec::new(),
            samples: Vec::new(),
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
        self.file.write(&self.samples)
    }

    pub fn finish(self) -> Result<()> {
        self.file.finish()
    }
}
