//! Packs numbers into bytes, most significant bit first.

/// The most bits that one [`BitWriter::put`] takes.
pub const MAX_PUT: u32 = 56;

/// Writes into a buffer that has eight bytes to spare.
pub struct BitWriter<'a> {
    bytes: &'a mut [u8],
    /// How many bytes are complete.
    full: usize,
    /// The latest bits, in the low end.
    latest: u64,
    /// How many of them belong to a byte that is not complete.
    loose: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self {
            bytes,
            full: 0,
            latest: 0,
            loose: 0,
        }
    }

    /// `value` fits in `count` bits. Eight bytes are stored each time, which needs no branch.
    #[inline(always)]
    pub fn put(&mut self, value: u64, count: u32) {
        self.latest = self.latest << count | value;
        self.loose += count;
        let aligned = self.latest.wrapping_shl(64 - self.loose);
        self.bytes[self.full..self.full + 8].copy_from_slice(&aligned.to_be_bytes());
        self.full += self.loose as usize / 8;
        self.loose %= 8;
    }

    #[inline(always)]
    pub fn put_signed(&mut self, value: i32, count: u32) {
        self.put(value as u64 & ((1 << count) - 1), count);
    }

    /// Like [`put`](Self::put), but for any number of leading zeros.
    #[inline(always)]
    pub fn put_long(&mut self, value: u32, mut count: u32) {
        while count > MAX_PUT {
            self.put(0, 16);
            count -= 16;
        }
        self.put(value.into(), count);
    }

    /// Fills the last byte with zeros, and returns all that has been written.
    #[inline(always)]
    pub fn align(&mut self) -> &[u8] {
        self.put(0, (8 - self.loose) % 8);
        &self.bytes[..self.full]
    }
}
