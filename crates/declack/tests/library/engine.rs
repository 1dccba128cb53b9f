//! What the stream promises, whatever the method.

use declack::{Cleaner, Config, Controls, Error, Estimate, Method, Output, Stream};
use proptest::prelude::*;

use crate::audio::*;

fn with(controls: Controls) -> Config {
    Config {
        controls,
        ..taught(Method::Neural)
    }
}

#[test]
fn block_size_and_reset_change_nothing() {
    for method in Method::ALL {
        let mut stream = Stream::new(RATE, 1, &taught(method)).unwrap();
        let input = &TALK[..stream.latency() + 2 * SECOND];
        let whole = streamed(&mut stream, input, &[input.len()]);
        assert!(energy(&whole) > 0.0);
        for sizes in [&[1][..], &[32, 1999, 0, 441]] {
            stream.reset();
            let output = streamed(&mut stream, input, sizes);
            assert!(output == whole, "{method} in blocks of {sizes:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_way_in_gives_the_same_samples(
        method in prop::sample::select(&[Method::Studio, Method::Neural, Method::Graph, Method::LowRank, Method::OmLsa]),
        rate in prop_oneof![8_000..50_000u32, 8_000..=192_000u32],
        channels in 1..4usize,
        frames in prop_oneof![0..600usize, 0..20_000usize],
        blocks in block_sizes(),
    ) {
        let (config, input) = (taught(method), &TALK[SECOND..][..frames * channels]);
        let whole = declack::clean(input, rate, channels, &config).unwrap();
        let mut cleaner = Cleaner::new(rate, channels, &config).unwrap();
        prop_assert_eq!(whole.len(), input.len());
        prop_assert!(in_blocks(&mut cleaner, input, &blocks).samples == whole);

        let mut stream = Stream::new(rate, channels, &config).unwrap();
        let lag = stream.latency() * channels;
        let padded = [input, &vec![0.0; lag]].concat();
        let late = streamed(&mut stream, &padded, &blocks);
        prop_assert!(late[lag..] == whole);

        let mut planes = planar(&padded, channels);
        stream.reset();
        stream.process_planar(&mut planes).unwrap();
        prop_assert!(planes == planar(&late, channels));
    }
}

#[test]
fn the_default_method_depends_on_the_use() {
    let (plain, input) = (Config::default(), &TALK[..SECOND]);
    let named = |method| Config {
        method,
        ..Config::default()
    };
    assert!(clean(input, &plain) == clean(input, &named(Method::FOR_RECORDINGS)));
    let [default, neural, alone] = [
        Stream::new(RATE, 1, &plain),
        Stream::new(RATE, 1, &named(Method::Neural)),
        Stream::neural(RATE, 1, &[], plain.controls),
    ]
    .map(|stream| streamed(&mut stream.unwrap(), input, &[100]));
    assert!(default == neural && alone == neural);
}

#[test]
fn a_plug_in_hosts_highest_rate_is_cleaned() {
    let mut stream = Stream::neural(768_000, 1, &[], Controls::default()).unwrap();
    let noise = resampled(&hiss(SECOND, 0.05, 5), 768_000);
    let output = streamed(&mut stream, &noise, &[4096]);
    assert_eq!(stream.latency(), 23_040);
    assert!(change_db(&noise[500_000..], &output[500_000..]) < -12.0);
}

#[test]
fn latency_is_what_is_reported_at_every_rate() {
    let input = hiss(30_000, 0.1, 1);
    for rate in [
        8_000, 8_500, 11_025, 16_000, 22_050, 37_813, 44_100, 48_000, 96_000, 192_000,
    ] {
        for (method, most_ms) in [
            (Method::Neural, 30),
            (Method::Graph, 50),
            (Method::OmLsa, 20),
        ] {
            let controls = Controls {
                limit_db: 0.0,
                ..Controls::default()
            };
            let mut stream = Stream::new(
                rate,
                1,
                &Config {
                    method,
                    controls,
                    ..Config::default()
                },
            )
            .unwrap();
            let (latency, output) = (stream.latency(), streamed(&mut stream, &input, &[100]));
            assert!(
                latency * 1000 <= most_ms * rate as usize,
                "{method} at {rate} Hz"
            );
            assert!(
                output[latency..] == input[..input.len() - latency],
                "{method} at {rate} Hz"
            );
        }
    }
}

#[test]
fn clips_keep_their_length_and_have_no_lag() {
    for method in Method::ALL {
        for len in [0, 1, 479, 481, 5000] {
            let input = hiss(2 * len, 0.1, 2);
            let mut config = Config {
                method,
                ..Config::default()
            };
            assert_eq!(
                declack::clean(&input, 48_000, 2, &config).unwrap().len(),
                input.len()
            );
            config.controls.limit_db = 0.0;
            assert!(
                declack::clean(&input, 48_000, 2, &config).unwrap() == input,
                "{method}, {len}"
            );
        }
    }
}

#[test]
fn processing_never_allocates() {
    for method in Method::ALL {
        let mut stream = Stream::new(RATE, 2, &taught(method)).unwrap();
        let (mut samples, mut row) = (TALK.to_vec(), vec![0.0; stream.bins()]);
        let controls = Controls {
            keep_background: method.finds_transients(),
            ..Controls::default()
        };
        let len = samples.len() / 2 * 2;
        assert_no_alloc::assert_no_alloc(|| {
            let mut observer = |frame: &declack::Frame| {
                for what in Estimate::ALL {
                    frame.estimate(what, &mut row);
                }
            };
            stream
                .process_observed(&mut samples[..len], &mut observer)
                .unwrap();
            stream.set_controls(controls).unwrap();
            stream.reset();
            stream.process_channel(1, &mut samples[..SECOND]).unwrap();
        });
        assert_eq!(assert_no_alloc::violation_count(), 0, "{method}");
    }
}

#[test]
fn channels_are_independent_and_a_silent_one_stays_silent() {
    for method in QUICK {
        let talk = &TALK[..3 * SECOND];
        let stereo: Vec<f32> = talk.iter().flat_map(|&sample| [0.0, sample]).collect();
        let output = declack::clean(&stereo, RATE, 2, &taught(method)).unwrap();
        assert!(
            output.iter().step_by(2).all(|&sample| sample == 0.0),
            "{method}"
        );
        assert!(
            output[1..]
                .iter()
                .step_by(2)
                .eq(&clean(talk, &taught(method))),
            "{method}"
        );
    }
}

#[test]
fn cleaned_and_removed_add_up_to_the_input() {
    let [cleaned, removed, bypass] =
        [Output::Cleaned, Output::Removed, Output::Bypass].map(|output| {
            clean(
                &TALK,
                &with(Controls {
                    output,
                    ..Controls::default()
                }),
            )
        });
    assert!(snr_db(&TALK, &plus(&cleaned, &removed)) > 130.0);
    assert!(bypass == *TALK);
}

#[test]
fn the_limit_bounds_how_far_noise_falls() {
    let noise = hiss(3 * SECOND, 0.05, 3);
    for limit_db in [3.0, 12.0] {
        let output = clean(
            &noise,
            &with(Controls {
                limit_db,
                ..Controls::default()
            }),
        );
        let change = change_db(&noise[SECOND..], &output[SECOND..]);
        assert!(
            (change + f64::from(limit_db)).abs() < 0.5,
            "{change} dB at a limit of {limit_db}"
        );
    }
}

#[test]
fn controls_change_without_a_click() {
    let hum: Vec<f32> = (0..4 * SECOND)
        .map(|n| 0.5 * (n as f32 * 0.02).sin())
        .collect();
    let (mut stream, mut output) = (
        Stream::new(RATE, 1, &taught(Method::OmLsa)).unwrap(),
        hum.clone(),
    );
    let changes = [
        (0.0, Output::Cleaned),
        (60.0, Output::Cleaned),
        (60.0, Output::Bypass),
        (0.0, Output::Removed),
    ];
    for (block, (limit_db, output)) in output.chunks_mut(3001).zip(changes.into_iter().cycle()) {
        stream
            .set_controls(Controls {
                limit_db,
                output,
                ..Controls::default()
            })
            .unwrap();
        stream.process(block).unwrap();
    }
    let steepest = output
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .fold(0.0, f32::max);
    assert!(steepest < 0.015, "{steepest}, where the hum's own is 0.01");
}

#[test]
fn observed_frames_cover_the_clip_and_place_a_click() {
    for method in QUICK {
        let mut input = hiss(SECOND, 1e-4, 4);
        input[11_000] = 0.9;
        let mut frames = Vec::new();
        let mut observer = |frame: &declack::Frame| {
            frames.push((frame.position(), frame.power().iter().sum::<f32>()))
        };
        declack::clean_observed(&input, RATE, 1, &taught(method), &mut observer).unwrap();
        assert!(
            frames
                .iter()
                .map(|frame| frame.0)
                .eq((0..SECOND).step_by(220)),
            "{method}"
        );
        assert_eq!(
            frames.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0,
            11_000,
            "{method}"
        );
    }
}

#[test]
fn bad_arguments_are_named() {
    let new = |rate, channels, config: &Config| Stream::new(rate, channels, config).err();
    let plain = Config::default();
    assert_eq!(new(7_999, 1, &plain), Some(Error::Rate(7_999)));
    assert_eq!(new(192_001, 1, &plain), Some(Error::Rate(192_001)));
    assert_eq!(new(RATE, 0, &plain), Some(Error::Channels(0)));
    assert_eq!(
        new(
            RATE,
            1,
            &with(Controls {
                limit_db: -1.0,
                ..plain.controls
            })
        ),
        Some(Error::Limit(-1.0))
    );
    assert_eq!(
        new(RATE, 1, &keeping_background(Method::OmLsa)),
        Some(Error::CannotKeepBackground(Method::OmLsa))
    );
    let mut stream = Stream::new(RATE, 2, &plain).unwrap();
    assert_eq!(
        stream.process(&mut [0.0; 3]),
        Err(Error::PartialFrame {
            samples: 3,
            channels: 2
        })
    );
    assert_eq!(
        stream.process_planar(&mut [vec![0.0], vec![]]),
        Err(Error::UnevenBlocks(2))
    );
    assert_eq!(
        stream.set_controls(Controls {
            sensitivity: 1.5,
            ..plain.controls
        }),
        Err(Error::Sensitivity(1.5))
    );
    assert_eq!(
        stream.process_channel(2, &mut []),
        Err(Error::NoSuchChannel {
            channel: 2,
            channels: 2
        })
    );
    assert!(
        "best"
            .parse::<Method>()
            .unwrap_err()
            .to_string()
            .contains("neural, graph")
    );
}
