//! Puts decoded packets at their times: trims what is not meant to be heard, and fills gaps.

use std::collections::VecDeque;
use std::ops::Range;

use crate::clock;
use crate::error::Result;
use crate::stream::{BLOCK_SAMPLES, Decoder, Spec};

/// Sound is put back at its time once it would be this many seconds early. Timestamps come from a
/// recorder's clock, and jitter by less.
pub const MIN_GAP: f64 = 0.05;

/// A packet that comes this many seconds late follows a lost one. Smaller steps are a clock's
/// drift, for which no silence is put into speech.
const MIN_JUMP: f64 = 0.009;

/// A longer jump, in seconds, is a clock that was set, not a pause in the recording.
pub const MAX_GAP: f64 = 3600.0;

/// Frames kept back until the end shows how many are padding: more than any codec's packet.
const MAX_PADDING: usize = 8192;

/// A part of a track that is played.
#[derive(Clone)]
pub struct Edit {
    pub silence_before: u64,
    /// In frames from the start of the track's first packet.
    pub played: Range<u64>,
}

impl Edit {
    /// All that follows an encoder's delay.
    pub fn after(delay: u64) -> Self {
        Self {
            silence_before: 0,
            played: delay..u64::MAX,
        }
    }
}

enum Piece {
    Sound(Vec<f32>),
    /// In frames.
    Silence(u64),
}

pub struct Timeline {
    spec: Spec,
    /// What is still to be played of the track, in order.
    edits: VecDeque<Edit>,
    /// Frames of the track so far, with its gaps.
    position: u64,
    /// How far timestamps were ahead of `position` at the first packet, and at the last.
    offsets: Option<(i64, i64)>,
    /// What has not been handed out yet.
    pieces: VecDeque<Piece>,
    /// Frames handed out or waiting in `pieces`.
    length: u64,
    pub warning: Option<String>,
}

impl Timeline {
    pub fn new(spec: Spec) -> Self {
        Self {
            spec,
            edits: [Edit::after(0)].into(),
            position: 0,
            offsets: None,
            pieces: VecDeque::new(),
            length: 0,
            warning: None,
        }
    }

    /// Starts a track, or the next of several that were joined end to end.
    pub fn begin(&mut self, edits: impl IntoIterator<Item = Edit>) {
        (self.edits, self.position, self.offsets) = (edits.into_iter().collect(), 0, None);
    }

    /// Takes the next packet's timestamp, in frames. One that is early costs no sound.
    pub fn stamp(&mut self, time: i64) {
        let offset = time.saturating_sub(self.position as i64);
        let (mut first, last) = self.offsets.unwrap_or((offset.max(0), offset));
        let [gap, jump] = [first, last].map(|earlier| offset.saturating_sub(earlier).max(0) as u64);
        let seconds = self.spec.seconds(gap);
        if seconds > MIN_GAP && self.spec.seconds(jump) > MIN_JUMP {
            let at = clock::position(self.spec.seconds(self.length), 2);
            let warning = if seconds > MAX_GAP {
                first = offset;
                format!(
                    "its clock jumps by {} at {at}; the sound goes straight on",
                    clock::position(seconds, 0)
                )
            } else {
                self.add(gap, None);
                format!(
                    "it has no sound for {seconds:.2} s at {at}; the gap was filled with silence"
                )
            };
            self.warning.get_or_insert(warning);
        }
        self.offsets = Some((first, time.saturating_sub(self.position as i64)));
    }

    pub fn push(&mut self, samples: &[f32]) {
        self.add((samples.len() / self.spec.channels) as u64, Some(samples));
    }

    /// Removes the encoder's padding from the end of the track, unless an edit has ended it earlier.
    pub fn trim_end(&mut self, frames: u64) {
        if let (Some(Piece::Sound(sound)), false) = (self.pieces.back_mut(), self.edits.is_empty())
        {
            let frames =
                (frames.min(MAX_PADDING as u64) as usize).min(sound.len() / self.spec.channels);
            sound.truncate(sound.len() - frames * self.spec.channels);
            self.length -= frames as u64;
        }
    }

    /// Adds what the edits play of the track's next frames, which are `samples` or a gap.
    fn add(&mut self, frames: u64, samples: Option<&[f32]>) {
        let start = self.position;
        self.position += frames;
        while let Some(edit) = self.edits.front_mut() {
            let silence = std::mem::take(&mut edit.silence_before);
            let [from, to] = [edit.played.start, edit.played.end]
                .map(|frame| frame.clamp(start, self.position) - start);
            let is_over = edit.played.end <= self.position;
            self.queue(silence, None);
            let channels = self.spec.channels;
            self.queue(
                to - from,
                samples.map(|samples| &samples[from as usize * channels..to as usize * channels]),
            );
            if !is_over {
                break;
            }
            self.edits.pop_front();
        }
    }

