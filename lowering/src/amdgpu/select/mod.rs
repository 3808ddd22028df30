//! Instruction selection. A `Scalar` value gets scalar instructions, and any other vector ones.

mod accumulators;
mod atomics;
mod buffers;
mod bytes;
mod calls;
mod conditions;
mod couples;
mod crowding;
mod fields;
mod float;
mod fusion;
mod inputs;
mod integer;
mod intrinsics;
mod memory;
mod neighbours;
mod packed;
mod sharing;
mod sources;
mod sums;
mod tuples;
mod wave;
mod wide;

pub use atomics::atomic_row;
use dialects::{Op, Type};
pub use float::float_row;
pub use integer::dot_row;
pub use memory::{load_family, member, scalar_load_row, store_family};
pub use packed::packed_row;
use smallvec::SmallVec;
use sources::Source;

use super::{
    chip::Chip,
    control::{Uniformity, Waves},
    registers::{SCALAR, VECTOR, class, spare_vgprs, tuple_class, vgpr},
    table::op,
};
use crate::{
    Result,
    analysis::Ranges,
    cfg::Order,
    ir::{self, Axis, GpuOp, Opcode, Symbols, Value},
    mir::{self, Bank, Operand, RegClass, VReg},
    operands,
    select::{Selection, Selector},
};

pub struct State<'a> {
    chip: Chip,
    waves: &'a Waves,
    ranges: Ranges,
    inputs: inputs::Inputs,
    /// Whether the code or a callee reads the work-item ID along Y or Z.
    uses_other_axes: bool,
}

type Select<'a, 'w> = Selector<'a, State<'w>>;

pub fn select(
    function: &mut ir::Function,
    symbols: &Symbols,
    chip: Chip,
    waves: &Waves,
) -> Result<mir::Function> {
    let ranges = Ranges::new(function, &Order::new(function.cfg()));
    let uses_other_axes = function.values().any(|value| {
        matches!(
            function.opcode(value),
            Opcode::Gpu(GpuOp::WorkItemId(Axis::Y | Axis::Z)) | Opcode::Call(_)
        )
    });
    let state = State {
        chip,
        waves,
        ranges,
        inputs: Default::default(),
        uses_other_axes,
    };
    let mut machine = crate::select::select(function, symbols, &chip, state)?;
    sharing::share_copies(&mut machine);
    sharing::share_products(&mut machine);
    neighbours::merge(&mut machine);
    accumulators::merge_phis(&mut machine);
    tuples::hoist_descriptors(&mut machine);
    crowding::relieve(&mut machine);
    tuples::simplify(&mut machine);
    fusion::fuse(&mut machine);
    if chip.has(op::V_PK_FMA_F32) {
        couples::form(&mut machine);
    }
    let kernel = function.attributes.kernel.as_ref();
    let limit = chip.vgpr_limit(kernel.map(|kernel| &**kernel));
    machine
        .frame
        .reserved
        .extend((limit - spare_vgprs(machine.frame.has_calls)..256).map(|index| vgpr(index as u8)));
    if kernel.is_some() && !machine.frame.has_calls {
        sums::move_to_accumulators(
            &mut machine,
            chip.accumulator_limit(kernel.map(|kernel| &**kernel)),
        );
    }
    machine.frame.preserves_nothing = kernel.is_some();
    Ok(machine)
}

/// Whether `op` stays in scalar registers when its operands are there.
pub fn has_scalar_form(op: Op, ty: Type) -> bool {
    use Op::*;
    match op {
        And | Or | Xor | Select | Bitcast | Freeze | IntToPtr | FNeg | FAbs | ICmp(_) => true,
        ExtractLane | InsertLane | Splat | Shuffle => true,
        _ if ty.is_vector() => false,
        Add | Sub | Mul | PtrAdd | Shl | LShr | AShr | SExt | ZExt | Trunc => true,
        SMin | SMax | UMin | UMax | SMulHigh | UMulHigh | Abs | Ctlz | Cttz | Ctpop
        | BitReverse => true,
        _ => false,
    }
}

