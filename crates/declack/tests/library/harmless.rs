//! The methods leave speech alone.

use std::f32::consts::TAU;

use declack::{Method, Stream};

use crate::audio::*;

/// Two resonances over a pulse train with a voice's slight unsteadiness.
fn held_vowel(len: usize, pitch_hz: f32) -> Vec<f32> {
    let mut phase = 0.0;
    let sample = |n: usize| {
        let time = n as f32 / RATE as f32;
        let hz =
            pitch_hz * (1.0 + 0.008 * (TAU * 5.3 * time).sin() + 0.004 * (TAU * 1.1 * time).sin());
        phase = (phase + hz / RATE as f32).fract();
        let partial = |k: u16| {
            let peak = |centre: f32, width: f32| {
                1.0 / (1.0 + ((f32::from(k) * hz - centre) / width).powi(2)).sqrt()
            };
            (peak(700.0, 70.0) + 0.6 * peak(1200.0, 90.0) + 0.3 * peak(2600.0, 140.0))
                / f32::from(k)
                * (TAU * phase * f32::from(k)).sin()
        };
        0.3 * (time * 20.0).min(1.0) * (1..30).map(partial).sum::<f32>()
    };
    (0..len).map(sample).collect()
}

#[test]
fn clean_speech_comes_through() {
    for (method, least_db) in [
        (Method::Neural, 25.0),
        (Method::Graph, 20.0),
        (Method::OmLsa, 20.0),
    ] {
        let likeness = snr_db(&SPEECH, &clean(&SPEECH, &taught(method)));
        assert!(likeness > least_db, "{method}: {likeness:.1} dB");
    }
}

#[test]
fn onsets_after_digital_silence_come_through() {
    let (step, span) = (SECOND / 50, SECOND / 10);
    let is_onset = |&start: &usize| {
        energy(&SPEECH[start..][..step]) > 20.0 * energy(&SPEECH[start - step..start])
            && energy(&SPEECH[start..][..span]) > energy(&SPEECH) / 2000.0
    };
    let change = |start: usize| {
        let input = [&[0.0; SECOND][..], &SPEECH[start..][..SECOND]].concat();
        change_db(
            &input[SECOND..][..span],
            &clean(&input, &taught(Method::Neural))[SECOND..][..span],
        )
    };
    let starts = (2 * step..SPEECH.len() - SECOND).step_by(step);
    let changes: Vec<f64> = starts.filter(is_onset).map(change).collect();
    // A lone burst with nothing before it, and no vowel within the look-ahead, can pass for a click.
    let harmed = changes.iter().filter(|&&change| change < -2.0).count();
    assert!(
        changes.len() > 15 && harmed * 9 <= changes.len(),
        "{changes:.1?}"
    );
}

#[test]
fn a_held_vowel_is_not_taken_for_hum() {
    for pitch_hz in [110.0, 220.0] {
        let vowel = [vec![0.0; SECOND / 2], held_vowel(5 * SECOND, pitch_hz)].concat();
        let output = clean(
            &plus(&vowel, &hiss(vowel.len(), 1e-3, 1)),
            &taught(Method::Neural),
        );
        let change = change_db(&vowel[4 * SECOND..], &output[4 * SECOND..]);
        assert!(
            change > -1.0,
            "at {pitch_hz} Hz it changes by {change:.1} dB"
        );
    }
}

#[test]
fn a_whisper_comes_through() {
    // Flipping blocks of 3 ms at random keeps the formants and loses the pitch.
    let mut rng = fastrand::Rng::with_seed(2);
    let bright: Vec<f32> = SPEECH
        .windows(2)
        .map(|pair| pair[1] - 0.97 * pair[0])
        .collect();
    let mut whisper = vec![0.0; bright.len()];
    for start in (0..bright.len() - 200).step_by(32) {
        let (sign, shift) = (if rng.bool() { 1.0 } else { -1.0 }, rng.usize(..64));
        for n in 0..128 {
            whisper[start + n] +=
                sign * bright[start + shift + n] * (TAU / 256.0 * n as f32).sin().powi(2);
        }
    }
    let change = change_db(&whisper, &clean(&whisper, &taught(Method::Neural)));
    assert!(change > -1.5, "{change:.1} dB");
}

#[test]
fn an_hour_ends_as_it_began() {
    let talk = &TALK[..TALK.len() / 220 * 220];
    let mut stream = Stream::new(RATE, 1, &taught(Method::Neural)).unwrap();
    let mut scores = Vec::new();
    for _ in 0..3600 * SECOND / talk.len() {
        let mut block = talk.to_vec();
        stream.process(&mut block).unwrap();
        scores.push(snr_db(
            &SPEECH[..talk.len() - stream.latency()],
            &block[stream.latency()..],
        ));
    }
    assert!(
        scores.iter().all(|score| (score - scores[0]).abs() < 1.0),
        "{scores:.1?}"
    );
}
