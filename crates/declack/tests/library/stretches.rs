//! A method that runs in stretches gives one result, however the work is cut up.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use declack::stage::{Framing, Spectrum, Stage, StretchPlan};
use declack::{Cleaner, Hits, Method, Regions, Replacement, Stream};
use proptest::prelude::*;

use crate::audio::*;

const PLAN: StretchPlan = StretchPlan {
    frames: 30,
    warm_up: 8,
};
const LOOKAHEAD: usize = 5;

/// A stage that never forgets, so that any difference in what it has heard shows in its gains.
#[derive(Clone, Default)]
struct Elephant {
    plan: Option<StretchPlan>,
    memory: u32,
    steps: usize,
    most_steps: Arc<AtomicUsize>,
}

impl Stage for Elephant {
    fn lookahead(&self) -> usize {
        LOOKAHEAD
    }

    fn stretch_plan(&self) -> Option<StretchPlan> {
        self.plan
    }

    fn step(&mut self, spectrum: &Spectrum, _: bool, gains: &mut [f32]) -> bool {
        self.memory = self.memory.wrapping_mul(31) ^ spectrum.power()[9].to_bits();
        self.steps += 1;
        self.most_steps.fetch_max(self.steps, Relaxed);
        gains.fill((self.memory % 101) as f32 / 100.0);
        self.memory.is_multiple_of(5)
    }

    fn reset(&mut self) {
        (self.memory, self.steps) = (0, 0);
    }
}

fn stream(framing: &Framing, channels: usize, plan: Option<StretchPlan>) -> Stream {
    let stage = Elephant {
        plan,
        ..Elephant::default()
    };
    Stream::with_stage(framing, channels, stage).unwrap()
}

/// Cleans each stretch alone, the last first, and then joins them.
fn in_pieces(cleaner: &mut Cleaner, input: &[f32], blocks: &[usize]) -> (Vec<f32>, Hits) {
    let (stretches, channels) = (cleaner.stretches().unwrap(), cleaner.stream().channels());
    let sample = |frame: u64| (frame as usize * channels).min(input.len());
    let mut pieces = Vec::new();
    for index in (0..stretches.count((input.len() / channels) as u64)).rev() {
        let (fed, made) = (stretches.input(index), stretches.output(index));
        cleaner.begin_stretch(index);
        let piece = in_blocks(cleaner, &input[sample(fed.start)..sample(fed.end)], blocks);
        assert_eq!(piece.samples.len(), sample(made.end) - sample(made.start));
        assert_eq!(stretches.index_at(made.start), index);
        assert_eq!(stretches.index_at(made.end - 1), index);
        pieces.push(piece);
    }
    let (mut output, mut hits, mut seam) = (Vec::new(), Hits::default(), Vec::new());
    for mut piece in pieces.into_iter().rev() {
        stretches.join(&seam, &mut piece.samples);
        output.extend(piece.samples);
        hits.append(piece.hits);
        seam = piece.seam;
    }
    (output, hits)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_stream_a_recording_and_separate_stretches_agree(
        rate in 8_000..20_000u32,
        channels in 1..4usize,
        is_hann: bool,
        // Half of the lengths end close to a seam.
        hops in prop_oneof![0..130usize, 64..69usize],
        extra in prop_oneof![0..3usize, 0..200usize],
        blocks in block_sizes(),
        spared in prop::option::of(0.0..1.0f64),
    ) {
        let framing = if is_hann { Framing::hann(rate) } else { Framing::low_delay(rate) };
        let input = hiss((hops * framing.hop() + extra) * channels, 0.1, 1);
        let new = || stream(&framing, channels, Some(PLAN));
        let mut cleaner = Cleaner::from(new());
        cleaner.set_regions(Regions::all().except(spared.map(|start| start..start + 0.2)));

        let whole = cleaner.clean_clip(&input, &mut |_| {}).unwrap();
        let again = in_blocks(&mut cleaner, &input, &blocks);
        prop_assert!(whole.samples.len() == input.len() && whole.seam.is_empty());
        prop_assert!(again.samples == whole.samples && again.hits == whole.hits);
        let (joined, hits) = in_pieces(&mut cleaner, &input, &blocks);
        prop_assert!(joined == whole.samples);
        prop_assert_eq!(hits, whole.hits);

        if spared.is_none() {
            let mut stream = new();
            let lag = stream.latency() * channels;
            let late = streamed(&mut stream, &[input, vec![0.0; lag]].concat(), &blocks);
            prop_assert!(late[lag..] == whole.samples);
        }
    }
}

