//! Chooses instructions. Each file holds the patterns for one topic, as methods of [`Selector`].
//!
//! A pattern asks for an operand's register only once it is sure to match, since asking is what
//! makes that operand be selected. Whatever reads the flags is emitted together with what sets
//! them, so they are never live from one root to the next until [`flags`] shares them.

mod addressing;
mod atomics;
mod bitwise;
mod branches;
mod calls;
mod conditions;
mod constants;
mod conversions;
mod extension;
mod flags;
mod float;
mod integer;
mod lanes;
mod masks;
mod memory;
mod multiply;
mod narrowing;
mod parameters;
mod reductions;
mod shuffle;
mod vector;
mod widening;

use dialects::{Op, Signedness, Type};

use super::{
    AArch64,
    convention::Arguments,
    pairing,
    registers::{FRAME_POINTER, ZERO, class_for},
    shape::Shape,
    table::op,
};
use crate::{
    Result,
    ir::{self, Opcode, Symbols, Value},
    mir::{self, Family, Operand, RegClass, VReg},
    select::{self, Selection, both_orders, by_sign},
};

const FEWEST_IN_TABLE: usize = 5;

type Selector<'a> = select::Selector<'a, State>;

#[derive(Default)]
struct State {
    /// Where the function's own parameters are.
    parameters: Arguments,
    /// Where a variadic function keeps its argument registers, once something needs them.
    save_area: Option<ir::Slot>,
}

pub fn select(function: &mut ir::Function, symbols: &Symbols) -> Result<mir::Function> {
    select::lower_switches(function, FEWEST_IN_TABLE);
    let state = State {
        parameters: Arguments::new(&function.signature.parameters),
        ..State::default()
    };
    let mut machine = select::select(function, symbols, &AArch64, state)?;
    if machine.frame.is_dynamic {
        machine.frame.reserved.push(FRAME_POINTER);
    }
    flags::share(&mut machine);
    pairing::pair_loads_in_loops(&mut machine);
    Ok(machine)
}

impl Selection for State {
    fn class_of(s: &Selector, value: Value) -> RegClass {
        class_for(s.function.ty(value))
    }

    fn enter(s: &mut Selector) -> Result<()> {
        s.receive_parameters();
        Ok(())
    }

    fn select(s: &mut Selector, value: Value) -> Result<Option<VReg>> {
        match s.function.opcode(value) {
            Opcode::Pure(op) => return s.pure(op, value).map(Some),
            Opcode::Load(access) => return Ok(Some(s.load(value, access))),
            Opcode::Atomic(update, access) => return Ok(Some(s.update(value, update, access))),
            Opcode::CompareExchange(access) => return Ok(Some(s.compare_exchange(value, access))),
            Opcode::Allocate(align_log2) => return Ok(Some(s.allocate(value, align_log2))),
            Opcode::SaveStack => return Ok(Some(s.build(op::GET_SP, []))),
            Opcode::RestoreStack => s.restore_stack(value),
            Opcode::Store(access) => s.store(value, access),
            Opcode::Fence(ordering, scope) => s.fence(ordering, scope),
            Opcode::StartVariadic => s.start_variadic(value),
            Opcode::Call(site) => s.call(value, site)?,
            Opcode::Return => s.leave(value)?,
            Opcode::Branch => s.branch(value),
            Opcode::Switch(table) => s.table_jump(value, table),
            Opcode::Unreachable => s.emit(op::UNREACHABLE, []),
            Opcode::Trap => s.emit(op::TRAP, []),
            _ => return Err(s.unsupported(value)),
        }
        Ok(None)
    }

    fn literal(s: &mut Selector, ty: Type, bits: u128) -> VReg {
        s.build_literal(ty, bits)
    }

    fn address(s: &mut Selector, value: Value) -> Result<VReg> {
        Ok(s.build_address(value))
    }
}

impl Selector<'_> {
    fn pure(&mut self, op: Op, value: Value) -> Result<VReg> {
        use Op::*;
        let (ty, first) = (self.ty(value), self.function.operand(value, 0));
        let selected = match op {
            Freeze => Some(self.freeze(first)),
            IntToPtr => Some(self.reg(first)),
            Bitcast => Some(self.bitcast(ty, first)),
            Splat => Some(self.splat(ty, first)),
            ExtractLane => Some(self.extract_lane(value)),
            InsertLane => Some(self.insert_lane(value)),
            Shuffle => Some(self.shuffle(value)),
            Slice => Some(self.slice(value)),
            Concat => Some(self.concat(value)),
            Select if ty.is_vector() => Some(self.blend(value)),
            Select => Some(self.choose(value)),
            ICmp(_) | FCmp(_) if ty.is_vector() => Some(self.mask(value)),
            ICmp(_) | FCmp(_) => Some(self.boolean(value)),
            FExt | FTrunc => Some(self.resize_float(value)),
            SIToFP => Some(self.float_from_integer(value, Signedness::Signed)),
            UIToFP => Some(self.float_from_integer(value, Signedness::Unsigned)),
            FPToSI | FPToSISat => Some(self.integer_from_float(value, Signedness::Signed)),
            FPToUI | FPToUISat => Some(self.integer_from_float(value, Signedness::Unsigned)),
            _ if op.info().combiner.is_some() => self.reduction(op, value),
            _ if ty.is_float() => self.float(op, value),
            _ if ty.is_vector() => self.vector(op, value),
            _ => self.integer(op, value),
        };
        selected.ok_or_else(|| self.unsupported(value))
    }

    fn unsupported(&self, value: Value) -> crate::Error {
        let (opcode, ty) = (self.function.opcode(value), self.ty(value));
        self.error(format!("aarch64 has no instruction for {opcode:?} on {ty}"))
    }

    #[inline]
    fn shape(&self, value: Value) -> Shape {
        Shape::of(self.ty(value))
    }

    /// Builds one member of a family.
    #[inline]
    fn apply<const N: usize>(&mut self, family: Family, shape: Shape, uses: [Operand; N]) -> VReg {
        self.build(family.row(shape), uses)
    }

    /// The same on the registers of some values.
    #[inline]
    fn apply_to<const N: usize>(&mut self, family: Family, shape: Shape, uses: [Value; N]) -> VReg {
        let uses = uses.map(|value| self.reg(value).into());
        self.apply(family, shape, uses)
    }

    /// Selects `value` as the member of `family` for its type, on its `N` operands.
    #[inline]
    fn direct<const N: usize>(&mut self, family: Family, value: Value) -> VReg {
        self.apply_to::<N>(
            family,
            self.shape(value),
            self.function.operand_array(value),
        )
    }

    /// For an operand of a general register where number 31 reads as zero.
    #[inline]
    fn reg_or_zero(&mut self, value: Value) -> Operand {
        if self.is_zero(value) {
            ZERO.into()
        } else {
            self.reg(value).into()
        }
    }
}
