//! A name for each register's worth of each value. Copies and tuples keep the names of their sources.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::mir::{Function, Inst, Role, VReg, pseudo};

pub type Name = (VReg, u8);

/// The low `bytes` of what a name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Named {
    pub name: Name,
    pub bytes: u32,
}

pub struct Names {
    /// `None` for an undefined part.
    parts: SecondaryMap<VReg, SmallVec<[Option<Named>; 1]>>,
    definitions: SecondaryMap<VReg, Option<Inst>>,
}

impl Names {
    pub fn new(function: &Function) -> Self {
        let mut names = Self {
            parts: SecondaryMap::new(),
            definitions: SecondaryMap::new(),
        };
        for &inst in function
            .layout
            .iter()
            .flat_map(|&block| &function.blocks[block])
        {
            let with_role = |is_use: bool| {
                let all = super::operands::virtual_registers(function, inst);
                all.filter(move |reg| (reg.role == Role::Use) == is_use)
                    .map(|reg| reg.vreg.unwrap())
            };
            let mut inherited = Vec::new();
            if is_renaming(function, inst) {
                inherited.extend(with_role(true).flat_map(|vreg| names.of(vreg)).copied());
            }
            let mut inherited = inherited.into_iter();
            for vreg in with_role(false) {
                let class = function.registers.class(function.classes[vreg]);
                let bytes = class.spill_bytes / u32::from(class.size);
                let name_part = |part| match inherited.next() {
                    Some(source) => source.map(|source: Named| Named {
                        bytes: bytes.min(source.bytes),
                        ..source
                    }),
                    None => (inst.opcode != pseudo::UNDEFINED).then_some(Named {
                        name: (vreg, part),
                        bytes,
                    }),
                };
                names.parts[vreg] = (0..class.size).map(name_part).collect();
                names.definitions[vreg] = Some(inst);
            }
        }
        names
    }

    pub fn of(&self, vreg: VReg) -> &[Option<Named>] {
        &self.parts[vreg]
    }

    pub fn definition(&self, vreg: VReg) -> Option<Inst> {
        self.definitions[vreg]
    }
}

/// Whether the instruction only gives other names to registers of one bank.
pub fn is_renaming(function: &Function, inst: Inst) -> bool {
    let bank = |index: usize| {
        let vreg = function.operands(inst)[index].as_vreg()?;
        Some(function.registers.class(function.classes[vreg]).bank)
    };
    match inst.opcode {
        pseudo::COLLECT | pseudo::SPLIT => true,
        pseudo::PHI => function.operands(inst).len() == 2,
        pseudo::COPY => bank(0) == bank(1),
        _ => false,
    }
}
