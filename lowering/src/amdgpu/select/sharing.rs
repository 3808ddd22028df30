//! Work that selection repeats in a block, since each pattern sees one value alone.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

use crate::{
    amdgpu::{registers::class, table::op},
    mir::{Function, Operand, Role, VReg},
    operands,
};

/// A result is kept for a second reader over at most so many instructions.
const REACH: usize = 64;

/// Moves a scalar to the lanes once, for all the instructions nearby that need it there.
pub fn share_copies(function: &mut Function) {
    let mut replacements = SecondaryMap::<VReg, PackedOption<VReg>>::new();
    let mut latest = FxHashMap::<VReg, (VReg, usize)>::default();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let (mut code, mut now) = (std::mem::take(&mut function.blocks[block]), 0);
        code.retain(|&inst| {
            now += 1;
            if let (op::COPY, [to, from]) = (inst.opcode, function.operands(inst))
                && let Some((to, from)) = to.as_vreg().zip(from.as_vreg())
                && [function.classes[to], function.classes[from]] == [class::V32, class::S32]
            {
                let (copy, last_wanted) = latest.entry(from).or_insert((to, now));
                if now - std::mem::replace(last_wanted, now) > REACH {
                    *copy = to;
                }
                if *copy != to {
                    replacements[to] = (*copy).into();
                    return false;
                }
            }
            true
        });
        function.blocks[block] = code;
        latest = FxHashMap::default();
    }
    for &inst in (function.blocks.values().flatten()).take_while(|_| !replacements.is_empty()) {
        for operand in &mut function.operand_pool[inst] {
            if let Operand::Reg(reg) = operand
                && reg.role == Role::Use
                && let Some(copy) = reg
                    .vreg
                    .expand()
                    .and_then(|vreg| replacements[vreg].expand())
            {
                reg.vreg = copy.into();
            }
        }
    }
}

/// Gets the low and the high word of one product from one instruction.
pub fn share_products(function: &mut Function) {
    let key = |source: Operand| match source {
        Operand::Imm(bits) => Some((false, bits as u32)),
        _ => Some((true, source.as_vreg()?.as_u32())),
    };
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if !function.blocks[block]
            .iter()
            .any(|inst| inst.opcode == op::V_MUL_HI_U32)
        {
            continue;
        }
        let mut lone = FxHashMap::default();
        // Each instruction, and the split that follows it if it became a whole product.
        let mut code = Vec::new();
        for inst in std::mem::take(&mut function.blocks[block]) {
            if let (op::V_MUL_LO_U32 | op::V_MUL_HI_U32, &[own, a, b, _]) =
                (inst.opcode, function.operands(inst))
                && let Some((x, y)) = key(a).zip(key(b))
            {
                let (factors, is_high) = ([x.min(y), x.max(y)], inst.opcode == op::V_MUL_HI_U32);
                match lone.remove(&(factors, !is_high)) {
                    Some((at, other)) if code.len() - at <= REACH => {
                        let [low, high] = if is_high { [other, own] } else { [own, other] };
                        let [whole, carry] =
                            [class::V64, class::MASK].map(|class| function.new_vreg(class));
                        let product = function.make(
                            op::V_MAD_U64_U32,
                            operands![whole, carry, a, b, 0, 0],
                            inst.loc,
                        );
                        let split = function.make(op::SPLIT, operands![low, high, whole], inst.loc);
                        code[at] = (product, Some(split));
                        continue;
                    }
                    _ => _ = lone.insert((factors, is_high), (code.len(), own)),
                }
            }
            code.push((inst, None));
        }
        let code = code
            .into_iter()
            .flat_map(|(inst, split)| std::iter::once(inst).chain(split));
        function.blocks[block] = code.collect();
    }
}
