use declack::{Config, LearnError, Lesson, Method, learn};

use crate::audio::*;
use crate::sounds::*;

/// A lesson of identical clicks, this many samples apart.
fn clicks(count: usize, gap: usize) -> Vec<f32> {
    let mut samples = hiss(SECOND + count * gap, 1e-4, 1);
    for (index, start) in (0..count).map(|index| (index, SECOND / 2 + index * gap)) {
        for (n, burst) in hiss(1500, 0.2, index as u64).into_iter().enumerate() {
            samples[start + n] += burst * (n as f32 / -200.0).exp();
        }
    }
    samples
}

#[test]
fn separate_hits_and_fast_typing_are_counted() {
    for (count, gap) in [(12, SECOND / 2), (80, SECOND / 9)] {
        assert_eq!(
            learn(&clicks(count, gap), RATE, 1)
                .unwrap()
                .summary()
                .hits_found,
            count
        );
    }
}

#[test]
fn gusts_of_rumble_are_not_speech() {
    let (mut samples, mut low) = (clicks(12, SECOND / 2), [0.0; 3]);
    let noise = hiss(samples.len(), 1.0, 99);
    for (n, (sample, noise)) in samples.iter_mut().zip(noise).enumerate() {
        let gust = if n / SECOND % 2 == 1 { noise } else { 0.0 };
        low = [0, 1, 2].map(|pole| low[pole] + 0.015 * ([gust, low[0], low[1]][pole] - low[pole]));
        *sample += low[2];
    }
    assert!(learn(&samples, RATE, 1).unwrap().summary().hits_found >= 10);
}

#[test]
fn sounds_that_last_or_could_pass_for_a_voice_are_learned() {
    let (len, gap) = (8 * SECOND, vec![0.0; SECOND / 2]);
    let cries =
        [440.0, 470.0, 420.0, 450.0].map(|hz| [held_vowel(SECOND, hz), gap.clone()].concat());
    let sounds = [
        ("ringtone", ringtone(len)),
        ("music", music(len)),
        ("laughter", laughter(len)),
        ("cries", cries.concat()),
    ];
    for (name, sound) in sounds {
        let learned = learn(&plus(&sound, &hiss(sound.len(), 1e-4, 1)), RATE, 1);
        assert!(learned.is_ok(), "{name}: {learned:?}");
    }
}

#[test]
fn a_long_lesson_keeps_a_sample_and_stays_under_the_limit() {
    let profile = learn(&KEYBOARD.repeat(12), RATE, 1).unwrap();
    let summary = profile.summary();
    assert!(
        summary.hits < summary.hits_found && summary.hits > 60,
        "{summary:?}"
    );
    assert!(profile.to_bytes().len() < declack::Profile::MAX_BYTES);
}

#[test]
fn useless_recordings_say_what_is_wrong() {
    let refusal = |samples: &[f32]| learn(samples, RATE, 1).unwrap_err();
    assert_eq!(refusal(&[]), LearnError::Silent);
    assert_eq!(refusal(&[0.0; SECOND]), LearnError::Silent);
    assert_eq!(
        refusal(&hiss(5 * SECOND, 0.1, 2)),
        LearnError::TooFewHits {
            found: 0,
            needed: 3
        }
    );
    assert_eq!(
        refusal(&clicks(2, SECOND)),
        LearnError::TooFewHits {
            found: 2,
            needed: 3
        }
    );
    assert_eq!(refusal(&SPEECH), LearnError::MostlySpeech);
    assert_eq!(refusal(&TALK), LearnError::MostlySpeech);
}

#[test]
fn level_offset_and_wiring_do_not_change_what_is_found() {
    let quiet: Vec<f32> = KEYBOARD.iter().map(|sample| sample * 0.03 + 0.1).collect();
    let opposed: Vec<f32> = KEYBOARD
        .iter()
        .flat_map(|&sample| [0.0, sample, -sample])
        .collect();
    for (samples, channels) in [(quiet, 1), (opposed, 3)] {
        let found = learn(&samples, RATE, channels)
            .unwrap()
            .summary()
            .hits_found;
        assert!(found.abs_diff(PROFILE.summary().hits_found) <= 1, "{found}");
    }
}

#[test]
fn digital_silence_in_a_lesson_does_not_change_what_is_found() {
    let padded = [&[0.0; 5 * SECOND][..], &KEYBOARD, &[0.0; 3 * SECOND]].concat();
    let (ours, plain) = (
        learn(&padded, RATE, 1).unwrap().summary(),
        PROFILE.summary(),
    );
    assert!(
        ours.hits_found.abs_diff(plain.hits_found) <= 3,
        "{ours:?} against {plain:?}"
    );
    assert!(
        (ours.above_floor_db - plain.above_floor_db).abs() < 2.0,
        "{ours:?} against {plain:?}"
    );
}

#[test]
fn hits_are_found_in_the_pauses_of_speech() {
    let mut lesson = Lesson::in_pauses();
    lesson.begin(RATE, 1).unwrap();
    lesson
        .push(&[&TALK[..], &KEYBOARD[..5 * SECOND], &TALK].concat())
        .unwrap();
    let config = Config {
        method: Method::Graph,
        profiles: vec![lesson.finish().unwrap()],
        ..Config::default()
    };
    let [found, proper] =
        [config, taught(Method::Graph)].map(|config| snr_db(&SPEECH, &clean(&TALK, &config)));
    assert!(found > proper - 1.0, "{found:.1} dB against {proper:.1}");

    let mut lesson = Lesson::in_pauses();
    lesson.begin(RATE, 1).unwrap();
    lesson.push(&SPEECH).unwrap();
    assert!(matches!(
        lesson.finish(),
        Err(LearnError::TooFewHits { .. })
    ));
}

#[test]
fn a_profile_does_not_hold_the_order_of_the_hits() {
    // Whole hops apart and over digital silence, so that each hit is heard alike in either order.
    let hit = |seed: u64| -> Vec<f32> {
        let burst = hiss(200 + 60 * seed as usize, 0.2, seed);
        [
            vec![0.0; 4400],
            burst.iter().flat_map(|&sample| [sample, -sample]).collect(),
            vec![0.0; 4000 - 120 * seed as usize],
        ]
        .concat()
    };
    let learned = |order: [u64; 5]| learn(&order.map(hit).concat(), RATE, 1).unwrap().to_bytes();
    assert!(learned([0, 1, 2, 3, 4]) == learned([3, 1, 4, 0, 2]));
}
