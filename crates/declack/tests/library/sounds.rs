//! Voices, music and machines, made here by other recipes than training's.

use std::f32::consts::TAU;

use crate::audio::*;

fn seconds(n: usize) -> f32 {
    n as f32 / RATE as f32
}

/// Harmonics of a changing pitch, each at the level that `timbre` gives its number and frequency.
fn harmonics(
    len: usize,
    pitch_hz: impl Fn(f32) -> f32,
    timbre: impl Fn(f32, f32) -> f32,
) -> Vec<f32> {
    let mut phase = 0.0;
    let sample = |n: usize| {
        let hz = pitch_hz(seconds(n));
        phase = (phase + hz / RATE as f32).fract();
        let numbers = (1..30u8).map(f32::from).take_while(|k| k * hz < 9_000.0);
        let sum: f32 = numbers
            .map(|k| timbre(k, k * hz) * (TAU * phase * k).sin())
            .sum();
        sum * (seconds(n) * 20.0).min(1.0)
    };
    (0..len).map(sample).collect()
}

fn open_vowel(number: f32, hz: f32) -> f32 {
    let peak = |centre: f32, width: f32| 1.0 / (1.0 + ((hz - centre) / width).powi(2)).sqrt();
    0.3 * (peak(700.0, 70.0) + 0.6 * peak(1200.0, 90.0) + 0.3 * peak(2600.0, 140.0)) / number
}

/// A voice's slight vibrato and drift.
fn unsteady(time: f32) -> f32 {
    1.0 + 0.008 * (TAU * 5.3 * time).sin() + 0.004 * (TAU * 1.1 * time).sin()
}

pub fn held_vowel(len: usize, pitch_hz: f32) -> Vec<f32> {
    harmonics(len, |time| pitch_hz * unsteady(time), open_vowel)
}

pub fn whistling(len: usize) -> Vec<f32> {
    let tune =
        |time: f32| 1400.0 * (0.2 * (4.0 * (TAU * 0.6 * time).sin()).tanh()).exp() * unsteady(time);
    harmonics(len, tune, |number, _| 0.1 / number.powi(6))
}

/// Five high syllables a second, each falling in pitch.
pub fn laughter(len: usize) -> Vec<f32> {
    let pitch =
        |time: f32| 520.0 * (1.0 - 0.2 * (5.0 * time).fract() - 0.15 * (time / 1.6).fract());
    let voice = plus(&harmonics(len, pitch, open_vowel), &hiss(len, 0.002, 5));
    let syllable = |(n, sample): (usize, &f32)| sample * (TAU * 5.0 * seconds(n)).sin().max(0.05);
    voice.iter().enumerate().map(syllable).collect()
}

/// Adds a note whose higher partials die sooner.
fn pluck(track: &mut [f32], hz: f32, level: f32) {
    for (n, sample) in track.iter_mut().take(SECOND).enumerate() {
        let time = seconds(n);
        let partial = |k: u8| {
            (TAU * hz * f32::from(k) * time).sin() * (-time * f32::from(k + 2)).exp() / f32::from(k)
        };
        *sample +=
            level * (1..7).map(partial).sum::<f32>() * (time * 300.0).min(1.0) * (1.0 - time);
    }
}

/// Broken chords over a bass, with a drum and a cymbal.
pub fn music(len: usize) -> Vec<f32> {
    let (mut track, beat) = (vec![0.0; len], SECOND / 4);
    let cymbal = hiss(beat / 2, 0.01, 6);
    for (step, start) in (0..len).step_by(beat).enumerate() {
        let (root, rest) = ([0.0, 5.0, 7.0, -3.0][step / 8 % 4], &mut track[start..]);
        let hz = |semitones: f32| 262.0 * ((root + semitones) / 12.0).exp2();
        pluck(rest, hz([0.0, 7.0, 12.0, 16.0][step % 4]), 0.05);
        if step % 2 == 0 {
            pluck(rest, hz(-24.0), 0.07);
        }
        for (n, (sample, pair)) in rest.iter_mut().zip(cymbal.windows(2)).enumerate() {
            let drum = if step % 4 == 0 {
                0.15 * (TAU * 60.0 * seconds(n)).sin()
            } else {
                0.0
            };
            *sample += (drum + pair[1] - pair[0]) * (-40.0 * seconds(n)).exp();
        }
    }
    track
}

/// Five plucked notes, then a gap, again and again.
pub fn ringtone(len: usize) -> Vec<f32> {
    let mut track = vec![0.0; len];
    for (step, start) in (0..len).step_by(SECOND / 6).enumerate() {
        if let Some(hz) = [988.0, 784.0, 1175.0, 988.0, 1319.0].get(step % 9) {
            pluck(&mut track[start..], *hz, 0.06);
        }
    }
    track
}

/// A motor's whine over rushing air.
pub fn vacuum_cleaner(len: usize) -> Vec<f32> {
    let motor = harmonics(
        len,
        |time| 410.0 + 0.4 * time.sin(),
        |number, _| 0.004 / number,
    );
    let mut low = 0.0;
    let air = hiss(len, 0.02, 7).into_iter().map(|sample| {
        low += 0.3 * (sample - low);
        low
    });
    plus(&motor, &air.collect::<Vec<_>>())
}
