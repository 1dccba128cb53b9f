//! Rates, drift and stalls, in simulated time.

use std::f64::consts::TAU;

use declack::Config;

use crate::simulation::{Device, Simulation, bypass};

/// Seconds in which the bridge finds its latency.
const SETTLED: f64 = 10.0;

#[track_caller]
fn assert_near(seconds: f64, expected: f64) {
    assert!(
        (seconds - expected).abs() < 0.002,
        "{seconds} s, not {expected} s"
    );
}

fn tone(hz: f64) -> impl Fn(f64) -> f32 {
    move |time| 0.5 * (TAU * hz * time).sin() as f32
}

#[test]
fn drift_changes_neither_latency_nor_flow() {
    for (input, output) in [
        (Device::new(44_100, 300.0), Device::new(48_000, -200.0)),
        (Device::new(48_000, -300.0), Device::new(16_000, 200.0)),
        (Device::new(8_000, 10.0), Device::new(96_000, 0.0)),
    ] {
        let mut simulation = Simulation::new(input, output, &bypass());
        let first = simulation.latency_at(SETTLED);
        let dropouts = simulation.outlet.dropouts();
        for end in [25.0, 40.0, 55.0] {
            assert_near(simulation.latency_at(end), first);
        }
        assert_near(simulation.reported_latency(), first);
        assert_eq!(simulation.outlet.dropouts(), dropouts);
        assert!(simulation.outlet.latency() < 0.03);
    }
}

#[test]
fn devices_that_work_in_bursts_or_odd_blocks_flow_once_settled() {
    for (input_block, input_burst, output_block, output_burst) in [
        (160, 8, 160, 1),
        (160, 1, 160, 8),
        (341, 3, 21, 1),
        (11, 1, 683, 2),
    ] {
        let device = |block, burst, drift_ppm| Device {
            block,
            burst,
            ..Device::new(16_000, drift_ppm)
        };
        let input = device(input_block, input_burst, -200.0);
        let output = device(output_block, output_burst, 200.0);
        let mut simulation = Simulation::new(input, output, &bypass());
        let first = simulation.latency_at(SETTLED);
        let dropouts = simulation.outlet.dropouts();
        assert_near(simulation.latency_at(50.0), first);
        assert_eq!(simulation.outlet.dropouts(), dropouts);
    }
}

#[test]
fn latency_returns_after_any_stall_without_allocating() {
    for seconds in [0.03, 0.2, 3.0] {
        for stalled in [[true, false], [false, true], [true, true]] {
            for loses_blocks in [false, true] {
                let [input, output] = [0, 1].map(|side| Device {
                    stalls: Vec::from_iter(stalled[side].then_some(SETTLED..SETTLED + seconds)),
                    loses_blocks,
                    ..Device::new(16_000, [50.0, -50.0][side])
                });
                let mut simulation = Simulation::new(input, output, &bypass());
                let heap = allocation_counter::measure(|| {
                    let before = simulation.latency_at(SETTLED);
                    assert_near(simulation.latency_at(SETTLED + seconds + 7.0), before);
                });
                assert_eq!((heap.count_total, heap.count_current), (0, 0));
            }
        }
    }
}

#[test]
fn a_stall_is_counted_and_makes_no_click() {
    const HZ: f64 = 110.0;
    let mut input = Device::new(48_000, 0.0);
    input.stalls = vec![2.0..2.1, 4.0..5.0];
    let mut simulation = Simulation::new(input, Device::new(48_000, 1.0), &bypass());
    let (mut last, mut steepest) = (0.0, 0.0_f32);
    simulation.run(7.0, tone(HZ), |block, _| {
        for &sample in block {
            steepest = steepest.max((sample - last).abs());
            last = sample;
        }
    });
    let tone_step = (0.5 * TAU * HZ / 48_000.0) as f32;
    assert!(
        (tone_step * 0.9..tone_step * 3.0).contains(&steepest),
        "{steepest}"
    );
    assert!(simulation.outlet.dropouts() >= 2);
}

#[test]
fn resampling_keeps_a_tone_pure_and_lets_no_alias_through() {
    let heard = |hz| {
        let devices = (Device::new(44_100, 100.0), Device::new(16_000, 0.0));
        let mut simulation = Simulation::new(devices.0, devices.1, &bypass());
        simulation.run(SETTLED, tone(hz), |_, _| {});
        let mut output = Vec::new();
        simulation.run(SETTLED + 2.0, tone(hz), |block, _| output.extend(block));
        output
    };
    let rms = |samples: &[f32]| {
        (samples.iter().map(|x| x * x).sum::<f32>() / samples.len() as f32).sqrt()
    };
    let passed: Vec<f32> = heard(3000.0);
    assert!((rms(&passed) / 0.5_f32.powf(1.5) - 1.0).abs() < 0.01);
    // A pure tone's every sample follows from the two before it.
    let factor = 2.0 * (TAU * 3000.0 / 16_000.0).cos() as f32;
    let impurity: Vec<f32> = passed
        .windows(3)
        .map(|x| x[2] - factor * x[1] + x[0])
        .collect();
    assert!(rms(&impurity) < 1e-3 * rms(&passed), "{}", rms(&impurity));
    assert!(rms(&heard(9000.0)) < 1e-4);
}

#[test]
fn the_output_is_the_librarys_but_for_the_delay() {
    const RATE: u32 = 48_000;
    let sound = |time: f64| tone(200.0)(time) * tone(1.5)(time).max(0.0) + 0.02 * tone(730.0)(time);
    let device = Device {
        jitter: 0.0,
        ..Device::new(RATE, 0.0)
    };
    let config = Config {
        method: declack::Method::FOR_STREAMS,
        ..Config::default()
    };
    let mut simulation = Simulation::new(device.clone(), device, &config);
    let mut output: Vec<f32> = Vec::new();
    simulation.run(3.0, sound, |block, _| output.extend(block));
    let input: Vec<f32> = (0..3 * RATE)
        .map(|at| sound(f64::from(at) / f64::from(RATE)))
        .collect();
    let expected = declack::clean(&input, RATE, 1, &config).unwrap();

    // The delay shifts a little as the bridge settles, so each stretch is aligned by itself.
    let (mut error, mut energy) = (0.0, 0.0);
    for start in (RATE as usize..2 * RATE as usize).step_by(480) {
        let expected = &expected[start..start + 480];
        let distance = |heard: &[f32]| {
            heard
                .iter()
                .zip(expected)
                .map(|(a, b)| (a - b) * (a - b))
                .sum()
        };
        error += output[start..start + 4800]
            .windows(480)
            .map(distance)
            .fold(f32::MAX, f32::min);
        energy += distance(&[0.0; 480]);
    }
    assert!(error < 1e-3 * energy, "{error} against {energy}");
}
