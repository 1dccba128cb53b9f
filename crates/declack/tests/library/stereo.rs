//! Channels that hear one scene are cleaned together, and separate tracks apart.

use declack::{Config, Link, Method, Stream};

use crate::audio::*;

const METHODS: [Method; 2] = [Method::FOR_RECORDINGS, Method::FOR_STREAMS];

fn interleaved([left, right]: &[Vec<f32>; 2]) -> Vec<f32> {
    left.iter().zip(right).flat_map(|(&l, &r)| [l, r]).collect()
}

fn cleaned(input: &[Vec<f32>; 2], method: Method, link: Link) -> Vec<Vec<f32>> {
    let mut config = Config {
        method,
        ..Config::default()
    };
    config.controls.link = link;
    let output = declack::clean(&interleaved(input), RATE, 2, &config).unwrap();
    planar(&output, 2)
}

/// A rush of air with a loose part that rattles, which each ear hears in its own way.
fn fan(seed: u64) -> Vec<f32> {
    let (mut rng, mut last) = (fastrand::Rng::with_seed(seed), 0.0);
    let mut samples = hiss(SPEECH.len(), 0.004, seed);
    for sample in &mut samples {
        last = 0.9 * last + *sample;
        *sample = last;
    }
    for part in samples.chunks_mut(SECOND / 50) {
        let gust = 1.0 + 1.5 * rng.f32().powi(4);
        part.iter_mut().for_each(|sample| *sample *= gust);
    }
    samples
}

/// The speech, as heard in the first or the second half of the time.
fn turn(half: usize) -> Vec<f32> {
    let heard = |(at, &sample)| f32::from(2 * at / SPEECH.len() == half) * sample;
    SPEECH.iter().enumerate().map(heard).collect()
}

/// The 95th percentile of how far cleaning moves the balance of 100 ms frames.
fn wander_db(input: &[Vec<f32>; 2], output: &[Vec<f32>]) -> f64 {
    let change = |channel: usize| {
        let frames = input[channel].chunks_exact(SECOND / 10);
        (frames.zip(output[channel].chunks_exact(SECOND / 10))).map(|(a, b)| change_db(a, b))
    };
    let mut moves: Vec<f64> = change(0)
        .zip(change(1))
        .map(|(l, r)| (l - r).abs())
        .collect();
    moves.sort_by(f64::total_cmp);
    moves[moves.len() * 95 / 100]
}

#[test]
fn what_is_left_of_a_fan_holds_still() {
    let input = [1, 2].map(|seed| plus(&turn(0), &fan(seed)));
    for method in METHODS {
        let [auto, together, apart] =
            Link::ALL.map(|link| wander_db(&input, &cleaned(&input, method, link)));
        assert!(
            auto < 7.0 && together < 7.0 && auto < apart,
            "{method}: {auto:.1}, {together:.1} and {apart:.1} dB"
        );
    }
}

#[test]
fn separate_tracks_lose_nothing() {
    for (method, bleed) in METHODS.into_iter().zip([0.1, 0.0]) {
        let wanted = [0, 1].map(|half| plus(&turn(half), &scaled(&turn(1 - half), bleed)));
        let input = [0, 1].map(|channel| plus(&wanted[channel], &fan(channel as u64)));
        let [auto, together, apart] = Link::ALL.map(|link| {
            let output = cleaned(&input, method, link);
            [0, 1].map(|channel| snr_db(&wanted[channel], &output[channel]))
        });
        for channel in 0..2 {
            assert!(
                auto[channel] > apart[channel] - 0.1 && together[channel] < auto[channel],
                "{method}: {auto:.2?}, {together:.2?} and {apart:.2?} dB"
            );
        }
    }
}

#[test]
fn linking_never_lowers_a_gain_so_a_talker_on_one_side_is_safe() {
    let left = plus(&turn(0), &scaled(&turn(1), 0.3));
    let input = interleaved(&[plus(&left, &fan(1)), plus(&turn(0), &fan(2))]);
    let [auto, together, apart] = Link::ALL.map(|link| {
        let (mut config, mut gains) = (Config::default(), Vec::<f32>::new());
        config.controls.link = link;
        let mut observer = |frame: &declack::Frame| gains.extend(frame.gains());
        declack::clean_observed(&input, RATE, 2, &config, &mut observer).unwrap();
        gains
    });
    for linked in [auto, together] {
        assert!(linked != apart && linked.iter().zip(&apart).all(|(a, b)| a >= b));
    }
}

#[test]
fn a_silent_partner_lets_nothing_through() {
    let input = [TALK.to_vec(), vec![0.0; TALK.len()]];
    let [together, apart] =
        [Link::Together, Link::Apart].map(|link| cleaned(&input, Method::Neural, link));
    assert!(snr_db(&apart[0], &together[0]) > 100.0 && energy(&together[1]) == 0.0);
}

#[test]
fn a_channel_that_is_cleaned_alone_or_apart_is_cleaned_as_mono() {
    let input = [1, 2].map(|seed| plus(&SPEECH, &fan(seed))[..2 * SECOND].to_vec());
    let new = |channels| Stream::new(RATE, channels, &Config::default()).unwrap();
    let mono = input.clone().map(|it| streamed(&mut new(1), &it, &[300]));

    let (mut stream, mut one_by_one) = (new(2), input.clone());
    for (channel, samples) in one_by_one.iter_mut().enumerate() {
        stream.process_channel(channel, samples).unwrap();
    }
    assert!(one_by_one == mono);

    let mut controls = stream.controls();
    controls.link = Link::Apart;
    stream.set_controls(controls).unwrap();
    stream.reset();
    assert!(streamed(&mut stream, &interleaved(&input), &[300]) == interleaved(&mono));
}
