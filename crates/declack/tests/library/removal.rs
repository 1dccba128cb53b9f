//! The methods remove what they should.

use declack::{Config, Method};

use crate::audio::*;

#[test]
fn keystrokes_go_at_every_rate_with_one_profile() {
    for rate in [8_000, 16_000, 44_100, 96_000] {
        let [talk, speech] =
            [&TALK, &SPEECH].map(|samples| resampled(&samples[..4 * SECOND], rate));
        for (method, least_db) in [
            (Method::Studio, 7.0),
            (Method::Neural, 7.0),
            (Method::Graph, 4.0),
        ] {
            let output = declack::clean(&talk, rate, 1, &taught(method)).unwrap();
            let gain = snr_db(&speech, &output) - snr_db(&speech, &talk);
            assert!(gain > least_db, "{method} at {rate} Hz gains {gain:.1} dB");
        }
    }
}

#[test]
fn keystrokes_go_untaught_and_with_several_profiles() {
    let other = declack::learn(&KEYBOARD, 8_000, 1).unwrap();
    for method in [Method::Studio, Method::Neural, Method::Graph] {
        for profiles in [vec![], vec![other.clone(), PROFILE.clone()]] {
            let config = Config {
                method,
                profiles,
                ..Config::default()
            };
            let gain = snr_db(&SPEECH, &clean(&TALK, &config)) - snr_db(&SPEECH, &TALK);
            assert!(
                gain > 4.0,
                "{method} with {} profiles gains {gain:.1} dB",
                config.profiles.len()
            );
        }
    }
}

#[test]
fn steady_noise_goes() {
    let noise = hiss(SPEECH.len(), 0.02, 1);
    for method in QUICK {
        let change = change_db(
            &noise[2 * SECOND..],
            &clean(&noise, &taught(method))[2 * SECOND..],
        );
        assert!(
            change < -12.0,
            "{method} lowers noise alone by {change:.1} dB"
        );
        // At an SNR of 10 dB, the published graph takes nearly as much speech as noise.
        let faint_db = if method == Method::Graph2012 {
            0.0
        } else {
            3.0
        };
        for (loudness, least_db) in [(1.0, faint_db), (2.5, 6.0)] {
            let noisy = plus(&SPEECH, &scaled(&noise, loudness));
            let gain = snr_db(&SPEECH, &clean(&noisy, &taught(method))) - snr_db(&SPEECH, &noisy);
            assert!(gain > least_db, "{method} gains {gain:.1} dB");
        }
    }
}

#[test]
fn keeping_the_background_removes_only_the_hits() {
    let room = hiss(TALK.len() + 2 * SECOND, 0.003, 2);
    let pad = |samples: &[f32]| plus(&[samples, &[0.0; 2 * SECOND]].concat(), &room);
    let (noisy, wanted) = (pad(&TALK), pad(&SPEECH));
    for method in [Method::Studio, Method::Neural, Method::Graph] {
        let output = clean(&noisy, &keeping_background(method));
        let gain = snr_db(&wanted, &output) - snr_db(&wanted, &noisy);
        assert!(gain > 4.0, "{method} gains {gain:.1} dB");
        let after = TALK.len() + SECOND / 2..noisy.len() - SECOND / 10;
        assert!(
            output[after.clone()] == noisy[after],
            "{method} changes the room tone"
        );
        let levels = output
            .chunks_exact(SECOND / 20)
            .zip(room.chunks_exact(SECOND / 20));
        let deepest = levels
            .map(|(output, room)| change_db(room, output))
            .fold(0.0, f64::min);
        assert!(deepest > -5.0, "{method} leaves a hole of {deepest:.1} dB");
    }
}
