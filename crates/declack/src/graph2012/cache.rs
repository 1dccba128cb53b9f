//! Fitted filters, kept so that a batch of files pays for one fit.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

/// Enough for a few sets of profiles, each at a narrow and a full bandwidth.
const CAPACITY: usize = 8;

/// The values most recently made.
pub struct Cache<K, V>(Mutex<VecDeque<(K, Arc<V>)>>);

impl<K: PartialEq, V> Cache<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    /// Other threads wait while `make` runs, since they most likely want the same value.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = entries.iter().find(|(known, _)| *known == key) {
            return Arc::clone(value);
        }
        let value = Arc::new(make());
        entries.truncate(CAPACITY - 1);
        entries.push_front((key, Arc::clone(&value)));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_recent_values_and_forgets_old_ones() {
        let cache = Cache::new();
        for key in 0..=CAPACITY {
            assert_eq!(*cache.get_or_make(key, || "first"), "first");
        }
        assert_eq!(*cache.get_or_make(1, || "second"), "first");
        assert_eq!(*cache.get_or_make(0, || "second"), "second");
    }
}
