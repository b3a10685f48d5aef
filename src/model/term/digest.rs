//! A hash that is the same on every machine and with every compiler. Findings' ids are made with
//! it, and are stored, so what a value feeds it must never change. std's `Hash` promises no such thing.

use xxhash_rust::xxh3::xxh3_64;

pub fn digest(value: impl Digest) -> u64 {
    let mut state = State(0);
    value.feed(&mut state);
    state.0
}

pub struct State(u64);

pub trait Digest {
    fn feed(&self, state: &mut State);
}

impl Digest for u64 {
    fn feed(&self, state: &mut State) {
        state.0 = xxh3_64([state.0.to_le_bytes(), self.to_le_bytes()].as_flattened());
    }
}

impl Digest for usize {
    fn feed(&self, state: &mut State) {
        (*self as u64).feed(state);
    }
}

impl Digest for bool {
    fn feed(&self, state: &mut State) {
        xxh3_64(&[u8::from(*self)]).feed(state);
    }
}

impl Digest for str {
    fn feed(&self, state: &mut State) {
        (xxh3_64(self.as_bytes()), xxh3_64(&[0xff])).feed(state);
    }
}

impl Digest for String {
    fn feed(&self, state: &mut State) {
        self.as_str().feed(state);
    }
}

impl<T: Digest + ?Sized> Digest for &T {
    fn feed(&self, state: &mut State) {
        T::feed(self, state);
    }
}

impl<T: Digest> Digest for Option<T> {
    fn feed(&self, state: &mut State) {
        self.as_slice().feed(state);
    }
}

impl<T: Digest> Digest for [T] {
    fn feed(&self, state: &mut State) {
        self.len().feed(state);
        self.iter().for_each(|item| item.feed(state));
    }
}

impl<T: Digest> Digest for Vec<T> {
    fn feed(&self, state: &mut State) {
        self.as_slice().feed(state);
    }
}

impl Digest for () {
    fn feed(&self, _: &mut State) {}
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    fn feed(&self, state: &mut State) {
        self.0.feed(state);
        self.1.feed(state);
    }
}

impl<A: Digest, B: Digest, C: Digest> Digest for (A, B, C) {
    fn feed(&self, state: &mut State) {
        (&self.0, (&self.1, &self.2)).feed(state);
    }
}
