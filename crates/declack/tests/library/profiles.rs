use declack::{Config, Method, Profile, ProfileError};

use crate::audio::*;

const VERSION_AT: usize = 8;
const HITS_AT: usize = 28;

fn resealed(mut body: Vec<u8>) -> Vec<u8> {
    body.extend(crc32fast::hash(&body).to_le_bytes());
    body
}

/// The file up to the end of its hits, without the cache or the checksum.
fn observations(bytes: &[u8]) -> Vec<u8> {
    let hits = u16::from_le_bytes([bytes[HITS_AT - 2], bytes[HITS_AT - 1]]);
    bytes[..(0..hits).fold(HITS_AT, |at, _| at + 1 + usize::from(bytes[at]) * 128)].to_vec()
}

fn cleaned_with(method: Method, bytes: &[u8]) -> Vec<f32> {
    let profiles = vec![Profile::from_bytes(bytes).unwrap()];
    clean(
        &TALK,
        &Config {
            method,
            profiles,
            ..Config::default()
        },
    )
}

#[test]
fn a_saved_profile_cleans_as_the_original_does() {
    let bytes = PROFILE.to_bytes();
    assert!(Profile::from_bytes(&bytes).unwrap().to_bytes() == bytes);
    for method in [Method::Neural, Method::Graph] {
        assert!(
            cleaned_with(method, &bytes) == clean(&TALK, &taught(method)),
            "{method}"
        );
    }
}

#[test]
fn a_fit_is_stored_only_when_asked_for_and_survives_saving() {
    let (plain, fitted) = (PROFILE.to_bytes(), Method::Graph.fit(&PROFILE).to_bytes());
    assert!(PROFILE.to_bytes() == resealed(observations(&plain)));
    assert!(Method::Neural.fit(&PROFILE).to_bytes() == plain);
    assert!(fitted.len() > plain.len() && observations(&fitted) == observations(&plain));
    assert!(cleaned_with(Method::Graph, &fitted) == clean(&TALK, &taught(Method::Graph)));

    let foreign = resealed([&observations(&plain)[..], b"\xff\xffof another release"].concat());
    for bytes in [fitted, foreign] {
        assert!(Profile::from_bytes(&bytes).unwrap().to_bytes() == bytes);
    }
}

#[test]
fn a_missing_or_outdated_cache_is_rebuilt() {
    let hits = observations(&PROFILE.to_bytes());
    for cache in [&[][..], b"\xff\xffof another release"] {
        let bytes = resealed([&hits, cache].concat());
        assert!(cleaned_with(Method::Graph, &bytes) == clean(&TALK, &taught(Method::Graph)));
    }
}

#[test]
fn a_file_of_format_1_opens_whole() {
    let bytes = include_bytes!("../data/format-1.declack");
    let summary = Profile::from_bytes(bytes).unwrap().summary();
    assert_eq!((summary.hits, summary.bandwidth_hz), (60, 11_025.0));
    for method in [Method::Neural, Method::Graph] {
        let gain = snr_db(&SPEECH, &cleaned_with(method, bytes)) - snr_db(&SPEECH, &TALK);
        assert!(gain > 4.0, "{method} gains {gain:.1} dB");
    }
}

#[test]
fn damage_and_newer_versions_are_refused() {
    let (bytes, mut rng) = (PROFILE.to_bytes(), fastrand::Rng::with_seed(1));
    let refusal = |bytes: &[u8]| Profile::from_bytes(bytes).unwrap_err();
    assert_eq!(refusal(b"RIFF and so on"), ProfileError::NotAProfile);
    for _ in 0..100 {
        let (mut flipped, at) = (bytes.clone(), rng.usize(VERSION_AT + 2..bytes.len()));
        flipped[at] ^= 1 << rng.u8(..8);
        assert!(matches!(refusal(&flipped), ProfileError::Damaged(_)));
        assert!(matches!(refusal(&bytes[..at]), ProfileError::Damaged(_)));
    }
    let mut newer = bytes.clone();
    newer[VERSION_AT] = 2;
    assert_eq!(refusal(&newer), ProfileError::Newer(2));
    assert_eq!(
        refusal(&[&bytes[..], &[0; 1_000_000]].concat()),
        ProfileError::TooLarge
    );
}

#[test]
fn the_smallest_and_emptiest_profiles_are_harmless() {
    for step in [0, 1, 255] {
        let header = &PROFILE.to_bytes()[..HITS_AT - 2];
        let bytes = resealed([header, &[1, 0, 1], &[step; 128]].concat());
        for method in QUICK {
            let likeness = snr_db(&TALK, &cleaned_with(method, &bytes));
            assert!(
                likeness > 0.0,
                "{method} with hits of {step}: {likeness:.1} dB"
            );
        }
    }
}
