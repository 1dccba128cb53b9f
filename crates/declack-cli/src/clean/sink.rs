//! Writes the cleaned samples, and what was removed.

use std::path::Path;
use std::sync::mpsc::Receiver;

use anyhow::Result;
use declack_media::{Encoding, Input, Limiter, Output};

use super::plan::Target;
use super::removed::Removed;
use crate::failure::in_output;
use crate::pending::Pending;

/// Peaks that are turned down by more than this many decibels are worth a warning.
const AUDIBLE_LIMITING_DB: f32 = 3.0;

/// A block of the input, as far as the outputs need it.
pub struct Original {
    /// How many samples it has.
    pub count: usize,
    pub samples: Vec<f32>,
    /// Its bytes, where they hold more than `f32` does.
    pub stored: Vec<u8>,
}

pub struct Sink<'a> {
    path: &'a Path,
    output: Output,
    /// `None` if the output holds samples past full scale.
    limiter: Option<Limiter>,
    removed: Option<Removed<'a>>,
    /// Whether the output wants [`Original::stored`].
    pub keeps_wide_samples: bool,
    originals: Receiver<Original>,
    /// Samples taken from `originals` whose cleaned ones have not been written yet.
    remembered: usize,
}

impl<'a> Sink<'a> {
    /// Each block's original must be sent before the block is cleaned.
    pub fn start(
        input: &Input,
        encoding: Option<Encoding>,
        output: (&'a Target, &Pending),
        removed: Option<(&'a Target, &Pending)>,
        originals: Receiver<Original>,
    ) -> Result<Self> {
        let start = |(target, file): (&Target, &Pending), encoding| {
            Output::start(file.destination()?, target.format, encoding, input)
                .map_err(|error| in_output(&target.path, error))
        };
        let (path, encoding) = (&output.0.path, encoding.or(input.encoding()));
        let output = start(output, encoding)?;
        let start_removed = |removed: (&'a Target, &Pending)| {
            start(removed, encoding.map(Encoding::linear))
                .map(|file| Removed::new(&removed.0.path, file, output.encoding))
        };
        Ok(Self {
            path,
            limiter: (!output.is_float).then(|| Limiter::new(input.spec())),
            removed: removed.map(start_removed).transpose()?,
            keeps_wide_samples: output.encoding.is_wide()
                && input.encoding() == Some(output.encoding),
            output,
            originals,
            remembered: 0,
        })
    }

    pub fn is_float(&self) -> bool {
        self.output.is_float
    }

    pub fn write(&mut self, cleaned: &mut Vec<f32>) -> Result<()> {
        if let Some(limiter) = &mut self.limiter {
            limiter.process(cleaned);
        }
        self.store(cleaned)
    }

    fn store(&mut self, samples: &[f32]) -> Result<()> {
        while self.remembered < samples.len()
            && let Ok(original) = self.originals.try_recv()
        {
            self.remembered += original.count;
            self.output.remember(&original.stored);
            if let Some(removed) = &mut self.removed {
                removed.remember(&original.samples);
            }
        }
        self.remembered = self.remembered.saturating_sub(samples.len());
        self.output
            .write(samples)
            .map_err(|error| in_output(self.path, error))?;
        self.removed
            .as_mut()
            .map_or(Ok(()), |removed| removed.write(samples))
    }

    /// Checks that the files have the input's `frames`, and returns any warnings.
    pub fn finish(mut self, frames: u64) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if let Some(mut limiter) = self.limiter.take() {
            self.store(&limiter.finish())?;
            let decibels = -20.0 * limiter.least_gain.log10();
            if decibels > AUDIBLE_LIMITING_DB {
                warnings.push(format!(
                    "peaks were turned down by up to {decibels:.0} dB to fit; WAV with --sample-format f32 holds them"
                ));
            }
        }
        self.output
            .finish(frames)
            .map_err(|error| in_output(self.path, error))?;
        warnings.extend(
            self.removed
                .map(|removed| removed.finish(frames))
                .transpose()?
                .flatten(),
        );
        Ok(warnings)
    }
}
