//! The block that both networks are built from: `Tier` in `training/network.py`.
//!
//! A small recurrent network runs on every group of bands, one group to a lane. Every frame or
//! two, a larger one sees all the groups, and sends each a message.

use std::ops::Range;

use super::file::{Arrays, ModelError, check};
use super::groups::{GROUPS, transposed};
use super::layers::{Dense, Grouped, lstm, rectify};
use super::packed::{PACKED, Packed, pack, pack_rows};
use crate::simd::*;

/// How many values each part has, or has for each group.
#[derive(Clone, Copy)]
struct Sizes {
    local: usize,
    /// The first of the local values, which the full-band layers see.
    shared: usize,
    summary: usize,
    memory: usize,
    message: usize,
    group_memory: usize,
    head: usize,
    /// The full-band layers run once in this many frames.
    stride: usize,
}

/// How many values the tier's owner adds to its layers' inputs.
#[derive(Clone, Copy, Default)]
pub struct Added {
    /// To the summary's, and as many to the message's.
    pub full_band: usize,
    pub each_group: usize,
}

/// A tier's weights.
pub struct Tier {
    sizes: Sizes,
    local: Grouped,
    local_bias: Buffer,
    summary: Dense,
    memory: Dense,
    message: Dense,
    /// For each of the last local values, a weight from every group to every group's message.
    mixing: Buffer,
    group_memory: Grouped,
    head: Grouped,
}

impl Tier {
    pub fn read(
        arrays: &Arrays,
        tier: &str,
        inputs: usize,
        added: Added,
    ) -> Result<Self, ModelError> {
        let name = |layer: &str| format!("{tier}.{layer}");
        let rows = |layer: &str| arrays.size(&name(layer)).map(|[rows, _]| rows);
        let [summary, summary_inputs] = arrays.size(&name("summary"))?;
        let sizes = Sizes {
            local: rows("local")?,
            shared: summary_inputs.saturating_sub(added.full_band) / GROUPS,
            summary,
            memory: rows("memory")? / 4,
            message: rows("message")? / GROUPS,
            group_memory: rows("group_memory")? / 4,
            head: rows("head")?,
            stride: arrays.floats(&name("stride"), &[1])?[0] as usize,
        };
        let Sizes {
            local,
            shared,
            memory,
            message,
            group_memory,
            ..
        } = sizes;
        check(tier, shared.max(message) <= local && sizes.stride > 0)?;
        let group_inputs = local + message + added.each_group + group_memory;

        // The file keeps each group's values together; here each group has a lane.
        let summary = arrays
            .dense(&name("summary"), None, GROUPS * shared + added.full_band)?
            .with_columns_from(|at| match at < GROUPS * shared {
                true => at % PACKED / 2 * shared + at / PACKED * 2 + at % 2,
                false => at,
            });
        let messages = arrays
            .dense(&name("message"), None, memory + added.full_band)?
            .with_rows_from(|at| at % GROUPS * message + at / GROUPS);
        // The owner's values move to the end, where they can be left out.
        let of_groups = |layer: &str| {
            let own = group_inputs - added.each_group;
            let matrix = arrays.grouped(&name(layer), None, group_inputs)?;
            Ok(Grouped::new(&matrix.with_columns_from(|at| match at {
                _ if at < local + message => at,
                _ if at < own => at + added.each_group,
                _ => at - group_memory,
            })))
        };
        Ok(Self {
            sizes,
            local: Grouped::new(&arrays.grouped(&name("local"), None, inputs)?),
            local_bias: transposed(&arrays.floats(&name("local_bias"), &[GROUPS, local])?),
            summary: Dense::new(&summary),
            memory: Dense::new(&arrays.dense(&name("memory"), None, sizes.summary + memory)?),
            message: Dense::new(&messages),
            mixing: Buffer::padded(&arrays.floats(&name("mixing"), &[message, GROUPS, GROUPS])?),
            group_memory: of_groups("group_memory")?,
            head: of_groups("head")?,
        })
    }

    pub fn local_size(&self) -> usize {
        self.sizes.local
    }

    pub fn context_size(&self) -> usize {
        self.sizes.summary + self.sizes.memory
    }

    pub fn head_size(&self) -> usize {
        self.sizes.head
    }
}

/// A tier's state for one channel.
#[derive(Clone)]
pub struct TierState {
    sizes: Sizes,
    local: Buffer,
    output: Buffer,
    /// The shared local values, then the owner's.
    summary_input: Box<[Packed]>,
    /// The summary, the memory, then the owner's values.
    full_band: Box<[Packed]>,
    cells: Buffer,
    message: Buffer,
    /// The local values, the message, the memory, then the owner's values.
    groups: Box<[Packed]>,
    group_cells: Buffer,
    head: Box<[Packed]>,
    /// Frames since the full-band layers were due.
    phase: usize,
}

