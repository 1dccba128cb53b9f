use crate::{Config, Error, Frame, Stream};

/// Cleans a whole interleaved clip. The result has the input's length and no lag.
pub fn clean(
    samples: &[f32],
    rate: u32,
    channels: usize,
    config: &Config,
) -> Result<Vec<f32>, Error> {
    clean_observed(samples, rate, channels, config, &mut |_| {})
}

/// Like [`clean`], showing `observer` each frame whose centre lies in the clip.
pub fn clean_observed(
    samples: &[f32],
    rate: u32,
    channels: usize,
    config: &Config,
    observer: &mut dyn FnMut(&Frame),
) -> Result<Vec<f32>, Error> {
    Stream::new(rate, channels, config)?.clean_clip(samples, observer)
}

impl Stream {
    /// Resets the stream and cleans a whole clip with it, as [`clean_observed`] does.
    pub fn clean_clip(
        &mut self,
        samples: &[f32],
        observer: &mut dyn FnMut(&Frame),
    ) -> Result<Vec<f32>, Error> {
        /// Frames in a block, which stays in the cache between being copied and cleaned.
        const BLOCK: usize = 4096;
        let channels = self.channels();
        crate::error::check_block(samples.len(), channels)?;
        self.reset();
        let mut lag = self.latency() * channels;
        let mut observer = |frame: &Frame| {
            if frame.position() * channels < samples.len() {
                observer(frame);
            }
        };
        let flush = vec![0.0; lag];
        let mut cleaned = Vec::with_capacity(samples.len() + lag);
        for block in samples.chunks(BLOCK * channels).chain([&flush[..]]) {
            let start = cleaned.len();
            cleaned.extend_from_slice(block);
            self.process_observed(&mut cleaned[start..], &mut observer)?;
            lag -= cleaned.drain(..lag.min(block.len())).len();
        }
        Ok(cleaned)
    }
}
