//! Linear prediction of each sample from those before it.
//!
//! The loops are plain, so that the compiler vectorises them for each instruction set and every
//! CPU writes the same bytes.

/// The highest order. It is what the reference encoder uses by default.
pub const MAX_ORDER: usize = 8;

/// Independent sums in a dot product: enough to fill the widest vectors and hide their latency.
const SUMS: usize = 32;

pub struct Predictor {
    pub order: usize,
    /// The first is for the latest sample. Those past `order` are 0.
    pub weights: [i32; MAX_ORDER],
    /// The bits of each weight, and how many of them lie after the point.
    pub precision: u32,
    pub shift: u32,
}

/// The window and the room to apply it in.
#[derive(Default)]
pub struct Analyser {
    window: Vec<f64>,
    windowed: Vec<f64>,
}

impl Analyser {
    /// `samples` has more than [`MAX_ORDER`] values of `bits` bits.
    #[inline(always)]
    pub fn fit(&mut self, samples: &[i32], bits: u32) -> Predictor {
        let correlation = self.autocorrelation(samples);
        // With 12 bits, decoders can sum the products for 16-bit audio in 32 bits.
        let precision = if bits <= 17 { 12 } else { 15 };
        let (order, weights) = best_order(&correlation, samples.len(), bits + precision);
        quantise(order, &weights, precision)
    }

    #[inline(always)]
    fn autocorrelation(&mut self, samples: &[i32]) -> [f64; MAX_ORDER + 1] {
        let padded = samples.len().next_multiple_of(SUMS);
        if self.window.len() != samples.len() {
            self.window = tukey(samples.len());
            self.windowed = vec![0.0; padded + MAX_ORDER];
        }
        for ((windowed, &sample), weight) in self.windowed.iter_mut().zip(samples).zip(&self.window)
        {
            *windowed = f64::from(sample) * weight;
        }
        let mut correlation = [0.0; MAX_ORDER + 1];
        for (lag, total) in correlation.iter_mut().enumerate() {
            let mut sums = [0.0; SUMS];
            let (early, late) = (&self.windowed[..padded], &self.windowed[lag..]);
            for (early, late) in early
                .as_chunks::<SUMS>()
                .0
                .iter()
                .zip(late.as_chunks::<SUMS>().0)
            {
                for lane in 0..SUMS {
                    sums[lane] += early[lane] * late[lane];
                }
            }
            *total = sums.iter().sum();
        }
        correlation
    }
}

/// A window that is flat in its middle half, and falls as a cosine to either end.
fn tukey(length: usize) -> Vec<f64> {
    let weight = |index: usize| {
        let edge = (index.min(length - 1 - index) as f64 + 0.5) / (length as f64 / 4.0);
        0.5 - 0.5 * (std::f64::consts::PI * edge.min(1.0)).cos()
    };
    (0..length).map(weight).collect()
}

/// Levinson's recursion, keeping the order that should take the fewest bits.
fn best_order(
    correlation: &[f64; MAX_ORDER + 1],
    length: usize,
    bits_per_order: u32,
) -> (usize, [f64; MAX_ORDER]) {
    let mut weights = [0.0; MAX_ORDER];
    let mut error = correlation[0];
    let mut best = (f64::INFINITY, 1, weights);
    for order in 1..=MAX_ORDER {
        let explained: f64 = (1..order)
            .map(|lag| weights[lag - 1] * correlation[order - lag])
            .sum();
        let reflection = (correlation[order] - explained) / error;
        if reflection.is_nan() || reflection.abs() >= 1.0 {
            break;
        }
        let earlier = weights;
        weights[order - 1] = reflection;
        for lag in 1..order {
            weights[lag - 1] -= reflection * earlier[order - lag - 1];
        }
        error *= 1.0 - reflection * reflection;
        let cost = 0.5 * length as f64 * error.log2() + order as f64 * f64::from(bits_per_order);
        if cost < best.0 {
            best = (cost, order, weights);
        }
    }
    (best.1, best.2)
}

fn quantise(order: usize, exact: &[f64; MAX_ORDER], precision: u32) -> Predictor {
    const MAX_SHIFT: u32 = 15;
    let largest = exact
        .iter()
        .fold(0.0, |largest: f64, weight| largest.max(weight.abs()));
    let limit = f64::from((1 << (precision - 1)) - 1);
    let shift = ((limit / largest).log2() as u32).min(MAX_SHIFT);
    let mut weights = [0; MAX_ORDER];
    // Each weight makes up for the rounding of the one before.
    let mut owed = 0.0;
    for (weight, exact) in weights.iter_mut().zip(&exact[..order]) {
        owed += exact * f64::from(1 << shift);
        *weight = owed.round().clamp(-limit, limit) as i32;
        owed -= f64::from(*weight);
    }
    Predictor {
        order,
        weights,
        precision,
        shift,
    }
}

impl Predictor {
    /// Fills `errors` with each sample's prediction error, folded so that its sign is the lowest
    /// bit. Returns false if one is too large to store. The first `order` have no error, and get 0.
    #[inline(always)]
    pub fn errors(&self, samples: &[i32], bits: u32, errors: &mut [u32]) -> bool {
        let fold = |error: i32| (error << 1 ^ error >> 31) as u32;
        let wide = |sample: i32, sum: i64| {
            fold((i64::from(sample) - (sum >> self.shift)).clamp(-1 << 30, 1 << 30) as i32)
        };
        errors[..self.order].fill(0);
        for index in self.order..MAX_ORDER {
            let products = samples[..index].iter().rev().zip(self.weights);
            errors[index] = wide(
                samples[index],
                products
                    .map(|(&sample, weight)| i64::from(sample) * i64::from(weight))
                    .sum(),
            );
        }
        let count = samples.len() - MAX_ORDER;
        let (targets, rest) = (&samples[MAX_ORDER..], &mut errors[MAX_ORDER..][..count]);
        let earlier: [_; MAX_ORDER] =
            std::array::from_fn(|lag| &samples[MAX_ORDER - 1 - lag..][..count]);
        let (weights, shift) = (self.weights, self.shift);
        if bits + self.precision + MAX_ORDER.ilog2() <= 32 {
            for index in 0..count {
                let mut sum = 0;
                for lag in 0..MAX_ORDER {
                    sum += earlier[lag][index] * weights[lag];
                }
                rest[index] = fold(targets[index] - (sum >> shift));
            }
        } else {
            for index in 0..count {
                let mut sum = 0;
                for lag in 0..MAX_ORDER {
                    sum += i64::from(earlier[lag][index]) * i64::from(weights[lag]);
                }
                rest[index] = wide(targets[index], sum);
            }
        }
        errors.iter().fold(0, |all, error| all | error) < 1 << 30
    }
}
