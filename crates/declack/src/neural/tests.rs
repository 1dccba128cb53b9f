//! Holds the networks to PyTorch's outputs, which `training/reference.py` stores, and the engine to
//! the filter and synthesis through which training judges them.

use bytemuck::Zeroable;

use super::decision::Decision;
use super::features::{FEATURES, Features, Measured};
use super::file::Arrays;
use super::network::Network;
use super::nodes::NODE_FRAMES;
use super::*;
use crate::Stream;
use crate::bands::BANDS;
use crate::stage::{Framing, Spectrum, Stage};

const FRAMES: usize = 24;
const OUTPUTS: usize = 2 * BANDS + 4 * FILTERED_BINS + 2;

fn reference(name: &str, shape: &[usize]) -> Vec<f32> {
    let mut bytes = &include_bytes!("../../tests/data/networks.reference")[..];
    let arrays = Arrays::read(&mut bytes, "reference", Model::studio().checksum());
    arrays.unwrap().floats(name, shape).unwrap()
}

fn flattened(outputs: &Outputs) -> Vec<f32> {
    let votes = [outputs.hit_odds / (1.0 + outputs.hit_odds), outputs.talk];
    [
        &outputs.wanted_gains[..],
        &outputs.background_gains,
        outputs.taps.as_flattened(),
        &votes,
    ]
    .concat()
}

fn assert_matches(ours: &[f32], name: &str) {
    let theirs = reference(name, &[FRAMES, OUTPUTS]);
    assert_eq!(ours.len(), theirs.len());
    let errors = || {
        ours.iter()
            .zip(&theirs)
            .map(|(ours, theirs)| (ours - theirs).abs())
    };
    let (mean, worst) = (
        errors().sum::<f32>() / ours.len() as f32,
        errors().fold(0.0, f32::max),
    );
    assert!(
        mean < 0.0005 && worst < 0.01,
        "{name}: mean error {mean}, worst {worst}"
    );
}

#[test]
fn both_networks_match_pytorch() {
    let features = reference("features", &[FRAMES, FEATURES, BANDS]);
    let nodes = reference("nodes", &[16, NODE_FRAMES, BANDS]);
    let nodes = nodes.as_chunks::<BANDS>().0.as_chunks::<NODE_FRAMES>().0;
    let (model, mut outputs) = (Model::studio(), Outputs::zeroed());
    for (case, nodes, removes_music) in [("taught", nodes, false), ("untaught", &[], true)] {
        let mut neural = Network::new(&model.neural, nodes);
        let mut studio = studio::StudioNetwork::new(model.studio.as_ref().unwrap());
        let [mut first, mut second] = [vec![], vec![]];
        for (frame, features) in features.chunks(FEATURES * BANDS).enumerate() {
            neural.step(features);
            neural.read_out(&mut outputs);
            first.extend(flattened(&outputs));
            studio.keep(frame, &mut neural);
        }
        studio.look_ahead(0, |frame| frame < FRAMES);
        for frame in 0..FRAMES {
            studio.read_out(frame, removes_music, &mut outputs);
            second.extend(flattened(&outputs));
        }
        assert_matches(&first, &format!("neural.{case}"));
        assert_matches(&second, &format!("studio.{case}"));
    }
}

/// Acts on stored outputs, as the networks' stages act on their own.
#[derive(Clone)]
struct Replay {
    features: Features,
    decision: Decision,
    outputs: Vec<f32>,
    step: usize,
}

impl Stage for Replay {
    fn lookahead(&self) -> usize {
        1
    }

    fn step(&mut self, spectrum: &Spectrum, _: bool, gains: &mut [f32]) -> bool {
        self.features.step(spectrum);
        self.step += 1;
        // Training's first frame is the first whose window is full: the engine's fourth.
        let Some(row) = self.outputs.chunks(OUTPUTS).nth(self.step.wrapping_sub(5)) else {
            return self.decision.leave(gains);
        };
        let (mut frame, outputs) = (Measured::zeroed(), &mut self.decision.outputs);
        self.features.measure(&mut frame);
        outputs.wanted_gains.copy_from_slice(&row[..BANDS]);
        outputs
            .taps
            .as_flattened_mut()
            .copy_from_slice(&row[2 * BANDS..OUTPUTS - 2]);
        self.decision.decide(&frame, false, gains)
    }

    fn turns(&self) -> [&[f32]; 2] {
        self.decision.turns()
    }

    fn reset(&mut self) {}
}

#[test]
fn the_loss_hears_what_the_engine_puts_out() {
    let framing = Framing::low_delay(16_000);
    let (hop, size) = (framing.hop(), framing.size());
    let stage = Replay {
        features: Features::new(&framing),
        decision: Decision::new(),
        outputs: reference("neural.taught", &[FRAMES, OUTPUTS]),
        step: 0,
    };
    let mut stream = Stream::with_stage(&framing, 1, stage).unwrap();
    let input = reference("input", &[(FRAMES + 4) * hop]);
    let mut samples = [
        vec![0.0; 4 * hop - size],
        input,
        vec![0.0; stream.latency()],
    ]
    .concat();
    stream.process(&mut samples).unwrap();

    // Training has no frames beyond its ends for the filter, so those hops are left out.
    let expected = &reference("output", &[(FRAMES - 1) * hop])[hop..(FRAMES - 2) * hop];
    let ours = &samples[stream.latency() + 4 * hop..];
    let error: f32 = ours
        .iter()
        .zip(expected)
        .map(|(a, b)| (a - b).powi(2))
        .sum();
    let below_db =
        10.0 * (expected.iter().map(|sample| sample * sample).sum::<f32>() / error).log10();
    assert!(below_db > 50.0, "the difference is {below_db:.1} dB down");
}
