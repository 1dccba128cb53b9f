//! Tells HE-AAC from the plain AAC that its header may claim it to be.
//!
//! The upper half of HE-AAC's band is in a fill element, which a plain decoder skips. Fill elements
//! come last in a packet, so they can be found from its end without decoding (ISO/IEC 14496-3, 4.4.2).

const FILL: usize = 6;
const END: usize = 7;

/// The kinds of fill element that hold the upper band.
const BAND_REPLICATION: [usize; 2] = [13, 14];
/// The kinds that only pad a packet.
const PADDING: [usize; 2] = [0, 1];

/// The most bytes in a fill element. A count from 15 on takes a further byte.
const MAX_BYTES: usize = 269;
const LONG: usize = 15;

/// How many padding elements may follow the one that is sought.
const MAX_PADDING_ELEMENTS: usize = 3;

/// About one plain packet in a hundred looks like this by chance, so ask of several.
pub fn has_upper_band(packet: &[u8]) -> bool {
    let Some(last) = packet.iter().rposition(|&byte| byte != 0) else {
        return false;
    };
    let end = (8 * (last + 1) - packet[last].trailing_zeros() as usize).saturating_sub(3);
    bits(packet, end, 3) == END && ends_with_upper_band(packet, end, MAX_PADDING_ELEMENTS)
}

fn ends_with_upper_band(packet: &[u8], end: usize, padding_elements: usize) -> bool {
    (0..=MAX_BYTES).any(|count| {
        let (head, head_bits) = match count {
            ..LONG => (FILL << 4 | count, 7),
            _ => ((FILL << 4 | LONG) << 8 | (count + 1 - LONG), 15),
        };
        let start = end.checked_sub(8 * count + head_bits);
        let Some(start) = start.filter(|&start| bits(packet, start, head_bits) == head) else {
            return false;
        };
        let kind = if count == 0 {
            PADDING[0]
        } else {
            bits(packet, start + head_bits, 4)
        };
        BAND_REPLICATION.contains(&kind)
            || PADDING.contains(&kind)
                && padding_elements > 0
                && ends_with_upper_band(packet, start, padding_elements - 1)
    })
}

fn bits(packet: &[u8], start: usize, count: usize) -> usize {
    (start..start + count).fold(0, |value, at| {
        value << 1 | usize::from(packet[at / 8] >> (7 - at % 8) & 1)
    })
}
