//! Fits a graph to the synthetic measurement, by Adam on a weighted cross-entropy.

use fastrand::Rng;

use super::coarse::COARSE;
use super::context::{Context, FEATURES, LOOKAHEAD};
use super::filter::*;
use super::synthesis::{BLOCK, Mixer, Object, Stock, normal};
use crate::simd::*;

const BATCH: usize = 256;
/// Blocks that are shuffled together, and then replaced.
const ROUND_BLOCKS: usize = 24;
/// The share of blocks without hits, from which the graph learns to leave speech alone.
const WITHOUT_HITS: f32 = 0.3;
/// An error in the background's share counts by this power of the band's level, between equal
/// weights and plain energy. One in a transient's counts by twice the power, as hits do harm when loud.
const BACKGROUND_EXPONENT: f32 = 0.25;
/// The background's weight in the loss. It is low, as finding transients matters more.
const BACKGROUND_WEIGHT: f32 = 0.5;
/// Bands 30 dB over the mean count no more, or the loudest hits would be all that is learned.
const LOUDEST: f32 = 1000.0;

/// The length and the learning rate of a fit. A round is 72 s of measurement.
pub struct Effort {
    pub rounds: usize,
    pub peak_rate: f32,
}

#[derive(Clone, Copy)]
struct Example {
    features: [f32; FEATURES],
    shares: [f32; SHARES],
    weights: [f32; SHARES],
}

impl FittedGraph {
    /// A graph with random parameters, from which to start fitting.
    pub(super) fn random() -> Self {
        let (mut rng, mut parameters) = (Rng::with_seed(0), Buffer::zeros(Self::PARAMETERS));
        for (range, spread) in [(PROJECTION, 0.08), (POSITIONS, 0.2), (KNOWLEDGE, 0.1)] {
            parameters[range].fill_with(|| normal(&mut rng) * spread);
        }
        for known in parameters[KNOWLEDGE].chunks_mut(KNOWN) {
            known[..SHARES]
                .iter_mut()
                .for_each(|logit| *logit -= 2.0 / LANES as f32);
            known[SHARES..]
                .iter_mut()
                .for_each(|trust| *trust += 1.0 / LANES as f32);
        }
        Self { parameters }
    }

    /// Fits the graph further. Each block of the measurement has the hits of one of `objects`.
    pub(super) fn fitted(mut self, stock: Stock, objects: &[&Object], effort: &Effort) -> Self {
        let (mut mixer, mut context) = (Mixer::new(stock, 1), Context::new());
        let (mut pass, mut back, mut adam) = (Pass::new(BATCH), Backward::new(), Adam::new());
        let mut examples = Vec::with_capacity(ROUND_BLOCKS * BLOCK);
        for round in 0..effort.rounds {
            examples.clear();
            for _ in 0..ROUND_BLOCKS {
                let object = objects[mixer.rng.usize(..objects.len())];
                let object = (mixer.rng.f32() > WITHOUT_HITS).then_some(object);
                add_examples(&mut mixer, object, &mut context, &mut examples);
            }
            let mut order: Vec<&Example> = examples.iter().collect();
            mixer.rng.shuffle(&mut order);
            let remaining = 1.0 - round as f32 / effort.rounds as f32;
            for batch in order.chunks_exact(BATCH) {
                for (row, example) in pass.features.chunks_mut(FEATURES).zip(batch) {
                    row.copy_from_slice(&example.features);
                }
                self.apply(&mut pass);
                run!(simd => back.differentiate(simd, &self.parameters, &pass, batch));
                run!(simd => adam.step(simd, &mut self.parameters, &back.gradient, effort.peak_rate * remaining));
            }
        }
        self
    }
}

fn add_examples(
    mixer: &mut Mixer,
    object: Option<&Object>,
    context: &mut Context,
    examples: &mut Vec<Example>,
) {
    let block = mixer.block(object);
    let mut example = Example {
        features: [0.0; FEATURES],
        shares: [0.0; SHARES],
        weights: [0.0; SHARES],
    };
    context.reset();
    for (index, next) in block.iter().enumerate() {
        context.step(&next.total, next.total[0] == 0.0, &mut example.features);
        let Some(frame) = index.checked_sub(LOOKAHEAD).map(|index| &block[index]) else {
            continue;
        };
        run!(simd => for at in starts(COARSE) {
            let total = load(simd, &frame.total, at) + 1e-20;
            let loudness = exp(ln((total * COARSE as f32).min(LOUDEST)) * BACKGROUND_EXPONENT);
            store(load(simd, &frame.transient, at) / total, &mut example.shares, at);
            store(load(simd, &frame.background, at) / total, &mut example.shares, COARSE + at);
            store(loudness * loudness, &mut example.weights, at);
            store(loudness * BACKGROUND_WEIGHT, &mut example.weights, COARSE + at);
        });
        examples.push(example);
    }
}

/// The loss's derivatives by each step of a pass, and by the parameters.
struct Backward {
    by: Pass,
    gradient: Buffer,
}

impl Backward {
    fn new() -> Self {
        Self {
            by: Pass::new(BATCH),
            gradient: Buffer::zeros(FittedGraph::PARAMETERS),
        }
    }

