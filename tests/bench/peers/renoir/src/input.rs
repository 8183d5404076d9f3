//! The events, and the sum that checks the output, as in tests/bench/{input,checksum}.hpp.

/// One step of SplitMix64.
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ (value >> 31)
}

#[derive(Clone, Copy)]
pub struct Event {
    pub index: u64,
    pub hash: u64,
}

impl Event {
    pub fn at(index: u64) -> Self {
        let hash = mix(index);
        Self { index, hash }
    }

    /// In milliseconds.
    pub fn time(&self) -> u64 {
        60_000 + 2 * (self.index / 200)
    }

    pub fn amount(&self) -> u64 {
        (self.hash >> 32) % 1000
    }

    pub fn is_view(&self) -> bool {
        (self.hash >> 32) % 3 == 0
    }

    pub fn campaign(&self) -> u64 {
        self.hash % 1000 / 10
    }
}

pub fn hash_word(word: &str) -> u64 {
    word.bytes().fold(0, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into()))
}

pub type Row = [u64; 3];

/// The number of rows, and a sum that is the same for any order of them.
pub type Checksum = (u64, u64);

pub fn checksum_of(row: Row) -> Checksum {
    (1, row.into_iter().fold(0, |hash, field| mix(field.wrapping_add(hash))))
}

pub fn combine(left: Checksum, right: Checksum) -> Checksum {
    (left.0 + right.0, left.1.wrapping_add(right.1))
}
