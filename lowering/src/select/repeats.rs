//! Drops what patterns emitted twice in one block, since none sees what the others chose.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

use crate::mir::{Function, Inst, Operand, Properties, VReg};

/// Drops the comparisons whose status is already set, and the repeats of `REPEATED` rows.
///
/// `absorbs` may make the block's earlier instructions set a comparison's status instead.
pub fn drop_repeats(
    function: &mut Function,
    absorbs: impl Fn(&Function, &mut [Inst], Inst) -> bool,
) {
    let mut replacements = SecondaryMap::<VReg, PackedOption<VReg>>::new();
    let mut results = FxHashMap::default();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut code = std::mem::take(&mut function.blocks[block]);
        let (mut kept, mut last_set) = (0, None::<Inst>);
        for index in 0..code.len() {
            let inst = code[index];
            let (info, operands) = (function.info(inst), function.operands(inst));
            if info.status_writes != 0 {
                let effects = Properties::CALL | Properties::LOADS | Properties::STORES;
                let is_pure = info.status_reads == 0 && !info.is(effects);
                let previous = std::mem::replace(&mut last_set, is_pure.then_some(inst));
                let is_repeated = previous.is_some_and(|previous| {
                    previous.opcode == inst.opcode && function.operands(previous) == operands
                });
                if is_repeated || absorbs(function, &mut code[..kept], inst) {
                    continue;
                }
            } else if info.is(Properties::REPEATED) {
                let result = operands[0].as_vreg().expect("the row has a result");
                let sources = [1, 2, 3].map(|index| match *operands.get(index)? {
                    Operand::Imm(number) => Some(number),
                    register => {
                        let vreg = register.as_vreg().expect("the others are virtual");
                        Some(replacements[vreg].expand().unwrap_or(vreg).as_u32().into())
                    }
                });
                // Only a result of the same class suits this one's users.
                let key = (block, inst.opcode, function.classes[result], sources);
                let first = *results.entry(key).or_insert(result);
                if first != result {
                    replacements[result] = first.into();
                    continue;
                }
            }
            code[kept] = inst;
            kept += 1;
        }
        code.truncate(kept);
        function.blocks[block] = code;
    }
    for &inst in function
        .blocks
        .values()
        .flatten()
        .take_while(|_| !replacements.is_empty())
    {
        for operand in &mut function.operand_pool[inst] {
            if let Operand::Reg(reg) = operand {
                let replacement = reg
                    .vreg
                    .expand()
                    .and_then(|vreg| replacements[vreg].expand());
                reg.vreg = replacement.or(reg.vreg.expand()).into();
            }
        }
    }
}
