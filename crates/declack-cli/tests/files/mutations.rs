//! Seeded fuzzing. For a longer run: `DECLACK_FUZZ_ROUNDS=50 cargo test --release mutations`.

use declack::{Config, Method, Profile};
use fastrand::Rng;

use crate::support::*;

fn rounds() -> std::ops::Range<u64> {
    0..std::env::var("DECLACK_FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// A few changes, most of them near the ends, where headers and indexes are.
fn mutate(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let reach = bytes.len().min(1 << random.usize(5..11));
        let near = random.usize(..reach);
        let at = [
            near,
            near,
            bytes.len() - 1 - near,
            random.usize(..bytes.len()),
        ][random.usize(..4)];
        let end = bytes.len().min(at + (1 << random.usize(..4)));
        match random.u8(..7) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 => bytes[at] = random.u8(..),
            2 => bytes[at..end].fill(0),
            3 => bytes[at..end].fill(0xff),
            4 => random.fill(&mut bytes[at..end]),
            5 => bytes.insert(at, random.u8(..)),
            _ => bytes.truncate(at + 1),
        }
    }
    bytes
}

#[test]
#[ignore = "needs ffmpeg"]
fn no_audio_file_causes_a_panic() {
    let seeds = Scratch::with_samples();
    let files = [
        "-rf64 always -write_bext 1 a.wav",
        "-ac 3 -c:a pcm_s24le b.wav",
        "a.flac",
        "a.aiff",
        "a.caf",
        "a.mp3",
        "a.ogg",
        "a.opus",
        "a.m4a",
        "-c:a alac b.m4a",
        "a.webm",
        "-ac 4 b.ogg",
        "-c:a alac b.caf",
        "-c:a flac a.mka",
    ];
    seeds.ffmpeg(&format!(
        "-ss 1 -t 0.1 -i talk.flac {}",
        files
            .map(|file| format!("-metadata title=Seed {file}"))
            .join(" ")
    ));
    let names = files.map(|file| file.rsplit(' ').next().unwrap());
    for round in rounds() {
        let (scratch, mut random) = (Scratch::new(), Rng::with_seed(round));
        for (name, count) in names
            .iter()
            .flat_map(|name| (0..60).map(move |count| (name, count)))
        {
            scratch.write(
                &format!("in/{name}-{count}.wav"),
                mutate(&seeds.read(name), &mut random),
            );
        }
        let format = ["wav", "flac"][round as usize % 2];
        let run = scratch
            .without_ffmpeg(&format!(
                "clean in -o out --format {format} --json --method omlsa"
            ))
            .fails(1, &[]);
        assert!(
            !run.stderr.contains("panicked"),
            "round {round}: {}",
            run.stderr
        );
        let report = run.json();
        assert_eq!(report["files"].as_array().unwrap().len(), names.len() * 60);
        assert_eq!(report["cleaned"], scratch.files("out").len());
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn any_profile_that_loads_gives_finite_audio() {
    let scratch = Scratch::with_samples();
    let original = scratch
        .declack("learn keyboard.flac --to 3 -o -")
        .ok()
        .stdout;
    let talk = &scratch.samples("talk.flac")[4_000..10_000];
    for round in rounds() {
        let (mut random, mut loaded) = (Rng::with_seed(round), 0);
        for count in 0..200 {
            let mut bytes = mutate(&original[..original.len() - 4], &mut random);
            // Whole hits of silence or of full scale, which single changes would never make.
            if let Some(part) = bytes.get_mut(30..).filter(|_| count % 8 == 0) {
                let level = [0, 255, random.u8(..)][count / 8 % 3];
                part.iter_mut()
                    .filter(|byte| **byte > 40)
                    .for_each(|byte| *byte = level);
            }
            // With the right checksum, the change gets through to the rest of the reader.
            bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
            let Ok(profile) = Profile::from_bytes(&bytes) else {
                continue;
            };
            loaded += 1;
            profile.summary();
            let method = Method::ALL[loaded % Method::ALL.len()];
            let config = Config {
                method,
                profiles: vec![profile],
                ..Config::default()
            };
            let cleaned =
                declack::clean(talk, [8_000, 22_050, 48_000][random.usize(..3)], 1, &config)
                    .unwrap();
            assert!(
                cleaned.iter().all(|sample| sample.abs() < 4.0),
                "round {round}, case {count}, {method}"
            );
        }
        assert!(
            (10..200).contains(&loaded),
            "{loaded} of the changed profiles loaded"
        );
    }
}
