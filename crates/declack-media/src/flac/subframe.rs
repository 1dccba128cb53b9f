//! Codes one channel of one frame.

use super::bits::{BitWriter, MAX_PUT};
use super::predictor::{Analyser, MAX_ORDER, Predictor};

// The kinds of subframe. A predictor's order, less 1, is added to the last.
const CONSTANT: u64 = 0;
const VERBATIM: u64 = 1;
const PREDICTED: u64 = 32;

/// A block's errors are coded in 2³ parts, each with its own scale, to follow the level of speech.
const PARTITION_ORDER: u32 = 3;

/// The largest Rice parameter that four bits can name.
const MAX_SHORT_PARAMETER: u32 = 14;

#[derive(Default)]
pub struct SubframeCoder {
    analyser: Analyser,
    errors: Vec<u32>,
}

impl SubframeCoder {
    /// Writes `samples` of `bits` bits, in no more than they take verbatim and a few bytes.
    #[inline(always)]
    pub fn write(&mut self, samples: &mut [i32], bits: u32, out: &mut BitWriter) {
        let first = samples[0];
        let differing = samples.iter().fold(0, |all, sample| all | (sample ^ first));
        if differing == 0 {
            out.put(CONSTANT << 1, 8);
            return out.put_signed(first, bits);
        }
        // Low bits that are always 0, as in 16-bit audio in a 24-bit file, are not stored.
        let wasted = (differing | first).trailing_zeros();
        if wasted > 0 {
            samples.iter_mut().for_each(|sample| *sample >>= wasted);
        }
        let bits = bits - wasted;
        let plan = self.plan(samples, bits);
        let kind = plan.as_ref().map_or(VERBATIM, |(predictor, _)| {
            PREDICTED + predictor.order as u64 - 1
        });
        out.put(kind << 1 | u64::from(wasted > 0), 8);
        out.put(u64::from(wasted > 0), wasted);

        let unpredicted = plan
            .as_ref()
            .map_or(samples.len(), |(predictor, _)| predictor.order);
        for &sample in &samples[..unpredicted] {
            out.put_signed(sample, bits);
        }
        let Some((predictor, parameters)) = plan else {
            return;
        };
        out.put((predictor.precision - 1).into(), 4);
        out.put(predictor.shift.into(), 5);
        for &weight in &predictor.weights[..predictor.order] {
            out.put_signed(weight, predictor.precision);
        }
        let is_long = parameters
            .iter()
            .any(|&parameter| parameter > MAX_SHORT_PARAMETER);
        out.put(is_long.into(), 2);
        out.put(parameters.len().ilog2().into(), 4);
        let parts = self.errors.chunks(samples.len() / parameters.len());
        for (index, (errors, parameter)) in parts.zip(parameters).enumerate() {
            out.put(parameter.into(), 4 + u32::from(is_long));
            write_rice(
                &errors[if index == 0 { unpredicted } else { 0 }..],
                parameter,
                out,
            );
        }
    }

    /// A predictor and the Rice parameter of each part, if that saves bits.
    #[inline(always)]
    fn plan(&mut self, samples: &[i32], bits: u32) -> Option<(Predictor, Vec<u32>)> {
        if samples.len() <= MAX_ORDER {
            return None;
        }
        let predictor = self.analyser.fit(samples, bits);
        self.errors.resize(samples.len(), 0);
        if !predictor.errors(samples, bits, &mut self.errors) {
            return None;
        }
        let can_split = samples.len().is_multiple_of(1 << PARTITION_ORDER)
            && samples.len() >> PARTITION_ORDER > MAX_ORDER;
        let part = if can_split {
            samples.len() >> PARTITION_ORDER
        } else {
            samples.len()
        };
        let mut most_bits = 16 + predictor.order as u64 * u64::from(bits + predictor.precision);
        let mut parameters = Vec::with_capacity(1 << PARTITION_ORDER);
        for errors in self.errors.chunks(part) {
            let (count, sum) = (
                part as u64,
                errors.iter().map(|&error| u64::from(error)).sum::<u64>(),
            );
            let parameter = (sum / count).max(1).ilog2();
            most_bits += 5 + count * u64::from(parameter + 1) + (sum >> parameter);
            parameters.push(parameter);
        }
        (most_bits < samples.len() as u64 * u64::from(bits)).then_some((predictor, parameters))
    }
}

/// Each code is a count of zeros for the high bits, a one, and the `parameter` low bits.
#[inline(always)]
fn write_rice(errors: &[u32], parameter: u32, out: &mut BitWriter) {
    /// Codes that are joined into one number, and how many such groups are made at a time.
    const GROUP: usize = 4;
    const GROUPS: usize = 8;
    let one = 1 << parameter;
    let code = |error: u32| {
        (
            error & (one - 1) | one,
            (error >> parameter) + parameter + 1,
        )
    };
    let put_each = |errors: &[u32], out: &mut BitWriter| {
        for &error in errors {
            let (value, count) = code(error);
            out.put_long(value, count);
        }
    };
    // Joining vectorises, whereas each store must wait for the one before.
    let (runs, rest) = errors.as_chunks::<{ GROUP * GROUPS }>();
    for run in runs {
        let (mut joined, mut counts) = ([0u64; GROUPS], [0u64; GROUPS]);
        for member in 0..GROUP {
            for group in 0..GROUPS {
                let (value, count) = code(run[group * GROUP + member]);
                joined[group] = joined[group].wrapping_shl(count) | u64::from(value);
                counts[group] += u64::from(count);
            }
        }
        if counts.iter().all(|&count| count <= MAX_PUT.into()) {
            for group in 0..GROUPS {
                out.put(joined[group], counts[group] as u32);
            }
        } else {
            put_each(run, out);
        }
    }
    put_each(rest, out);
}
