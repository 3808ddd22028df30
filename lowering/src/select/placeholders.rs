//! Placeholders for registers that are used before the walk has reached their definitions.

use cranelift_entity::{EntityRef, packed_option::PackedOption};

use crate::{
    ir::Value,
    mir::{self, Operand, VReg},
};

/// Marks a register number as an index into the placeholders.
const PLACEHOLDER: usize = 1 << 31;

/// One placeholder for each SSA value, then one for each copy of a floating value.
pub(super) struct Placeholders {
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    is_demanded: bool,
    /// May be another placeholder, when an instruction needs no code.
    register: PackedOption<VReg>,
}

impl Placeholders {
    pub fn new(value_count: usize) -> Self {
        Self {
            entries: vec![Entry::default(); value_count],
        }
    }

    #[inline]
    pub fn demand(&mut self, value: Value) -> VReg {
        self.entries[value.index()].is_demanded = true;
        VReg::new(PLACEHOLDER | value.index())
    }

    pub fn is_demanded(&self, value: Value) -> bool {
        self.entries[value.index()].is_demanded
    }

    #[inline]
    pub fn awaits_definition(&self, value: Value) -> bool {
        let entry = self.entries[value.index()];
        entry.is_demanded && entry.register.is_none()
    }

    #[inline]
    pub fn define(&mut self, value: Value, register: VReg) {
        self.entries[value.index()].register = register.into();
    }

    /// A placeholder that stands for no SSA value.
    pub fn add(&mut self) -> VReg {
        self.entries.push(Entry::default());
        VReg::new(PLACEHOLDER | (self.entries.len() - 1))
    }

    pub fn fill(&mut self, placeholder: VReg, register: VReg) {
        self.entries[placeholder.index() - PLACEHOLDER].register = register.into();
    }

    /// Replaces every placeholder, and narrows each register's class to what its users accept.
    pub fn resolve(&mut self, machine: &mut mir::Function) {
        for &block in &machine.layout {
            for &inst in &machine.blocks[block] {
                let listed = machine.info(inst).operands;
                for (index, operand) in machine.operand_pool[inst].iter_mut().enumerate() {
                    let Operand::Reg(reg) = operand else { continue };
                    let Some(vreg) = reg.vreg.expand() else {
                        continue;
                    };
                    let vreg = self.register(vreg);
                    reg.vreg = vreg.into();
                    let class = &mut machine.classes[vreg];
                    match listed.get(index).and_then(|info| info.class) {
                        Some(wanted) if wanted != *class => {
                            *class = machine.registers.narrowed(*class, wanted);
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    #[inline]
    fn register(&mut self, start: VReg) -> VReg {
        let mut found = start;
        while let Some(index) = found.index().checked_sub(PLACEHOLDER) {
            found = self.entries[index]
                .register
                .expect("each demanded value is defined");
        }
        // Shortens the chain, so that a long run of free casts is followed once.
        let mut link = start;
        while let Some(index) = link.index().checked_sub(PLACEHOLDER) {
            link = std::mem::replace(&mut self.entries[index].register, found.into()).unwrap();
        }
        found
    }
}
