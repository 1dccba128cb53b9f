//! The methods leave wanted sounds alone.

use std::f32::consts::TAU;

use declack::{Method, Stream};

use crate::audio::*;
use crate::sounds::*;

const NETWORKS: [Method; 2] = [Method::Studio, Method::Neural];

#[test]
fn clean_speech_comes_through() {
    for (method, least_db) in [
        (Method::Studio, 25.0),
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
    for method in NETWORKS {
        let change = |start: usize| {
            let input = [&[0.0; SECOND][..], &SPEECH[start..][..SECOND]].concat();
            change_db(
                &input[SECOND..][..span],
                &clean(&input, &taught(method))[SECOND..][..span],
            )
        };
        let starts = (2 * step..SPEECH.len() - SECOND).step_by(step);
        let changes: Vec<f64> = starts.filter(is_onset).map(change).collect();
        // With no vowel inside its look-ahead, `neural` may dull one lone burst as if it were a click.
        let dulled = changes.iter().filter(|&&change| change < -2.0).count();
        assert!(
            changes.len() > 15
                && dulled <= usize::from(method == Method::Neural)
                && changes.iter().all(|&change| change > -6.0),
            "{method}: {changes:.1?}"
        );
    }
}

#[test]
fn held_notes_whistling_and_laughter_come_through() {
    let len = 5 * SECOND;
    let notes =
        [110.0, 220.0, 440.0, 660.0, 880.0].map(|hz| (format!("{hz} Hz"), held_vowel(len, hz)));
    let others = [
        ("whistling".into(), whistling(len)),
        ("laughter".into(), laughter(len)),
    ];
    for (name, voice) in notes.into_iter().chain(others) {
        let voice = [vec![0.0; SECOND / 2], voice].concat();
        for method in NETWORKS {
            let output = clean(&plus(&voice, &hiss(voice.len(), 1e-3, 1)), &taught(method));
            let halves = voice
                .chunks(SECOND / 2)
                .zip(output.chunks(SECOND / 2))
                .skip(1);
            let changes: Vec<f64> = halves
                .map(|(voice, output)| change_db(voice, output))
                .collect();
            assert!(
                changes.iter().all(|&change| change > -2.0),
                "{method}, {name}: {changes:.1?}"
            );
        }
    }
}

#[test]
fn music_comes_through_studio_and_when_the_background_is_kept() {
    let tune = music(SPEECH.len());
    for input in [plus(&scaled(&tune, 0.3), &SPEECH), tune] {
        for config in [
            taught(Method::Studio),
            keeping_background(Method::Studio),
            keeping_background(Method::Neural),
        ] {
            let likeness = snr_db(&input, &clean(&input, &config));
            assert!(
                likeness > 18.0,
                "{} {:?}: {likeness:.1} dB",
                config.method,
                config.controls
            );
        }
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
    for method in NETWORKS {
        let change = change_db(&whisper, &clean(&whisper, &taught(method)));
        assert!(change > -1.5, "{method}: {change:.1} dB");
    }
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
