//! Input that real recorders produce, and that breaks careless signal processing.

use crate::audio::*;

/// Checks that each method still cleans the talk about as well when it follows `before`.
fn does_not_spoil(what: &str, before: &[f32], most_lost_db: f64) {
    for method in QUICK {
        let output = clean(&[before, &TALK].concat(), &taught(method));
        assert!(
            output.iter().all(|sample| sample.is_finite()),
            "{method} after {what}"
        );
        let score = |output: &[f32]| snr_db(&SPEECH[2 * SECOND..], &output[2 * SECOND..]);
        let lost = score(&clean(&TALK, &taught(method))) - score(&output[before.len()..]);
        assert!(
            lost < most_lost_db,
            "{method} loses {lost:.1} dB after {what}"
        );
    }
}

#[test]
fn corrupt_samples_count_as_zero() {
    for method in QUICK {
        let mut input = TALK[..3 * SECOND].to_vec();
        input[SECOND] = 0.0;
        let expected = clean(&input, &taught(method));
        for corrupt in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, 1e-40] {
            input[SECOND] = corrupt;
            assert!(
                clean(&input, &taught(method)) == expected,
                "{method} with {corrupt}"
            );
        }
    }
}

#[test]
fn silence_and_denormals_spoil_nothing() {
    does_not_spoil("silence", &[0.0; 66_000], 0.1);
    does_not_spoil("denormals", &[1e-40; 66_000], 0.1);
    does_not_spoil(
        "speech and silence",
        &[&TALK[..44_000], &[0.0; 220_000]].concat(),
        1.0,
    );
}

#[test]
fn overloads_spoil_nothing() {
    let clipped: Vec<f32> = TALK[..44_000]
        .iter()
        .map(|sample| (sample * 30.0).clamp(-1.0, 1.0))
        .collect();
    does_not_spoil("clipping", &clipped, 2.5);
    let mut spiked = TALK[..44_000].to_vec();
    spiked[30_000] = 9e5;
    does_not_spoil("a spike", &spiked, 2.5);
}

#[test]
fn any_mixture_of_extremes_gives_finite_output() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut input = Vec::new();
    while input.len() < 8 * SECOND {
        let (level, len) = (
            [0.0, 2e-10, 1e-5, 1.0, 3e5][rng.usize(..5)],
            rng.usize(..SECOND / 2),
        );
        input.extend(if rng.bool() {
            hiss(len, level, rng.u64(..))
        } else {
            vec![level; len]
        });
    }
    for method in declack::Method::ALL {
        assert!(
            clean(&input, &taught(method))
                .iter()
                .all(|sample| sample.abs() < 1e8),
            "{method}"
        );
    }
}

#[test]
fn a_constant_offset_is_removed_and_changes_nothing_else() {
    for method in QUICK {
        let offset: Vec<f32> = TALK.iter().map(|sample| sample + 0.3).collect();
        let inner = SECOND / 10..TALK.len() - SECOND / 10;
        let [plain, shifted] = [&*TALK, &offset].map(|input| clean(input, &taught(method)));
        let likeness = snr_db(&plain[inner.clone()], &shifted[inner]);
        assert!(likeness > 30.0, "{method}: {likeness:.1} dB");
    }
}

#[test]
fn level_does_not_matter() {
    for method in QUICK {
        let expected = clean(&TALK, &taught(method));
        for gain in [1e-3, 0.0316, 30.0] {
            let output = scaled(&clean(&scaled(&TALK, gain), &taught(method)), 1.0 / gain);
            let likeness = snr_db(&expected, &output);
            assert!(
                likeness > 35.0,
                "{method} at a gain of {gain}: {likeness:.1} dB"
            );
        }
    }
}