impl Selection for State<'_> {
    fn class_of(s: &Selector<Self>, value: Value) -> RegClass {
        match s.function.ty(value) {
            Type::I1 => class::MASK,
            ty => tuple_class(s.bank_of(value), words(ty)),
        }
    }

    fn enter(s: &mut Selector<Self>) -> Result<()> {
        s.enter()
    }

    fn select(s: &mut Selector<Self>, value: Value) -> Result<Option<VReg>> {
        let function = s.function;
        match function.opcode(value) {
            // The words of a loaded tuple are split off together, where the load is.
            Opcode::Pure(Op::ExtractLane) if function.ty(value).bits() == 32 => {
                _ = s.reg(function.operand(value, 0))
            }
            Opcode::Gpu(GpuOp::Word(_)) => _ = s.reg(function.operand(value, 0)),
            Opcode::Gpu(GpuOp::Named(row, conduct)) => {
                return s.select_named(mir::Opcode(u16::from_le_bytes(row)), conduct);
            }
            Opcode::Gpu(GpuOp::Wait) => s.select_wait(function.operand(value, 0)),
            Opcode::Gpu(op) if op.accesses_buffer() => return s.select_buffer_access(op),
            Opcode::Pure(op) => return Ok(Some(s.select_pure(op, value))),
            Opcode::Load(access) => return Ok(s.select_load(value, access)),
            Opcode::Atomic(update, access) => return Ok(s.select_atomic(update, access)),
            Opcode::CompareExchange(access) => return Ok(Some(s.select_compare_exchange(access))),
            Opcode::Gpu(op) => return s.select_wave_op(op, value),
            Opcode::Store(access) => s.select_store(access),
            Opcode::Fence(ordering, scope) => s.fence(ordering, scope),
            Opcode::Branch => s.select_branch(),
            Opcode::Call(id) => s.select_call(&function.calls[id])?,
            Opcode::Return => s.select_return()?,
            Opcode::Unreachable => s.emit(op::S_ENDPGM, []),
            Opcode::Trap => s.select_trap(),
            Opcode::StartVariadic => return Err(s.error("AMDGPU has no variadic functions")),
            Opcode::Allocate(_) if function.as_constant(function.operand(value, 0)).is_some() => {
                return Err(s.error(
                    "on AMDGPU, the address of a stack allocation in a loop cannot be stored, \
                     passed on or kept for a later round",
                ));
            }
            _ => return Err(s.error("AMDGPU needs each stack allocation's size to be a constant")),
        }
        Ok(None)
    }

    fn literal(s: &mut Selector<Self>, ty: Type, bits: u128) -> VReg {
        match ty {
            Type::I1 => s.build_in(
                class::MASK,
                s.state.chip.by_wave(op::S_CONSTANT_B32, op::S_CONSTANT_B64),
                operands![-(bits as i64)],
            ),
            sources::VECTOR_LITERAL => s.constant(VECTOR, 1, bits as i64),
            _ => s.constant(SCALAR, words(ty), bits as i64),
        }
    }

    fn address(s: &mut Selector<Self>, value: Value) -> Result<VReg> {
        match s.function.opcode(value) {
            Opcode::Slot(slot) => Ok(s.build(op::V_SLOT_ADDRESS, [Operand::Slot(slot, 0)])),
            Opcode::Symbol(symbol) if s.function.ty(value) == Type::I64 => {
                Ok(s.symbol_address(symbol))
            }
            _ => Err(s.error("a global in this address space has no address on AMDGPU")),
        }
    }

    fn phi_input(s: &mut Selector<Self>, phi: Value, input: Value) -> Result<VReg> {
        match (s.function.ty(phi), s.function.opcode(input)) {
            (_, Opcode::Undefined) => Ok(s.undefined(Self::class_of(s, phi))),
            (Type::I1, _) => s.private_reg(input),
            _ => Ok(s.private_register(input, s.bank_of(phi))),
        }
    }
}

/// How many registers hold a value of this type.
fn words(ty: Type) -> u32 {
    ty.bits().div_ceil(32)
}

impl Select<'_, '_> {
    fn is_scalar(&self, value: Value) -> bool {
        self.state.waves.uniformity(value) == Uniformity::Scalar
    }

    fn bank_of(&self, value: Value) -> Bank {
        if self.is_scalar(value) {
            SCALAR
        } else {
            VECTOR
        }
    }

    fn select_pure(&mut self, op: Op, value: Value) -> VReg {
        let function = self.function;
        let (ty, operands) = (function.ty(value), function.operands(value));
        match op {
            _ if ty == Type::I1 => self.select_condition(op, operands),
            Op::Freeze | Op::IntToPtr | Op::Bitcast => {
                self.register(operands[0], self.bank_of(value))
            }
            Op::Dot(factors) => self.select_dot(factors, value),
            Op::Select => self.select_select(value),
            Op::FNeg | Op::FAbs | Op::CopySign => self.select_sign(op, value),
            Op::And | Op::Or | Op::Xor if ty.bits() <= 32 => self.select_integer(op, value),
            _ if ty.is_vector() || op == Op::ExtractLane => self.select_packed(op, value),
            _ if ty.is_float() || function.ty(operands[0]).is_float() => {
                self.select_float(op, value)
            }
            _ if ty == Type::I64 => self.select_wide(op, value),
            _ => self.select_integer(op, value),
        }
    }

    /// One register tuple from its parts, which are in `bank` or are moved there.
    fn collect(&mut self, bank: Bank, parts: &[Source]) -> VReg {
        let registers: SmallVec<[Operand; 4]> = parts
            .iter()
            .map(|&part| self.place(part, bank, 1).into())
            .collect();
        self.build_in(
            tuple_class(bank, parts.len() as u32),
            op::COLLECT,
            registers,
        )
    }

    /// The parts of a tuple, with these sizes in registers.
    fn split(
        &mut self,
        tuple: VReg,
        bank: Bank,
        sizes: impl Iterator<Item = u32>,
    ) -> SmallVec<[VReg; 4]> {
        let parts: SmallVec<[VReg; 4]> = sizes
            .map(|size| self.machine.new_vreg(tuple_class(bank, size)))
            .collect();
        let definitions = parts.iter().map(|&part| Operand::virt(part).defined());
        self.emit(op::SPLIT, definitions.chain([tuple.into()]));
        parts
    }
}