    fn queue(&mut self, frames: u64, samples: Option<&[f32]>) {
        self.length += frames;
        match (samples, self.pieces.back_mut()) {
            _ if frames == 0 => {}
            (Some(samples), Some(Piece::Sound(sound))) => sound.extend(samples),
            (Some(samples), _) => self.pieces.push_back(Piece::Sound(samples.to_vec())),
            (None, _) => self.pieces.push_back(Piece::Silence(frames)),
        }
    }

    /// Appends a block to `samples`, if one is ready.
    fn take(&mut self, samples: &mut Vec<f32>, has_ended: bool) {
        let channels = self.spec.channels;
        while samples.is_empty() {
            let may_be_trimmed = self.pieces.len() == 1 && !has_ended;
            match self.pieces.front_mut() {
                None => return,
                Some(Piece::Sound(sound)) if may_be_trimmed => {
                    let ready = sound.len().saturating_sub(MAX_PADDING * channels);
                    if ready >= BLOCK_SAMPLES {
                        samples.extend(sound.drain(..ready));
                    }
                    return;
                }
                Some(Piece::Silence(frames)) if *frames > 0 => {
                    let count = (*frames).min((BLOCK_SAMPLES / channels) as u64);
                    samples.resize(count as usize * channels, 0.0);
                    *frames -= count;
                }
                Some(_) => {
                    if let Some(Piece::Sound(sound)) = self.pieces.pop_front() {
                        *samples = sound;
                    }
                }
            }
        }
    }
}

/// A track of compressed packets.
pub trait Packets: Send {
    /// Decodes one more packet onto the timeline, and returns false at the end.
    fn advance(&mut self, timeline: &mut Timeline) -> Result<bool>;
}

pub struct PacketDecoder<P> {
    packets: P,
    timeline: Timeline,
    /// How the track ended, once it has.
    end: Option<Result<()>>,
}

impl<P: Packets + 'static> PacketDecoder<P> {
    pub fn boxed(packets: P, timeline: Timeline) -> Box<dyn Decoder> {
        Box::new(Self {
            packets,
            timeline,
            end: None,
        })
    }
}

impl<P: Packets> Decoder for PacketDecoder<P> {
    fn read(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        samples.clear();
        loop {
            // The good audio goes out first, so that an error is reported at its true time.
            self.timeline.take(samples, self.end.is_some());
            if !samples.is_empty() {
                return Ok(());
            }
            if let Some(end) = &mut self.end {
                return std::mem::replace(end, Ok(()));
            }
            self.end = match self.packets.advance(&mut self.timeline) {
                Ok(true) => None,
                ended => Some(ended.map(drop)),
            };
        }
    }

    fn warning(&self) -> Option<String> {
        self.timeline.warning.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lays out packets of 20 ms at 8 kHz, each filled with its number from 1, and returns each run
    /// of one value with its length in milliseconds.
    fn runs(edits: &[Edit], stamps_ms: &[i64]) -> Vec<(u32, usize)> {
        let mut timeline = Timeline::new(Spec::new(8_000, 1, 0).unwrap());
        timeline.begin(edits.to_vec());
        for (stamp, number) in stamps_ms.iter().zip(1..) {
            timeline.stamp(stamp * 8);
            timeline.push(&[number as f32; 160]);
        }
        let mut all = Vec::new();
        while !timeline.pieces.is_empty() {
            let mut block = Vec::new();
            timeline.take(&mut block, true);
            all.extend(block);
        }
        all.chunk_by(|a, b| a == b)
            .map(|run| (run[0] as u32, run.len() / 8))
            .collect()
    }

    #[test]
    fn only_a_real_gap_is_filled() {
        let whole = [Edit::after(0)];
        assert_eq!(
            runs(&whole, &[900, 920, 9_940]),
            [(1, 20), (2, 20), (0, 9_000), (3, 20)]
        );
        // Losses too short to count alone add up.
        assert_eq!(
            runs(&whole, &[0, 60, 120]),
            [(1, 20), (2, 20), (0, 80), (3, 20)]
        );
        let jitter = [0, 55, 40, 41, 110];
        let drift = Vec::from_iter((0..500).map(|packet| packet * 21));
        for stamps in [
            &jitter[..],
            &drift,
            &[500, 520, 0, 20],
            &[0, 20, 90_000_000],
        ] {
            assert_eq!(
                runs(&whole, stamps),
                Vec::from_iter((1..=stamps.len() as u32).map(|number| (number, 20)))
            );
        }
    }

    #[test]
    fn edits_choose_what_is_played() {
        let edits = [
            Edit {
                silence_before: 80,
                played: 40..200,
            },
            Edit {
                silence_before: 16,
                played: 480..560,
            },
        ];
        assert_eq!(
            runs(&edits, &[0, 20, 40, 60, 80]),
            [(0, 10), (1, 15), (2, 5), (0, 2), (4, 10)]
        );
    }
}