#[test]
fn studio_gives_the_same_samples_and_hits_stretch_by_stretch() {
    let talk = TALK.iter().cycle().take(33 * SECOND);
    let stereo: Vec<f32> = talk.flat_map(|&sample| [sample, 0.7 * sample]).collect();
    let input = plus(&stereo, &hiss(stereo.len(), 0.003, 5));
    let mut cleaner = Cleaner::new(RATE, 2, &taught(Method::Studio)).unwrap();
    assert_eq!(cleaner.stretches().unwrap().count(33 * u64::from(RATE)), 2);
    let (joined, hits) = in_pieces(&mut cleaner, &input, &[4096]);
    let whole = in_blocks(&mut cleaner, &input, &[777]);
    assert!(joined == whole.samples && hits == whole.hits && !hits.is_empty());
}

#[test]
fn each_stretch_is_a_fresh_run_over_its_input_and_fades_in_over_the_last() {
    let (framing, input) = (Framing::low_delay(8_000), hiss(12_000, 0.1, 2));
    let clean = |input: &[f32], plan| {
        let mut cleaner = Cleaner::from(stream(&framing, 1, plan));
        (in_blocks(&mut cleaner, input, &[500]).samples, cleaner)
    };
    let (output, cleaner) = clean(&input, Some(PLAN));
    let stretches = cleaner.stretches().unwrap();
    let fresh = |index: u64| {
        let start = stretches.input(index).start as usize;
        [vec![0.0; start], clean(&input[start..], None).0].concat()
    };
    for index in 1..4 {
        let (earlier, own, made) = (fresh(index - 1), fresh(index), stretches.output(index));
        for (at, age) in (made.start as usize..made.end as usize).zip(0..) {
            let share = ((age as f32 + 0.5) / 80.0).min(1.0);
            let expected = earlier[at] * (1.0 - share) + own[at] * share;
            assert!((output[at] - expected).abs() < 1e-6, "at {at}");
        }
    }
}

#[test]
fn a_stage_is_asked_for_no_more_than_its_plan_and_each_frame_is_seen_once() {
    let stage = Elephant {
        plan: Some(PLAN),
        ..Elephant::default()
    };
    let most_steps = stage.most_steps.clone();
    let stream = Stream::with_stage(&Framing::low_delay(8_000), 1, stage).unwrap();
    let mut positions = Vec::new();
    let mut observer = |frame: &declack::Frame| positions.push(frame.position());
    (Cleaner::from(stream).clean_clip(&hiss(12_000, 0.1, 3), &mut observer)).unwrap();
    assert!(positions.into_iter().eq((0..12_000).step_by(80)));
    assert_eq!(
        most_steps.load(Relaxed),
        PLAN.warm_up + PLAN.frames + LOOKAHEAD
    );
}

#[test]
fn stretches_need_no_allocation_even_while_a_stream_is_replaced() {
    let new = || stream(&Framing::low_delay(8_000), 2, Some(PLAN));
    let input = hiss(40_000, 0.1, 4);
    let (mut running, mut next, mut output) = (new(), Replacement::from(new()), input.clone());
    assert_no_alloc::assert_no_alloc(|| {
        running.process(&mut output[..7_000]).unwrap();
        running.replace(&mut next).unwrap();
        running.process(&mut output[7_000..]).unwrap();
    });
    assert_eq!(assert_no_alloc::violation_count(), 0);
    // The replacement keeps to the same stretches, so like for like changes nothing.
    assert!(output == streamed(&mut new(), &input, &[100]));
}
