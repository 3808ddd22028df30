//! Rough live ranges, as intervals of the layout, and the register pressure that they give.

use std::ops::{Add, Index, IndexMut, Sub};

use cranelift_entity::{PrimaryMap, SecondaryMap, packed_option::PackedOption};

use crate::{
    cfg::Loop,
    mir::{Bank, Constraint, Function, Inst, Properties, Reg, Role, VReg, pseudo},
};

pub const MAX_BANKS: usize = 4;

/// A number of registers for each bank.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pressure([i32; MAX_BANKS]);

impl Pressure {
    #[inline]
    pub fn from_fn(mut count: impl FnMut(Bank) -> i32) -> Self {
        Self(std::array::from_fn(|bank| count(Bank(bank as u8))))
    }

    /// `count` registers of one bank.
    #[inline]
    pub fn of(bank: Bank, count: u8) -> Self {
        Self::from_fn(|other| if other == bank { count.into() } else { 0 })
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self::from_fn(|bank| self[bank].max(other[bank]))
    }

    /// How many registers are over the limit, in all banks together.
    #[inline]
    pub fn excess(self, limit: Self) -> i32 {
        (self - limit).max(Self::default()).0.iter().sum()
    }

    #[inline]
    pub fn weighted(self, weights: Self) -> i32 {
        Self::from_fn(|bank| self[bank] * weights[bank])
            .0
            .iter()
            .sum()
    }
}

impl Index<Bank> for Pressure {
    type Output = i32;

    #[inline]
    fn index(&self, bank: Bank) -> &i32 {
        &self.0[usize::from(bank.0)]
    }
}

impl IndexMut<Bank> for Pressure {
    #[inline]
    fn index_mut(&mut self, bank: Bank) -> &mut i32 {
        &mut self.0[usize::from(bank.0)]
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::from_fn(|bank| self[bank] + other[bank])
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::from_fn(|bank| self[bank] - other[bank])
    }
}

/// Positions count every instruction in the layout, as it was before scheduling.
#[derive(Clone)]
pub struct Lifetime {
    pub bank: Bank,
    pub size: u8,
    /// Whether it alone is no reason to reorder a region.
    is_negligible: bool,
    pub start: u32,
    pub end: u32,
    /// The phi that it replaces when its loop repeats.
    pub replaces: PackedOption<VReg>,
    /// The last region that read it, and the last instruction that wanted its register.
    read_in: u32,
    overwritten_at: u32,
    /// Its number in the graph, if that has it.
    pub local: u32,
}

pub struct Lifetimes {
    pub values: PrimaryMap<VReg, Lifetime>,
    /// The pressure ahead of each position. Empty if values that only pass a region do not count.
    totals: Vec<Pressure>,
}

/// A region in its present order.
pub struct Survey {
    pub at_start: Pressure,
    pub peak: Pressure,
    /// Whether a value is read after the instruction that should take over its register.
    pub overwrites_early: bool,
}

#[inline]
pub fn registers(function: &Function, inst: Inst) -> impl Iterator<Item = (usize, Reg, VReg)> {
    let operands = function.operands(inst).iter().enumerate();
    operands.filter_map(|(index, operand)| {
        let reg = operand.as_reg()?;
        Some((index, reg, reg.vreg.expand()?))
    })
}

