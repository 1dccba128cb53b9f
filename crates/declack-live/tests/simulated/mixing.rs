//! An input's channels mixed to one, and one input faded into another.

use std::f32::consts::TAU;

use declack_live::audio::bridge::{Inlet, Pace, bridge};
use declack_live::audio::{Downmix, Feed, Switcher, peak};

const RATE: u32 = 16_000;
const BLOCK: usize = 80;
const BLOCK_SECONDS: f64 = BLOCK as f64 / RATE as f64;

/// The gain in dB of a tone that is on each channel at the given level, over faint hiss. The tone
/// sounds for a second, pauses for a minute, and is measured as it starts again.
fn downmix_gain(levels: &[f32]) -> f32 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut downmix = Downmix::new(RATE, levels.len());
    let mut mono = [0.0; BLOCK];
    let blocks_per_second = RATE as usize / BLOCK;
    for block in 0..=61 * blocks_per_second {
        let sounds = block < blocks_per_second || block == 61 * blocks_per_second;
        let tone = (0..BLOCK).map(|at| f32::from(sounds) * 0.3 * (TAU * at as f32 / 16.0).sin());
        let interleaved: Vec<f32> = tone
            .flat_map(|tone| levels.iter().map(move |level| level * tone))
            .map(|sample| sample + 2e-4 * (random.f32() - 0.5))
            .collect();
        downmix.mix(&interleaved, &mut mono);
    }
    20.0 * (peak(&mono) / 0.3).log10()
}

#[test]
fn a_microphone_keeps_its_level_on_any_number_of_channels() {
    for levels in [
        &[1.0][..],
        &[1.0, 1.0],
        &[0.0, 1.0],
        &[1.0, 0.5],
        &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        &[1.0; 8],
    ] {
        let gain = downmix_gain(levels);
        assert!(gain.abs() < 0.1, "{levels:?}: {gain} dB");
    }
}

fn feed() -> (Inlet, Feed) {
    let (inlet, outlet) = bridge(
        RATE,
        RATE,
        Pace {
            block: BLOCK_SECONDS,
            output_waits: false,
        },
    )
    .unwrap();
    let state = Default::default();
    (inlet, Feed { outlet, state })
}

#[test]
fn one_input_fades_into_the_next_with_no_gap_and_no_allocation() {
    let [
        (mut first, first_feed),
        (_dead, dead_feed),
        (mut last, last_feed),
    ] = [(); 3].map(|()| feed());
    let mut switcher = Switcher::new(first_feed, RATE);
    let mut arrivals = [(100, dead_feed), (300, last_feed)].into_iter().peekable();
    let mut heard = vec![0.0; 600 * BLOCK];
    for (index, block) in heard.chunks_mut(BLOCK).enumerate() {
        let now = index as f64 * BLOCK_SECONDS;
        if let Some((_, feed)) = arrivals.next_if(|&(start, _)| start == index) {
            switcher.arrivals.send(Some(feed));
        }
        let heap = allocation_counter::measure(|| {
            first.push(&[0.2; BLOCK], now);
            // A device takes a while to start.
            if index >= 350 {
                last.push(&[0.6; BLOCK], now);
            }
            switcher.fill(block, now + 0.001);
        });
        assert_eq!((heap.count_total, heap.count_current), (0, 0));
    }
    let heard = &heard[50 * BLOCK..];
    assert!((heard[0] - 0.2).abs() < 1e-3 && (heard[heard.len() - 1] - 0.6).abs() < 1e-3);
    for pair in heard.windows(2) {
        assert!((-1e-4..1e-3).contains(&(pair[1] - pair[0])), "{pair:?}");
    }
}