impl TierState {
    /// `added` is the tier's own, or nothing if the owner's values would all be zero.
    pub fn new(tier: &Tier, added: Added) -> Self {
        let sizes @ Sizes {
            local,
            shared,
            summary,
            memory,
            message,
            group_memory,
            head,
            ..
        } = tier.sizes;
        let widest_group = (4 * group_memory).max(message).max(head);
        Self {
            sizes,
            local: Buffer::zeros(local * GROUPS),
            output: Buffer::zeros((widest_group * GROUPS).max(4 * memory).max(summary)),
            summary_input: Packed::zeros((shared * GROUPS + added.full_band) / PACKED),
            full_band: Packed::zeros((summary + memory + added.full_band) / PACKED),
            cells: Buffer::zeros(memory),
            message: Buffer::zeros(message * GROUPS),
            groups: Packed::zeros((local + message + added.each_group + group_memory) / 2),
            group_cells: Buffer::zeros(group_memory * GROUPS),
            head: Packed::zeros(head / 2),
            phase: 0,
        }
    }

    /// Forgets all audio. The owner's values stay.
    pub fn reset(&mut self) {
        let (memory, group_memory) = (self.memory_place(), self.group_memory_place());
        bytemuck::fill_zeroes(&mut self.full_band[memory]);
        bytemuck::fill_zeroes(&mut self.groups[group_memory]);
        self.cells.fill(0.0);
        self.group_cells.fill(0.0);
        self.phase = 0;
    }

    fn memory_place(&self) -> Range<usize> {
        self.sizes.summary / PACKED..(self.sizes.summary + self.sizes.memory) / PACKED
    }

    fn group_memory_place(&self) -> Range<usize> {
        let start = (self.sizes.local + self.sizes.message) / 2;
        start..start + self.sizes.group_memory / 2
    }

    /// The owner's part of the summary's input.
    pub fn added_to_summary(&mut self) -> &mut [Packed] {
        &mut self.summary_input[self.sizes.shared / 2..]
    }

    /// The owner's part of the groups' input.
    pub fn added_to_groups(&mut self) -> &mut [Packed] {
        let start = self.group_memory_place().end;
        &mut self.groups[start..]
    }

    /// What the tier makes of the last frame.
    pub fn head(&self) -> &[Packed] {
        &self.head
    }

    /// Takes a frame, and a bias for the first layer or nothing. Whenever the full-band layers have
    /// run, `consult` sees the summary and the memory, and may change the owner's parts of the
    /// message's input and of the groups'.
    pub fn step(
        &mut self,
        tier: &Tier,
        input: &[Packed],
        bias: &[f32],
        consult: impl FnOnce(&[Packed], &mut [Packed], &mut [Packed]),
    ) {
        self.encode(tier, input, bias);
        if self.phase == 0 {
            self.remember(tier);
            let (memory, added) = (self.memory_place(), self.group_memory_place().end);
            let (context, added_to_message) = self.full_band.split_at_mut(memory.end);
            consult(context, added_to_message, &mut self.groups[added..]);
            tier.message
                .apply(&self.full_band[memory.start..], &mut self.message);
        }
        self.phase = (self.phase + 1) % self.sizes.stride;
        self.decode(tier);
    }

    fn encode(&mut self, tier: &Tier, input: &[Packed], bias: &[f32]) {
        let local = &mut *self.local;
        tier.local.apply(input, local);
        run!(simd => {
            for at in starts(local.len()) {
                let bias = load(simd, &tier.local_bias, at) + load_or_zero(simd, bias, at);
                store(load(simd, local, at) + bias, local, at);
            }
            rectify(simd, local);
            pack_rows(simd, local, &mut self.groups);
        });
    }

    fn remember(&mut self, tier: &Tier) {
        let (
            Sizes {
                shared,
                summary,
                memory,
                ..
            },
            place,
        ) = (self.sizes, self.memory_place());
        let output = &mut *self.output;
        self.summary_input[..shared / 2].copy_from_slice(&self.groups[..shared / 2]);
        tier.summary.apply(&self.summary_input, output);
        run!(simd => {
            rectify(simd, &mut output[..summary]);
            pack(simd, &output[..summary], &mut self.full_band);
        });
        tier.memory.apply(&self.full_band[..place.end], output);
        run!(simd => {
            lstm(simd, output, &mut self.cells);
            pack(simd, &output[..memory], &mut self.full_band[place]);
        });
    }

    fn decode(&mut self, tier: &Tier) {
        let Sizes {
            local,
            message,
            group_memory,
            head,
            ..
        } = self.sizes;
        let (memory_start, output) = (self.group_memory_place().start, &mut *self.output);
        run!(simd => {
            let mixed = self.local[(local - message) * GROUPS..].chunks_exact(GROUPS);
            let weights = tier.mixing.chunks_exact(GROUPS * GROUPS);
            for (at, (values, weights)) in starts(self.message.len()).zip(mixed.zip(weights)) {
                combine::<_, 1>(simd, values, weights, &mut output[at..]);
                store(load(simd, output, at) + load(simd, &self.message, at), output, at);
            }
            rectify(simd, &mut output[..message * GROUPS]);
            pack_rows(simd, &output[..message * GROUPS], &mut self.groups[local / 2..]);
        });
        tier.group_memory.apply(&self.groups, output);
        run!(simd => {
            lstm(simd, output, &mut self.group_cells);
            pack_rows(simd, &output[..group_memory * GROUPS], &mut self.groups[memory_start..]);
        });
        tier.head.apply(&self.groups, output);
        run!(simd => {
            rectify(simd, &mut output[..head * GROUPS]);
            pack_rows(simd, &output[..head * GROUPS], &mut self.head);
        });
    }
}
