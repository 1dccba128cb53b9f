//! The one-sided kernel (15), normalised to transition probabilities (17).

use faer::{Col, Mat, MatRef};

use super::kmeans::{nearest, squared_distances};
use super::linear::Linear;
use super::training::{DIRECTIONS, TYPES, TrainingSet, mean_column};
use crate::graph::softmax::{Graphs, softmax};
use crate::simd::{Buffer, run};

/// The kernel's parameters. Each scale is a whole denominator: 2σ² and 2σ̃².
pub struct Widths {
    /// η, by which speech and noise raise a transient's features.
    pub offset: Col<f32>,
    pub scale: f32,
    pub local_scale: f32,
}

impl Widths {
    /// From the features of noisy frames with a transient in them, and of those transients alone.
    pub fn fit(set: &TrainingSet, noisy: MatRef<f32>, alone: MatRef<f32>, repaired: bool) -> Self {
        /// 2σ², as a share of the median squared distance to the nearest training frame. Half or
        /// twice this is worse.
        const SCALE_SHARE: f32 = 0.35;
        /// Keeps the kernel finite if all the frames are alike.
        const LEAST_SCALE: f32 = 1.0;

        let raised = noisy - alone;
        let offset = mean_column(raised.as_ref());
        let scale = if repaired {
            let distances = squared_distances(shifted(set, &offset).as_ref(), noisy);
            SCALE_SHARE * quantile(nearest(&distances).map(|(_, least)| least).collect(), 0.5)
        } else {
            let mean_square = raised.squared_norm_l2() / raised.ncols().max(1) as f32;
            2.0 * (mean_square - offset.squared_norm_l2()) / raised.nrows() as f32
        };

        // Each frame against one training frame is a fair sample of the local distances (14).
        let local = noisy
            .col_iter()
            .zip((0..set.types.len()).cycle())
            .map(|(frame, m)| {
                (set.directions[set.types[m]].transpose() * (frame - set.frames.col(m)))
                    .squared_norm_l2()
            });
        Self {
            scale: scale.max(LEAST_SCALE),
            local_scale: quantile(local.collect(), 0.5).max(LEAST_SCALE),
            offset,
        }
    }
}

fn shifted(set: &TrainingSet, offset: &Col<f32>) -> Mat<f32> {
    let (rows, columns) = set.frames.shape();
    Mat::from_fn(rows, columns, |row, m| set.frames[(row, m)] + offset[row])
}

/// Zero if there are no values.
pub fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    values.sort_unstable_by(f32::total_cmp);
    let index = (values.len() as f32 * share) as usize;
    values.get(index).copied().unwrap_or(0.0)
}

/// With its squares expanded, each exponent of (15) is linear in the frame, less one term for the
/// node's type and one that all nodes share, which normalising removes.
pub struct Kernel {
    /// The training frames, then the speech nodes.
    slopes: Linear,
    biases: Vec<f32>,
    /// A frame's coordinates in each local model (13), in units of the local scale's root.
    local_models: Linear,
    types: Vec<usize>,
}

/// Room for [`Kernel::transitions`].
#[derive(Clone)]
pub struct KernelScratch {
    weights: Buffer,
    coordinates: Buffer,
}

impl Kernel {
    /// `speech` has further nodes, which get the kernel's first term only, without the offset.
    pub fn new(set: &TrainingSet, speech: MatRef<f32>, widths: &Widths) -> Self {
        let (features, taught) = set.frames.shape();
        let directions = Mat::from_fn(TYPES * DIRECTIONS, features, |row, feature| {
            set.directions[row / DIRECTIONS][(feature, row % DIRECTIONS)]
                / widths.local_scale.sqrt()
        });

        let centres = faer::concat![[shifted(set, &widths.offset), speech]];
        let mut slopes = faer::Scale(2.0 / widths.scale) * &centres;
        let squared = |centre: faer::ColRef<f32>| -centre.squared_norm_l2() / widths.scale;
        let mut biases: Vec<f32> = centres.col_iter().map(squared).collect();
        for (m, bias) in biases[..taught].iter_mut().enumerate() {
            let model = directions.subrows(set.types[m] * DIRECTIONS, DIRECTIONS);
            let coordinates = model * set.frames.col(m);
            *bias -= coordinates.squared_norm_l2();
            let mut slope = slopes.col_mut(m);
            slope += faer::Scale(2.0) * (model.transpose() * coordinates);
        }
        Self {
            slopes: Linear::new(slopes.transpose()),
            biases,
            local_models: Linear::new(directions.as_ref()),
            types: set.types.clone(),
        }
    }

    pub fn scratch(&self) -> KernelScratch {
        KernelScratch {
            weights: self.slopes.output(),
            coordinates: self.local_models.output(),
        }
    }

    /// The probabilities of a step from a frame to each node (17), the training frames first.
    pub fn transitions<'a>(&self, features: &[f32], scratch: &'a mut KernelScratch) -> &'a [f32] {
        let KernelScratch {
            weights,
            coordinates,
        } = scratch;
        self.local_models.apply(features, coordinates);
        let coordinates = coordinates.as_chunks::<DIRECTIONS>().0;
        let lengths: [f32; TYPES] =
            std::array::from_fn(|which| coordinates[which].iter().map(|c| c * c).sum());

        self.slopes.apply(features, weights);
        for (exponent, &which) in weights.iter_mut().zip(&self.types) {
            *exponent -= lengths[which];
        }
        weights
            .iter_mut()
            .zip(&self.biases)
            .for_each(|(exponent, bias)| *exponent += bias);
        weights[self.biases.len()..].fill(f32::MIN);
        run!(simd => softmax(simd, weights, Graphs::One));
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::super::training::left_singular_vectors;
    use super::*;

    #[test]
    fn transitions_match_equations_13_to_17_written_out() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = |rows, columns| Mat::from_fn(rows, columns, |_, _| 3.0 * rng.f32() - 6.0);
        let set = TrainingSet {
            frames: random(32, 70),
            types: (0..70).map(|m| m % TYPES).collect(),
            directions: std::array::from_fn(|_| {
                left_singular_vectors(random(32, 9).as_ref(), DIRECTIONS).0
            }),
        };
        let (speech, means) = (random(32, 5), random(32, TYPES));
        let widths = Widths {
            offset: Col::full(32, 0.3),
            scale: 9.0,
            local_scale: 4.0,
        };
        let kernel = Kernel::new(&set, speech.as_ref(), &widths);

        for frame in random(32, 20).col_iter() {
            let taught = set.frames.col_iter().zip(&set.types).map(|(node, &which)| {
                let (mean, model) = (means.col(which), &set.directions[which]);
                let project =
                    |x: faer::ColRef<f32>| mean + model * (model.transpose() * (x - mean));
                let local = (project(frame) - project(node)).squared_norm_l2();
                let global = (frame - node - &widths.offset).squared_norm_l2();
                (-global / widths.scale).exp() * (-local / widths.local_scale).exp()
            });
            let others = speech
                .col_iter()
                .map(|node| (-(frame - node).squared_norm_l2() / widths.scale).exp());
            let weights: Vec<f32> = taught.chain(others).collect();
            let total: f32 = weights.iter().sum();

            let features: Vec<f32> = frame.iter().copied().collect();
            let found = kernel
                .transitions(&features, &mut kernel.scratch())
                .to_vec();
            for (found, weight) in found.iter().zip(weights) {
                assert!((found - weight / total).abs() < 2e-3 * weight / total + 1e-7);
            }
        }
    }
}