impl Lifetimes {
    /// Values that pass a region unread matter only if `counts_bystanders`: otherwise the allocator
    /// can spill them around it.
    pub fn new(function: &Function, counts_bystanders: bool) -> Self {
        let lifetime = |&class| {
            let class = function.registers.class(class);
            Lifetime {
                bank: class.bank,
                size: class.size,
                is_negligible: false,
                start: u32::MAX,
                end: 0,
                replaces: None.into(),
                read_in: u32::MAX,
                overwritten_at: u32::MAX,
                local: u32::MAX,
            }
        };
        let mut values: PrimaryMap<VReg, Lifetime> =
            function.classes.values().map(lifetime).collect();
        let extents = loop_extents(function);
        let mut position = 0;
        // Each value that can be rebuilt, and the end of its block.
        let mut constants = Vec::new();
        for &block in &function.layout {
            let block_end = position + function.blocks[block].len() as u32;
            let innermost = function.loops.innermost(block);
            let (loop_start, loop_end) = innermost.map_or((0, u32::MAX), |id| extents[id]);
            for &inst in &function.blocks[block] {
                for (_, reg, vreg) in registers(function, inst) {
                    let value = &mut values[vreg];
                    let mut end = position;
                    if reg.role != Role::Use {
                        value.start = position;
                        if function.info(inst).is(Properties::REMATERIALIZABLE) {
                            constants.push((vreg, block_end));
                        }
                    } else if inst.opcode == pseudo::PHI {
                        if value.start >= position {
                            value.replaces = function.operands(inst)[0].as_vreg().into();
                            end = loop_end;
                        }
                    } else if value.start < loop_start && value.end < loop_end {
                        let around =
                            std::iter::successors(innermost, |&id| function.loops.parent(id));
                        let outermost = around.take_while(|&id| value.start < extents[id].0).last();
                        end = outermost.map_or(end, |id| extents[id].1);
                    }
                    value.end = value.end.max(end);
                }
                position += 1;
            }
        }
        let mut totals = Vec::new();
        if counts_bystanders {
            totals.resize(position as usize + 2, Pressure::default());
            for value in values.values().filter(|value| value.start < position) {
                totals[value.start as usize + 1][value.bank] += i32::from(value.size);
                totals[value.end.min(position) as usize + 1][value.bank] -= i32::from(value.size);
            }
            for index in 1..totals.len() {
                totals[index] = totals[index] + totals[index - 1];
            }
        } else {
            // The allocator gives these up before it spills.
            for (vreg, block_end) in constants {
                if values[vreg].end < block_end {
                    values[vreg].is_negligible = true;
                }
            }
        }
        Self { values, totals }
    }

    /// `first` is the position of the region's first instruction.
    pub fn survey(&mut self, function: &Function, code: &[Inst], first: u32) -> Survey {
        let (mut inputs, mut growth, mut peak) = <(Pressure, Pressure, Pressure)>::default();
        let mut overwrites_early = false;
        let last = first + code.len() as u32 - 1;
        for (position, &inst) in (first..).zip(code) {
            for (_, reg, vreg) in registers(function, inst) {
                let value = &mut self.values[vreg];
                let size =
                    Pressure::of(value.bank, if value.is_negligible { 0 } else { value.size });
                if reg.role != Role::Use {
                    if value.end > position {
                        growth = growth + size;
                    }
                    if let Some(old) = self.overwritten_by(function, inst, reg, last) {
                        self.values[old].overwritten_at = position;
                    }
                    continue;
                }
                overwrites_early |= (first..position).contains(&value.overwritten_at);
                // Marks a death too, so that a value read twice by one instruction dies once.
                let mark = if value.end == position {
                    !first - 1
                } else {
                    first
                };
                let previous = std::mem::replace(&mut value.read_in, mark);
                if previous != mark && previous != first && value.start < first {
                    inputs = inputs + size;
                }
                if previous != mark && mark != first {
                    growth = growth - size;
                }
            }
            peak = peak.max(growth);
        }
        let at_start = self.totals.get(first as usize).copied().unwrap_or(inputs);
        Survey {
            at_start,
            peak: at_start + peak,
            overwrites_early,
        }
    }

    /// The value, dead by position `last`, whose register a result needs if there is to be no move.
    #[inline]
    pub fn overwritten_by(
        &self,
        function: &Function,
        inst: Inst,
        result: Reg,
        last: u32,
    ) -> Option<VReg> {
        let old = match result.constraint {
            Constraint::Tied(index) => function.operands(inst)[usize::from(index)].as_vreg(),
            _ => self.values[result.vreg.expand()?].replaces.expand(),
        };
        old.filter(|&old| self.values[old].end <= last)
    }
}

/// The position of each loop's first instruction, and of its last.
fn loop_extents(function: &Function) -> SecondaryMap<Loop, (u32, u32)> {
    let mut extents = SecondaryMap::with_default((u32::MAX, 0));
    let widen = |extent: &mut (u32, u32), (start, end): (u32, u32)| {
        *extent = (extent.0.min(start), extent.1.max(end))
    };
    let mut start = 0;
    for &block in &function.layout {
        let next = start + function.blocks[block].len() as u32;
        if let Some(id) = function.loops.innermost(block) {
            widen(&mut extents[id], (start, next.saturating_sub(1)));
        }
        start = next;
    }
    for id in function.loops.iter() {
        if let Some(parent) = function.loops.parent(id) {
            let inner = extents[id];
            widen(&mut extents[parent], inner);
        }
    }
    extents
}
