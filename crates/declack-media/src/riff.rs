//! The chunks that WAV and AIFF files are made of.

pub type ChunkId = [u8; 4];

/// Far more chunks than any recorder writes; it bounds the time spent on a file of zeros.
pub const MAX_CHUNKS: usize = 4096;

/// Room for cover art, in bytes. Larger chunks are left out.
pub const MAX_KEPT_BYTES: u64 = 16 << 20;

/// Up to this many stray bytes after the audio are padding to a disk block, not more audio.
pub const MAX_PADDING: u64 = 4096;

/// Whether a size is what programs write while they do not know the length: nothing, or about
/// the largest signed or unsigned number.
pub fn is_placeholder(size: u64) -> bool {
    matches!(size, 0 | 0x7eff_0000..=0x7f01_0000 | 0x7fff_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff)
        || size >= 0x7fff_ffff_ffff_0000
}

pub fn is_chunk_id(id: &[u8]) -> bool {
    id[0].is_ascii_alphanumeric() && id.iter().all(|byte| matches!(byte, b' '..=b'~'))
        || id == b"_PMX"
        || id == b"(c) "
}

/// Appends a WAV chunk.
pub fn push_chunk(bytes: &mut Vec<u8>, id: &ChunkId, body: &[u8]) {
    bytes.extend(id);
    bytes.extend((body.len() as u32).to_le_bytes());
    bytes.extend(body);
    bytes.resize(bytes.len() + body.len() % 2, 0);
}
