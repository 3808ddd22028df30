//! Parts that are read in place, while their tuple lives on.
//!
//! `SPLIT` would have to copy such a part. Instead its readers are allocated as readers of the
//! tuple, and are pointed at the part's registers afterwards.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::value::{Value, vreg_at};
use crate::mir::{Function, Inst, Operand, Role, VReg};

/// An operand that names `part`, which starts `offset` registers into its tuple.
pub struct View {
    inst: Inst,
    index: usize,
    part: VReg,
    offset: u8,
}

/// Makes the readers of each part that can stay in place read its tuple.
pub fn widen(
    function: &mut Function,
    splits: &[Inst],
    values: &PrimaryMap<VReg, Value>,
) -> Vec<View> {
    let mut tuples = SecondaryMap::<VReg, Option<(VReg, u8)>>::new();
    let mut alignments = FxHashMap::default();
    for &split in splits {
        let count = function.operands(split).len() - 1;
        let tuple = vreg_at(function, split, count);
        let mut offset = 0;
        for part in (0..count).map(|index| vreg_at(function, split, index)) {
            let (value, whole) = (&values[part], &values[tuple]);
            let is_aligned = || {
                let allowed = function.registers.class(value.class).allowed;
                let starts = &function.registers.class(whole.class).order;
                starts.iter().all(|start| allowed.contains(start + offset))
            };
            if !value.is_unused()
                && !value.needs_own_register
                && value.end <= whole.end
                && *alignments
                    .entry((whole.class, value.class, offset))
                    .or_insert_with(is_aligned)
            {
                tuples[part] = Some((tuple, offset));
            }
            offset += value.size;
        }
    }
    let mut views = Vec::new();
    if tuples.is_empty() {
        return views;
    }
    for &inst in function
        .layout
        .iter()
        .flat_map(|&block| &function.blocks[block])
    {
        for (index, operand) in function.operand_pool[inst].iter_mut().enumerate() {
            if let Operand::Reg(reg) = operand
                && reg.role == Role::Use
                && let Some(part) = reg.vreg.expand()
                && let Some((tuple, offset)) = tuples[part]
            {
                reg.vreg = tuple.into();
                views.push(View {
                    inst,
                    index,
                    part,
                    offset,
                });
            }
        }
    }
    views
}

/// Makes the allocated readers read their parts again.
pub fn narrow(function: &mut Function, views: &[View]) {
    for view in views {
        if let Operand::Reg(reg) = &mut function.operands_mut(view.inst)[view.index] {
            reg.vreg = view.part.into();
            reg.phys.index += view.offset;
        }
    }
}
