//! Checks the SSA's invariants, so that a faulty pass is caught where it ran.

use cranelift_entity::SecondaryMap;
use dialects::{Op, Type};

use super::{Callee, Function, GpuOp, Opcode, Parameter, Value, is_tuple};
use crate::cfg::{Block, Dominators, Order};

/// Describes the first broken invariant.
pub fn verify(function: &Function) -> Result<(), String> {
    let order = Order::new(function.cfg());
    let dominators = Dominators::new(function.cfg(), &order);
    if !function.cfg().predecessors(Block::ENTRY).is_empty() {
        return Err("an edge leads to the entry".into());
    }
    if let Some(block) = function.blocks().find(|&block| !order.is_reachable(block)) {
        return Err(format!("{block} is unreachable"));
    }
    let mut seen = SecondaryMap::<Value, bool>::new();
    for &block in dominators.preorder() {
        if !has_fitting_terminator(function, block) {
            return Err(format!("the end of {block} does not fit its successors"));
        }
        for value in function.instructions(block) {
            let is_available = |(index, &operand): (usize, &Value)| {
                let Some(home) = function.block_of(operand) else {
                    return function.opcode(operand).floats();
                };
                match function.opcode(value) {
                    Opcode::Phi => {
                        dominators.dominates(home, function.cfg().predecessors(block)[index])
                    }
                    _ => seen[operand] && dominators.dominates(home, block),
                }
            };
            let fault = if !is_well_placed(function, block, value) {
                "is misplaced"
            } else if !is_well_typed(function, block, value) {
                "has operands of the wrong number or type"
            } else if !function
                .operands(value)
                .iter()
                .enumerate()
                .all(is_available)
            {
                "uses a value that does not dominate it"
            } else {
                seen[value] = true;
                continue;
            };
            return Err(format!("`{}` in {block} {fault}", function.display(value)));
        }
    }
    Ok(())
}

fn has_fitting_terminator(function: &Function, block: Block) -> bool {
    let mut successors = function.cfg().successors(block).to_vec();
    let count = successors.len();
    successors.sort_unstable();
    successors.dedup();
    count == successors.len()
        && function
            .last(block)
            .is_some_and(|last| match function.opcode(last) {
                Opcode::Jump => count == 1,
                Opcode::Branch => count == 2,
                Opcode::Switch(id) => {
                    let cases = &function.switches[id].cases;
                    count > 0 && cases.iter().all(|&(_, to)| (to as usize) < count)
                }
                other => other.is_terminator() && count == 0,
            })
}

fn is_well_placed(function: &Function, block: Block, value: Value) -> bool {
    let previous = function
        .previous(value)
        .map(|previous| function.opcode(previous));
    match function.opcode(value) {
        Opcode::Phi => matches!(previous, None | Some(Opcode::Phi)),
        Opcode::Parameter(_) => {
            block == Block::ENTRY && matches!(previous, None | Some(Opcode::Parameter(_)))
        }
        Opcode::CallResult(_) => function
            .call_results(function.operand(value, 0))
            .any(|(_, result)| result == value),
        Opcode::Removed => false,
        other => !other.floats() && other.is_terminator() == function.next(value).is_none(),
    }
}

fn is_well_typed(function: &Function, block: Block, value: Value) -> bool {
    let ty = function.ty(value);
    let types: Vec<Type> = function
        .operands(value)
        .iter()
        .map(|&v| function.ty(v))
        .collect();
    let fit = |types: &[Type], wanted: &[Parameter]| types.iter().eq(wanted.iter().map(|p| &p.ty));
    match function.opcode(value) {
        Opcode::Pure(op) => types.len() == op.info().arity && op_is_well_typed(op, ty, &types),
        Opcode::Phi => {
            types.len() == function.cfg().predecessors(block).len()
                && types.iter().all(|&t| t == ty)
        }
        Opcode::Parameter(index) => function.signature.parameters[index as usize].ty == ty,
        Opcode::Load(_) => matches!(types[..], [Type::I32 | Type::I64]),
        Opcode::Store(_) => matches!(types[..], [Type::I32 | Type::I64, _]),
        Opcode::Call(id) => {
            let site = &function.calls[id];
            let arguments = types.len() - usize::from(site.callee == Callee::Indirect);
            fit(&types[..arguments], &site.signature.parameters)
        }
        Opcode::Gpu(GpuOp::PerLane) => types == [ty] && !is_tuple(ty),
        Opcode::Gpu(GpuOp::Word(_)) => {
            let whole = function.operand(value, 0);
            matches!(function.opcode(whole), Opcode::Gpu(_))
                && function.block_of(whole) == Some(block)
        }
        Opcode::Branch => types == [Type::I1],
        Opcode::Return => fit(&types, &function.signature.results),
        _ => true,
    }
}

fn op_is_well_typed(op: Op, ty: Type, operands: &[Type]) -> bool {
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let same_shape = first.with_element(ty.element()) == ty;
    match op {
        Op::ICmp(_) | Op::FCmp(_) | Op::IsClass(_) => same_shape && first == last && !ty.is_float(),
        Op::Select => (first == Type::I1 || same_shape) && operands[1..] == [ty, ty],
        Op::MulWide(_) => same_shape && first == last && ty.lane_bits() == 2 * first.lane_bits(),
        Op::SExt | Op::ZExt | Op::FExt => same_shape && ty.lane_bits() > first.lane_bits(),
        Op::Trunc | Op::FTrunc => same_shape && ty.lane_bits() < first.lane_bits(),
        Op::SIToFP | Op::UIToFP => same_shape && ty.is_float() && !first.is_float(),
        Op::FPToSI | Op::FPToUI | Op::FPToSISat | Op::FPToUISat => {
            same_shape && !ty.is_float() && first.is_float()
        }
        Op::Ldexp => first == ty && last.with_element(ty.element()) == ty,
        Op::Dot(_) => ty.scalar() == Type::I32 && operands == [ty; 3],
        Op::MatrixDot(_) => ty == Type::I32.vector(4) && operands == [ty; 3],
        Op::Lookup => ty == Type::I8.vector(16) && operands == [ty; 2],
        Op::Bitcast => first.bits() == ty.bits(),
        Op::Splat => ty.is_vector() && first == ty.scalar(),
        Op::ExtractLane => first.is_vector() && ty == first.scalar(),
        Op::InsertLane => first == ty && operands[1] == ty.scalar(),
        Op::Shuffle => first == operands[1] && last.with_element(first.element()) == ty,
        Op::Slice => first.element() == ty.element() && ty.lanes() <= first.lanes(),
        Op::SignBits => first.is_vector() && first.lanes() <= 32 && ty == Type::I32,
        Op::Concat => first == last && ty == first.vector(2 * first.lanes()),
        _ if op.info().combiner.is_some() => first.is_vector() && ty == first.scalar(),
        _ => operands.iter().all(|&operand| operand == ty),
    }
}
