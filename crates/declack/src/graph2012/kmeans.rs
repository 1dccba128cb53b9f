//! Distances and clusters of points, each of which is a column.

use faer::{Mat, MatRef};
use fastrand::Rng;

/// Iterations of k-means. More do not improve the filter.
const ITERATIONS: usize = 4;

/// Column j holds the squared distances from point j to every centre.
pub fn squared_distances(centres: MatRef<f32>, points: MatRef<f32>) -> Mat<f32> {
    let lengths: Vec<f32> = centres.col_iter().map(|c| c.squared_norm_l2()).collect();
    let mut distances = centres.transpose() * points;
    for (index, point) in points.col_iter().enumerate() {
        let own = point.squared_norm_l2();
        for (value, length) in distances.col_as_slice_mut(index).iter_mut().zip(&lengths) {
            *value = (own + length - 2.0 * *value).max(0.0);
        }
    }
    distances
}

/// The index and value of each column's least entry.
pub fn nearest(distances: &Mat<f32>) -> impl Iterator<Item = (usize, f32)> {
    (0..distances.ncols()).map(|point| {
        let entries = distances.col_as_slice(point).iter().copied().enumerate();
        entries.fold((0, f32::MAX), |a, b| if b.1 < a.1 { b } else { a })
    })
}

/// At most `count` centres, by Lloyd's method, and the one that each point belongs to.
pub fn kmeans(points: MatRef<f32>, count: usize, rng: &mut Rng) -> (Mat<f32>, Vec<usize>) {
    let mut centres = columns(points, &rng.choose_multiple(0..points.ncols(), count));
    let mut labels = Vec::new();
    for _ in 0..ITERATIONS {
        let distances = squared_distances(centres.as_ref(), points);
        labels = nearest(&distances).map(|(centre, _)| centre).collect();
        let mut members = vec![0.0; centres.ncols()];
        for (point, &label) in points.col_iter().zip(&labels) {
            members[label] += 1.0;
            for (mean, value) in centres.col_as_slice_mut(label).iter_mut().zip(point.iter()) {
                *mean += (value - *mean) / members[label];
            }
        }
    }
    (centres, labels)
}

pub fn columns(matrix: MatRef<f32>, chosen: &[usize]) -> Mat<f32> {
    Mat::from_fn(matrix.nrows(), chosen.len(), |row, n| {
        matrix[(row, chosen[n])]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_two_planted_clusters() {
        let mut rng = Rng::with_seed(1);
        let points = Mat::from_fn(4, 200, |_, point| (point % 2) as f32 * 9.0 + rng.f32());
        let (centres, labels) = kmeans(points.as_ref(), 2, &mut rng);
        for (point, &label) in labels.iter().enumerate() {
            let planted = (point % 2) as f32 * 9.0 + 0.5;
            assert!((centres[(0, label)] - planted).abs() < 0.1);
        }
    }
}
