//! Tells where someone is talking, so that a lesson learns no speech.

use crate::bands::Bands;

/// A syllable lasts at least this many frames (100 ms).
const SYLLABLE: usize = 10;
/// The network leaves at least this share of a spoken frame's power.
const LEAST_KEPT: f32 = 0.5;
/// Sound this far (35 dB) below the loud frames, or within 10 dB of the quiet ones, is a pause.
const BELOW_LOUD: f32 = 3e-4;
const ABOVE_QUIET: f32 = 10.0;
/// A struck object is loudest in its first frames. A syllable keeps this share of that power later.
const ATTACK_FRAMES: usize = 5;
const LEAST_SUSTAIN: f32 = 0.5;

/// The bands below 220 Hz are left out: the network can take a gust of rumble for a voice's.
const RUMBLE_BANDS: usize = 7;
/// A syllable's vowel puts this share of its power below 1 kHz. A rattle, which the network can take
/// for a whisper, does not.
const VOWEL_BANDS: usize = 32;
const LEAST_VOWEL: f32 = 0.15;

/// A frame's power, the part below 1 kHz, and what the untaught network would leave of it.
#[derive(Clone, Copy)]
pub struct Heard {
    pub power: f32,
    low: f32,
    pub kept: f32,
}

impl Heard {
    pub fn new(power: &Bands, gains: &[f32]) -> Self {
        let mut power = *power;
        power[..RUMBLE_BANDS].fill(0.0);
        let kept: Bands = std::array::from_fn(|band| power[band] * gains[band] * gains[band]);
        Self {
            power: crate::bands::total(&power),
            low: crate::bands::total(&power[..VOWEL_BANDS]),
            kept: crate::bands::total(&kept),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Pause,
    Noise,
    Speech,
}

/// The network alone would take some unfamiliar noises for speech, and those are the ones most
/// worth teaching. So speech must also last, have a vowel, and not merely decay.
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
    let is_kept = |frame: &Heard| frame.power > audible && frame.kept > frame.power * LEAST_KEPT;
    let peak = |frames: &[Heard]| frames.iter().map(|frame| frame.power).fold(0.0, f32::max);

    let mut activity = Vec::with_capacity(frames.len());
    for run in frames.chunk_by(|a, b| is_kept(a) == is_kept(b)) {
        let start = activity.len();
        let is_speech = is_kept(&run[0])
            && run.len() >= SYLLABLE
            && run
                .iter()
                .map(|frame| frame.low - frame.power * LEAST_VOWEL)
                .sum::<f32>()
                > 0.0
            && peak(&run[ATTACK_FRAMES + 2..])
                > LEAST_SUSTAIN * peak(&frames[start..start + ATTACK_FRAMES]);
        activity.extend(run.iter().map(|frame| match is_speech {
            true => Activity::Speech,
            false if frame.power > audible => Activity::Noise,
            false => Activity::Pause,
        }));
    }
    activity
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bands::BANDS;

    #[test]
    fn a_lasting_sound_that_the_network_keeps_is_speech_only_with_a_vowel() {
        for (loudest, expected) in [(16, Activity::Speech), (50, Activity::Noise)] {
            let mut power = [1e-6; BANDS];
            let mut frames = vec![Heard::new(&power, &[1.0; BANDS]); 60];
            power[loudest] = 1.0;
            frames[20..40].fill(Heard::new(&power, &[1.0; BANDS]));
            assert!(
                activity(&frames)[20..40] == [expected; 20],
                "band {loudest}"
            );
        }
    }
}