    #[inline(always)]
    fn differentiate<S: Simd>(
        &mut self,
        simd: S,
        parameters: &[f32],
        pass: &Pass,
        batch: &[&Example],
    ) {
        let (by, gradient) = (&mut self.by, &mut *self.gradient);
        gradient.fill(0.0);
        for (frame, example) in batch.iter().enumerate() {
            let (row, known) = (frame * SHARES, frame * KNOWN);
            for at in starts(SHARES) {
                let error = load(simd, &pass.shares, row + at) - load(simd, &example.shares, at);
                let by_logit = error * load(simd, &example.weights, at);
                store(by_logit, &mut by.known, known + at);
                if at < COARSE {
                    let by_trust = by_logit * load(simd, &pass.own, row + at);
                    store(by_trust, &mut by.known, known + SHARES + at);
                }
                let by_own = by_logit * trust(simd, &pass.known[known..], at);
                for (feature, weight) in own_features(at) {
                    let by_weight = by_own * load(simd, &example.features, feature);
                    add_to(simd, by_weight, gradient, weight);
                }
            }
        }
        multiply(
            view(&pass.affinities, FITTED_NODES).transpose(),
            view(&by.known, KNOWN),
            &mut gradient[KNOWLEDGE],
        );
        multiply(
            view(&by.known, KNOWN),
            view(&parameters[KNOWLEDGE], KNOWN).transpose(),
            &mut by.affinities,
        );
        for (by, affinities) in by
            .affinities
            .chunks_exact_mut(FITTED_NODES)
            .zip(pass.affinities.chunks_exact(FITTED_NODES))
        {
            let mut mean = splat(simd, 0.0);
            for at in starts(FITTED_NODES) {
                mean = load(simd, by, at).mul_add(load(simd, affinities, at), mean);
            }
            for at in starts(FITTED_NODES) {
                let by_exponent = (load(simd, by, at) - mean) * load(simd, affinities, at);
                store(by_exponent, by, at);
                add_to(simd, by_exponent, gradient, OFFSETS.start + at);
            }
        }
        multiply(
            view(&pass.points, METRIC).transpose(),
            view(&by.affinities, FITTED_NODES),
            &mut gradient[POSITIONS],
        );
        multiply(
            view(&by.affinities, FITTED_NODES),
            view(&parameters[POSITIONS], FITTED_NODES).transpose(),
            &mut by.points,
        );
        multiply(
            view(&pass.compared, COMPARED).transpose(),
            view(&by.points, METRIC),
            &mut gradient[PROJECTION],
        );
    }
}

#[inline(always)]
fn add_to<S: Simd>(simd: S, vector: Vector<S>, values: &mut [f32], at: usize) {
    store(load(simd, values, at) + vector, values, at);
}

struct Adam {
    mean: Buffer,
    square: Buffer,
    steps: f32,
}

impl Adam {
    const MEAN_SHARE: f32 = 0.1;
    const SQUARE_SHARE: f32 = 0.01;
    /// Steps over which the rate rises, so that a fitted graph is not shaken at the start.
    const WARM_UP: f32 = 40.0;

    fn new() -> Self {
        Self {
            mean: Buffer::zeros(FittedGraph::PARAMETERS),
            square: Buffer::zeros(FittedGraph::PARAMETERS),
            steps: 0.0,
        }
    }

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, parameters: &mut [f32], gradient: &[f32], rate: f32) {
        self.steps += 1.0;
        let rate = rate * (self.steps / Self::WARM_UP).min(1.0);
        for at in starts(parameters.len()) {
            let gradient = load(simd, gradient, at);
            let mean = mix(
                load(simd, &self.mean, at),
                gradient,
                Self::MEAN_SHARE.max(1.0 / self.steps),
            );
            let share = Self::SQUARE_SHARE.max(1.0 / self.steps);
            let square = mix(
                load(simd, &self.square, at),
                gradient.mul_add(gradient, 1e-8),
                share,
            );
            store(mean, &mut self.mean, at);
            store(square, &mut self.square, at);
            // A change in the projection moves every affinity at once, so it takes smaller steps.
            let rate = if at < PROJECTION.end {
                rate / 4.0
            } else {
                rate
            };
            add_to(simd, mean / square.sqrt() * -rate, parameters, at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradient_matches_finite_differences() {
        let (mut rng, mut filter) = (Rng::with_seed(3), FittedGraph::random());
        filter.parameters[OWN_WEIGHTS].fill_with(|| normal(&mut rng) * 0.2);
        let example = Example {
            features: std::array::from_fn(|_| normal(&mut rng)),
            shares: std::array::from_fn(|_| rng.f32()),
            weights: std::array::from_fn(|_| rng.f32()),
        };
        let loss = |filter: &FittedGraph| -> f64 {
            let mut pass = Pass::new(1);
            pass.features.copy_from_slice(&example.features);
            filter.apply(&mut pass);
            let bands = pass.shares.iter().zip(example.shares).zip(example.weights);
            bands
                .map(|((p, t), w)| f64::from(-w * (t * p.ln() + (1.0 - t) * (1.0 - p).ln())))
                .sum()
        };
        let (mut pass, mut back) = (Pass::new(BATCH), Backward::new());
        pass.features
            .chunks_mut(FEATURES)
            .for_each(|row| row.copy_from_slice(&example.features));
        filter.apply(&mut pass);
        run!(simd => back.differentiate(simd, &filter.parameters, &pass, &[&example; BATCH]));
        for range in [PROJECTION, POSITIONS, OFFSETS, KNOWLEDGE, OWN_WEIGHTS] {
            let at = range
                .max_by(|&a, &b| back.gradient[a].abs().total_cmp(&back.gradient[b].abs()))
                .unwrap();
            let [below, above] = [-0.01, 0.01].map(|step| {
                let mut moved = filter.clone();
                moved.parameters[at] += step;
                loss(&moved)
            });
            let ratio = (above - below) / 0.02 / f64::from(back.gradient[at] / BATCH as f32);
            assert!((ratio - 1.0).abs() < 0.05, "parameter {at}: {ratio}");
        }
    }
}
