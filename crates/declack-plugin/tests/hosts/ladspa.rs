//! What LADSPA allows a host to do, and the installed hosts do not.

use declack::{Controls, Output};

use crate::support::ladspa_host::{DEFAULTS, Ladspa};
use crate::support::{
    RATE, USER_PROFILE, assert_close, config, noisy_voice, streamed, streamed_pair,
};

fn expected(input: &[f32], rate: u32, controls: Controls) -> (Vec<f32>, usize) {
    streamed(input, rate, &config(Some(&USER_PROFILE), controls))
}

#[test]
fn any_rate_and_block_size_gives_the_librarys_output_and_latency() {
    let mut random = fastrand::Rng::with_seed(1);
    for rate in [declack::MIN_RATE, 22_050, 44_100, 96_000, declack::MAX_RATE] {
        let mut audio = noisy_voice(rate, 0.7, 120.0);
        let (expected, latency) = expected(&audio, rate, Controls::default());
        let mut plugin = Ladspa::new(1, rate).unwrap();
        *plugin.latency = 0.0;
        plugin.activate();
        assert_eq!(*plugin.latency, latency as f32);
        let mut rest = &mut audio[..];
        while !rest.is_empty() {
            let longest = rest.len().min(1 << random.usize(..13));
            plugin.run(
                &mut [rest.split_off_mut(..random.usize(..=longest)).unwrap()],
                &[0],
            );
        }
        assert_close(&audio, &expected, 0.0);
        assert_eq!(*plugin.latency, latency as f32);
    }
}

#[test]
fn an_unsupported_rate_is_refused() {
    for rate in [0, declack::MIN_RATE - 1, 768_001, u32::MAX] {
        assert!(Ladspa::new(1, rate).is_none());
    }
}

#[test]
fn an_output_may_share_the_other_channels_input() {
    let [mut left, mut right] = [120.0, 210.0].map(|pitch| noisy_voice(RATE, 0.7, pitch));
    let expected = streamed_pair(&[left.clone(), right.clone()], RATE, &USER_PROFILE).0;
    Ladspa::new(2, RATE)
        .unwrap()
        .run(&mut [&mut left, &mut right], &[1, 0]);
    assert_close(&right, &expected[0], 0.0);
    assert_close(&left, &expected[1], 0.0);
}

#[test]
fn each_activation_starts_afresh_with_the_controls_in_force() {
    let input = noisy_voice(RATE, 0.7, 120.0);
    let controls = |limit_db, keep_background, output| Controls {
        limit_db,
        keep_background,
        output,
        ..Controls::default()
    };
    let mut plugin = Ladspa::new(1, RATE).unwrap();
    for (values, controls) in [
        (
            [12.0, 0.0, 0.0, 0.0],
            controls(12.0, false, Output::Cleaned),
        ),
        (
            [100.0, 1.0, 0.0, 0.0],
            controls(f32::INFINITY, true, Output::Cleaned),
        ),
        ([6.0, 0.0, 1.0, 0.0], controls(6.0, false, Output::Removed)),
        ([6.0, 0.0, 1.0, 1.0], controls(6.0, false, Output::Bypass)),
        (
            [-5.0, -1.0, 0.0, 0.0],
            controls(0.0, false, Output::Cleaned),
        ),
        ([f32::NAN; 4], Controls::default()),
    ] {
        let mut audio = input.clone();
        plugin.controls = values;
        plugin.activate();
        plugin.run(&mut [&mut audio], &[0]);
        assert_close(&audio, &expected(&input, RATE, controls).0, 0.0);
    }
}

#[test]
fn controls_change_without_a_click() {
    // A steady hum is removed, so each control swings the output between it and near silence.
    const LEVEL: f32 = 0.3;
    const RADIANS_PER_SAMPLE: f32 = 0.02;
    const BLOCK: usize = RATE as usize / 4;
    for (control, changed) in [0.0, 1.0, 1.0, 1.0].into_iter().enumerate() {
        let mut audio: Vec<f32> = (0..12 * BLOCK)
            .map(|at| LEVEL * (RADIANS_PER_SAMPLE * at as f32).sin())
            .collect();
        let mut plugin = Ladspa::new(1, RATE).unwrap();
        for (index, block) in audio.chunks_mut(BLOCK).enumerate() {
            plugin.controls[control] = [DEFAULTS[control], changed][index % 2];
            plugin.run(&mut [block], &[0]);
        }
        let steps = audio[BLOCK..]
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).abs());
        let steepest = steps.fold(0.0, f32::max);
        assert!(
            steepest < 1.5 * LEVEL * RADIANS_PER_SAMPLE,
            "control {control}: {steepest}"
        );
    }
}

#[test]
fn running_never_allocates() {
    let [mut left, mut right] = [120.0, 210.0].map(|pitch| noisy_voice(RATE, 2.0, pitch));
    let mut plugin = Ladspa::new(2, RATE).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let heap = allocation_counter::measure(|| {
        for (left, right) in left.chunks_mut(32).zip(right.chunks_mut(32)) {
            if random.u8(..50) == 0 {
                plugin.controls = [(); 4].map(|()| random.i8(-100..100).into());
            }
            plugin.run(&mut [left, right], &[0, 1]);
        }
    });
    assert_eq!((heap.count_total, heap.count_current), (0, 0));
}
