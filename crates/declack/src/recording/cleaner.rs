use std::ops::Range;

use crate::error::check_block;
use crate::{Config, Error, Frame, Hit, Hits, Method, Regions, Stream, Stretches};

/// Frames in a block that stays in the cache between being copied and cleaned.
const BLOCK: usize = 4096;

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
    let ending = Cleaner::new(rate, channels, config)?.clean_clip(samples, observer)?;
    Ok(ending.samples)
}

/// Cleans a recording of any length, block by block, and gathers its hits.
///
/// The output has the input's length and no lag, and is the same for any sizes of block.
pub struct Cleaner {
    stream: Stream,
    regions: Regions,
    /// The frame of the recording that the next block starts with.
    position: u64,
    /// The frames that are put out: all, or those of one stretch.
    wanted: Range<u64>,
    hits: Hits,
    seam: Vec<f32>,
}

/// What is left when a recording, or a stretch of one, has all been fed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ending {
    /// The rest of the output.
    pub samples: Vec<f32>,
    /// The hits that were removed.
    pub hits: Hits,
    /// After a stretch, the 10 ms that follow it, for [`Stretches::join`]. Otherwise empty.
    pub seam: Vec<f32>,
}

impl From<Stream> for Cleaner {
    fn from(mut stream: Stream) -> Self {
        stream.reset();
        Self {
            stream,
            regions: Regions::all(),
            position: 0,
            wanted: 0..u64::MAX,
            hits: Hits::default(),
            seam: Vec::new(),
        }
    }
}

impl Cleaner {
    /// Sets up a cleaner, which serves one recording after another.
    pub fn new(rate: u32, channels: usize, config: &Config) -> Result<Self, Error> {
        Stream::unreserved(rate, channels, config, Method::FOR_RECORDINGS).map(Self::from)
    }

    /// The stream inside, which knows the format and the layout of a [`Frame`].
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Cleans only these regions, from now until they are set again.
    pub fn set_regions(&mut self, regions: Regions) {
        self.stream.set_regions(&regions);
        self.regions = regions;
    }

    /// Takes the next interleaved block, overwrites it, and returns the part of it that is the
    /// next output. That is short or empty at first, and [`finish`](Self::finish) makes it up.
    pub fn process<'a>(&mut self, block: &'a mut [f32]) -> Result<&'a mut [f32], Error> {
        self.process_observed(block, &mut |_| {})
    }

    /// Like [`process`](Self::process), showing `observer` each frame that the block completes.
    pub fn process_observed<'a>(
        &mut self,
        block: &'a mut [f32],
        observer: &mut dyn FnMut(&Frame),
    ) -> Result<&'a mut [f32], Error> {
        let ready = self.advance(block, u64::MAX, observer)?;
        Ok(&mut block[ready])
    }

    /// Ends the recording, and gets ready for another.
    pub fn finish(&mut self) -> Ending {
        self.finish_observed(&mut |_| {})
    }

    /// Like [`finish`](Self::finish), showing `observer` the last frames.
    pub fn finish_observed(&mut self, observer: &mut dyn FnMut(&Frame)) -> Ending {
        let length = self.position;
        self.stream.end_at(length);
        // Silence pushes out what the delay holds back.
        let mut samples = vec![0.0; self.stream.latency() * self.stream.channels()];
        let ready = (self.advance(&mut samples, length, observer)).expect("the frames are whole");
        samples.truncate(ready.end);
        samples.drain(..ready.start);
        self.hits
            .end_at(length as f64 / f64::from(self.stream.rate()));
        let ending = Ending {
            samples,
            hits: std::mem::take(&mut self.hits),
            seam: std::mem::take(&mut self.seam),
        };
        self.reset();
        ending
    }

    /// Cleans the rest of a recording, or all of it, in one call.
    pub fn clean_clip(
        &mut self,
        samples: &[f32],
        observer: &mut dyn FnMut(&Frame),
    ) -> Result<Ending, Error> {
        let channels = self.stream.channels();
        check_block(samples.len(), channels)?;
        let (mut cleaned, mut block) = (Vec::with_capacity(samples.len()), Vec::new());
        for input in samples.chunks(BLOCK * channels) {
            input.clone_into(&mut block);
            cleaned.extend_from_slice(self.process_observed(&mut block, observer)?);
        }
        let ending = self.finish_observed(observer);
        cleaned.extend(ending.samples);
        Ok(Ending {
            samples: cleaned,
            ..ending
        })
    }

    /// Abandons the recording, and gets ready for another.
    pub fn reset(&mut self) {
        self.stream.reset();
        (self.position, self.wanted) = (0, 0..u64::MAX);
        self.hits = Hits::default();
        self.seam.clear();
    }

    /// How the method cuts up time, or `None` if it runs continuously.
    pub fn stretches(&self) -> Option<Stretches> {
        self.stream.stretches()
    }

    /// Abandons the recording, and gets ready to clean one stretch alone.
    ///
    /// Feed it [`Stretches::input`], cut short if the recording ends there, and finish. With each
    /// stretch [joined](Stretches::join) to the one before, and the hits
    /// [appended](Hits::append), the result is exactly that of cleaning from start to end. A
    /// continuous method has one stretch, the whole recording.
    pub fn begin_stretch(&mut self, index: u64) {
        self.reset();
        if let Some(stretches) = self.stretches() {
            self.stream.restart(index..=index);
            (self.position, self.wanted) = (stretches.input(index).start, stretches.output(index));
        }
    }

    /// Cleans a block of a recording that has `length` frames, and says which of it is wanted.
    fn advance(
        &mut self,
        block: &mut [f32],
        length: u64,
        observer: &mut dyn FnMut(&Frame),
    ) -> Result<Range<usize>, Error> {
        let stream = &mut self.stream;
        let (rate, channels, hop) = (stream.rate(), stream.channels(), stream.hop());
        let fed = self.position..self.position + (block.len() / channels) as u64;
        stream.reserve(fed.end);
        stream.process_observed(block, &mut |frame| {
            let position = frame.position() as u64;
            if position < length {
                if let Some(hit) = Hit::in_frame(frame, rate, hop)
                    && self.regions.contains(position as f64 / f64::from(rate))
                {
                    self.hits.push(hit);
                }
                observer(frame);
            }
        })?;
        self.position = fed.end;

        let index_of = |frame: u64| {
            let delayed = frame.saturating_add(stream.latency() as u64);
            (delayed.clamp(fed.start, fed.end) - fed.start) as usize * channels
        };
        let (start, end) = (index_of(self.wanted.start), index_of(self.wanted.end));
        let seam_end = index_of(self.wanted.end.saturating_add(hop as u64));
        self.seam.extend_from_slice(&block[end..seam_end]);
        Ok(start..end)
    }
}
