//! A map that forgets its oldest entries, to stay within a total weight.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

pub struct Recent<K, V>(Mutex<Inner<K, V>>);

struct Inner<K, V> {
    values: HashMap<K, (u64, V)>,
    /// Each insertion's key, number and weight, oldest first.
    order: VecDeque<(K, u64, usize)>,
    inserted: u64,
    weight: usize,
    capacity: usize,
}

impl<K: Hash + Eq + Clone, V: Clone> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self(Mutex::new(Inner {
            values: HashMap::new(),
            order: VecDeque::new(),
            inserted: 0,
            weight: 0,
            capacity,
        }))
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values.get(key).map(|(_, value)| value.clone())
    }

    pub fn insert(&self, key: K, value: V, weight: usize) {
        let inner = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        inner.inserted += 1;
        inner.weight += weight;
        inner.order.push_back((key.clone(), inner.inserted, weight));
        inner.values.insert(key, (inner.inserted, value));
        while inner.weight > inner.capacity
            && let Some((oldest, number, weight)) = inner.order.pop_front()
        {
            inner.weight -= weight;
            if inner.values.get(&oldest).is_some_and(|(latest, _)| *latest == number) {
                inner.values.remove(&oldest);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_oldest_goes_first_unless_it_was_written_again() {
        let recent = super::Recent::new(3);
        for (key, value) in [('a', 1), ('b', 2), ('a', 3), ('c', 4), ('d', 5)] {
            recent.insert(key, value, 1);
        }
        assert_eq!(['a', 'b', 'c', 'd'].map(|key| recent.get(&key)), [Some(3), None, Some(4), Some(5)]);
    }
}
