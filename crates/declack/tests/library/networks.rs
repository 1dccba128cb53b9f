//! What only the networks remove, and loading their models.

use declack::{Cleaner, Config, Controls, Method, Model, ModelError, Stream};

use crate::audio::*;
use crate::sounds::*;

const NEURAL: &[u8] = include_bytes!("../../data/neural.model");
const STUDIO: &[u8] = include_bytes!("../../data/studio.model");

fn untaught(method: Method) -> Config {
    Config {
        method,
        ..Config::default()
    }
}

#[test]
fn a_machine_stays_down_through_minutes_without_speech() {
    let mut input = vacuum_cleaner(150 * SECOND);
    let spoken = plus(&input, &SPEECH);
    input[..spoken.len()].copy_from_slice(&spoken);
    for method in [Method::Studio, Method::Neural] {
        let output = clean(&input, &untaught(method));
        let parts = input.chunks(5 * SECOND).zip(output.chunks(5 * SECOND));
        let pause = parts.skip(spoken.len() / (5 * SECOND) + 1);
        let changes: Vec<f64> = pause
            .map(|(input, output)| change_db(input, output))
            .collect();
        assert!(
            changes.iter().all(|&change| change < -20.0),
            "{method}: {changes:.0?}"
        );
    }
}

#[test]
fn studio_removes_typing_over_music() {
    let tune = scaled(&music(SPEECH.len()), 0.3);
    let (wanted, input) = (plus(&SPEECH, &tune), plus(&TALK, &tune));
    let gain = snr_db(&wanted, &clean(&input, &untaught(Method::Studio))) - snr_db(&wanted, &input);
    assert!(gain > 6.0, "{gain:.1} dB");
}

#[test]
fn music_goes_on_calls_and_when_asked() {
    let input = plus(&SPEECH, &scaled(&music(SPEECH.len()), 0.3));
    let mut asked = untaught(Method::Studio);
    asked.controls.remove_music = true;
    for config in [asked, untaught(Method::Neural)] {
        let gain = snr_db(&SPEECH, &clean(&input, &config)) - snr_db(&SPEECH, &input);
        assert!(gain > 5.0, "{}: {gain:.1} dB", config.method);
    }
}

#[test]
fn a_taught_ringtone_goes_though_it_is_music() {
    let lesson = plus(&ringtone(8 * SECOND), &hiss(8 * SECOND, 1e-4, 1));
    let config = Config {
        profiles: vec![declack::learn(&lesson, RATE, 1).unwrap()],
        ..untaught(Method::Studio)
    };
    let input = plus(&SPEECH, &ringtone(SPEECH.len()));
    let gain = snr_db(&SPEECH, &clean(&input, &config)) - snr_db(&SPEECH, &input);
    assert!(gain > 8.0, "{gain:.1} dB");
}

#[test]
fn a_loaded_model_runs_as_the_built_in_one_does() {
    let talk = &TALK[..3 * SECOND];
    for (bytes, method) in [
        (NEURAL.to_vec(), Method::Neural),
        ([NEURAL, STUDIO].concat(), Method::Studio),
    ] {
        let model = Model::from_bytes(&bytes).unwrap();
        assert_eq!(model.method(), method);
        let stream = Stream::with_model(RATE, 1, &model, &[], Controls::default()).unwrap();
        let cleaned = Cleaner::from(stream).clean_clip(talk, &mut |_| {}).unwrap();
        assert!(cleaned.samples == clean(talk, &untaught(method)));
    }
}

/// The model with one byte changed, and a checksum to match.
fn altered(at: usize, byte: u8) -> Vec<u8> {
    let mut bytes = NEURAL[..NEURAL.len() - 4].to_vec();
    bytes[at] = byte;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn place_after(name: &str) -> usize {
    let mut places = NEURAL.windows(name.len());
    places.position(|bytes| bytes == name.as_bytes()).unwrap() + name.len()
}

#[test]
fn a_wrong_model_says_what_is_wrong() {
    let refusal = |bytes: &[u8]| Model::from_bytes(bytes).unwrap_err();
    assert_eq!(refusal(&PROFILE.to_bytes()), ModelError::NotAModel);
    assert_eq!(refusal(&altered(8, 2)), ModelError::Version(2));
    assert_eq!(refusal(STUDIO), ModelError::Misplaced("studio".into()));
    assert_eq!(
        refusal(&[NEURAL, STUDIO, &[0]].concat()),
        ModelError::TooLong
    );
    for len in (8..NEURAL.len()).step_by(9_973) {
        assert_eq!(refusal(&NEURAL[..len]), ModelError::Damaged);
    }
    let renamed = altered(place_after("tier.mixing") - 1, b'G');
    assert_eq!(refusal(&renamed), ModelError::Array("tier.mixing".into()));
    // After its name come two bytes and one size, then the first float, whose top byte is changed.
    let huge = altered(place_after("taught.no_node") + 9, 0x7f);
    assert_eq!(refusal(&huge), ModelError::Array("taught.no_node".into()));
    let retrained = [
        &altered(
            place_after("taught.no_node") + 6,
            !NEURAL[place_after("taught.no_node") + 6],
        ),
        STUDIO,
    ]
    .concat();
    assert_eq!(refusal(&retrained), ModelError::Misplaced("studio".into()));
}
