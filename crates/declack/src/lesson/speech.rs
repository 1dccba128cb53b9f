//! Tells where someone is talking, so that a lesson learns no speech.

use crate::bands::{Bands, total};
use crate::neural::Outputs;

/// A syllable lasts at least this many frames (100 ms).
const SYLLABLE: usize = 10;
/// The network gives a spoken frame at least this probability of holding words.
const LEAST_TALK: f32 = 0.5;
/// Over a syllable that averages this much. A cough or an animal's call leaves the network less sure.
const LEAST_MEAN_TALK: f32 = 0.87;
/// Sound this far (35 dB) below the loud frames, or within 10 dB of the quiet ones, is a pause.
const BELOW_LOUD: f32 = 3e-4;
const ABOVE_QUIET: f32 = 10.0;
/// The bands below 220 Hz are left out, so that rumble does not hide the pauses.
const RUMBLE_BANDS: usize = 7;

/// A frame's power, what the untaught network would leave of it, and how likely it is to be talk.
#[derive(Clone, Copy)]
pub struct Heard {
    pub power: f32,
    pub kept: f32,
    talk: f32,
}

impl Heard {
    pub fn new(power: &Bands, outputs: &Outputs) -> Self {
        let mut power = *power;
        power[..RUMBLE_BANDS].fill(0.0);
        let kept: Bands =
            std::array::from_fn(|band| power[band] * outputs.wanted_gains[band].powi(2));
        Self {
            power: total(&power),
            kept: total(&kept),
            talk: outputs.talk,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Pause,
    Noise,
    Speech,
}

/// Only words are speech. A cough, a cry or a tune that the network would keep is worth teaching.
pub fn activity(frames: &[Heard]) -> Vec<Activity> {
    let mut powers: Vec<f32> = frames.iter().map(|frame| frame.power).collect();
    powers.sort_by(f32::total_cmp);
    let percentile = |percent: usize| {
        powers
            .get(powers.len() * percent / 100)
            .copied()
            .unwrap_or(0.0)
    };
    let audible = (percentile(98) * BELOW_LOUD).max(percentile(5) * ABOVE_QUIET);
    let is_spoken = |frame: &Heard| frame.power > audible && frame.talk > LEAST_TALK;

    let mut activity = Vec::with_capacity(frames.len());
    for run in frames.chunk_by(|a, b| is_spoken(a) == is_spoken(b)) {
        let mean_talk = run.iter().map(|frame| frame.talk).sum::<f32>() / run.len() as f32;
        let is_speech = is_spoken(&run[0]) && run.len() >= SYLLABLE && mean_talk > LEAST_MEAN_TALK;
        activity.extend(run.iter().map(|frame| match is_speech {
            true => Activity::Speech,
            false if frame.power > audible => Activity::Noise,
            false => Activity::Pause,
        }));
    }
    activity
}
