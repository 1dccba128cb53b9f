//! Averages over neighbouring bins, by one recursion upwards and one downwards.

/// Weights that fall away exponentially on both sides of a bin and sum to one.
#[derive(Clone)]
pub struct Smoother {
    /// The weight's ratio from one bin to the next.
    pub decay: f32,
    /// For each bin, one over the sum of its weights before they are normalised.
    pub scale: Vec<f32>,
}

impl Smoother {
    /// The weights fall by e in `reach` bins.
    pub fn new(bins: usize, reach: f32) -> Self {
        let decay = (-1.0 / reach).exp();
        let one_side = |count: usize| (1.0 - decay.powi(count as i32)) / (1.0 - decay);
        let scale = (0..bins).map(|bin| 1.0 / (one_side(bin + 1) + one_side(bins - bin) - 1.0));
        Self {
            decay,
            scale: scale.collect(),
        }
    }

    /// Moves each value this share of the way to its average. A negative share sharpens.
    pub fn apply(&self, values: &mut [f32], share: f32, scratch: &mut [f32]) {
        let mut below = 0.0;
        for (sum, value) in scratch.iter_mut().zip(&*values) {
            below = below * self.decay + value;
            *sum = below;
        }
        let mut above = 0.0;
        for ((value, below), scale) in values.iter_mut().zip(&*scratch).zip(&self.scale).rev() {
            let average = (above * self.decay + below) * scale;
            above = above * self.decay + *value;
            *value += share * (average - *value);
        }
    }
}

/// The same weights on `0..count`, written out, with their own reach on each side of `centre`.
pub fn weights(centre: usize, count: usize, reach_below: f32, reach_above: f32) -> Vec<f32> {
    /// Smaller weights would only make denormals.
    const LEAST_EXPONENT: f32 = -20.0;
    let weight = |index: usize| {
        let reach = if index < centre {
            reach_below
        } else {
            reach_above
        };
        (-(index.abs_diff(centre) as f32) / reach)
            .max(LEAST_EXPONENT)
            .exp()
    };
    let total: f32 = (0..count).map(weight).sum();
    (0..count).map(|index| weight(index) / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recursions_equal_the_written_weights() {
        let mut rng = fastrand::Rng::with_seed(13);
        let input: Vec<f32> = (0..48).map(|_| rng.f32()).collect();
        let mut smoothed = input.clone();
        Smoother::new(33, 5.0).apply(&mut smoothed, 1.0, &mut [0.0; 48]);
        for (bin, found) in smoothed[..33].iter().enumerate() {
            let plain: f32 = weights(bin, 33, 5.0, 5.0)
                .iter()
                .zip(&input)
                .map(|(w, x)| w * x)
                .sum();
            assert!((found - plain).abs() < 1e-5);
        }
    }
}
