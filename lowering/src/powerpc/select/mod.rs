//! Chooses instructions. Each file holds the patterns for one topic, as methods of [`Selector`].
//!
//! A pattern asks for an operand's register only once it is sure to match, since asking is what
//! makes that operand be selected. Whatever reads a condition field is emitted together with what
//! sets it, so none is live from one root to the next until repeats are dropped.

mod atomics;
mod bitwise;
mod calls;
mod conditions;
mod constants;
mod conversions;
mod counted_loops;
mod extension;
mod float;
mod integer;
mod lanes;
mod masks;
mod memory;
mod parameters;
mod resizing;
mod shuffle;
mod vector;

use dialects::{Op, Signedness, Type};

use super::{
    PowerPc,
    registers::{FRAME_POINTER, SP, ZERO, class_for, is_vsx},
    table::op,
};
use crate::{
    Result,
    ir::{self, Opcode, SwitchId, Symbols, Value},
    mir::{self, Operand, RegClass, VReg},
    operands,
    select::{self, Selection, both_orders, by_sign},
};

/// A jump through the count register takes as long as several tests.
const FEWEST_IN_TABLE: usize = 12;

type Selector<'a> = select::Selector<'a, State>;

#[derive(Default)]
struct State {
    /// Whether something reads the unnamed arguments.
    starts_variadic: bool,
}

pub fn select(function: &mut ir::Function, symbols: &Symbols) -> Result<mir::Function> {
    select::lower_switches(function, FEWEST_IN_TABLE);
    let mut machine = select::select(function, symbols, &PowerPc, State::default())?;
    if machine.frame.is_dynamic {
        machine.frame.reserved.push(FRAME_POINTER);
    }
    counted_loops::use_count_register(&mut machine);
    select::drop_repeats(&mut machine, |_, _, _| false);
    Ok(machine)
}

impl Selection for State {
    fn class_of(s: &Selector, value: Value) -> RegClass {
        class_for(s.ty(value))
    }

    fn enter(s: &mut Selector) -> Result<()> {
        s.receive_parameters();
        Ok(())
    }

    fn select(s: &mut Selector, value: Value) -> Result<Option<VReg>> {
        match s.function.opcode(value) {
            Opcode::Pure(op) => return s.pure(op, value).map(Some),
            Opcode::Load(access) => return Ok(Some(s.ordered(access, true, |s| s.load(value)))),
            Opcode::Atomic(update, access) => {
                return Ok(Some(s.ordered(access, true, |s| s.update(value, update))));
            }
            Opcode::CompareExchange(access) => {
                return Ok(Some(s.ordered(access, true, |s| s.compare_exchange(value))));
            }
            Opcode::Allocate(align_log2) => return Ok(Some(s.allocate(value, align_log2))),
            Opcode::SaveStack => return Ok(Some(s.build(op::MR, operands![SP]))),
            Opcode::RestoreStack => s.restore_stack(value),
            Opcode::Store(access) => s.ordered(access, false, |s| s.store(value)),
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
            Splat => Some(self.splat(first)),
            ExtractLane => Some(self.extract_lane(value)),
            InsertLane => Some(self.insert_lane(value)),
            Shuffle => Some(self.shuffle(value)),
            Slice => Some(self.slice(value)),
            Concat => Some(self.concat(value)),
            Select if is_vsx(ty) => Some(self.blend(value)),
            Select => Some(self.choose(value)),
            ICmp(_) | FCmp(_) if ty.is_vector() => Some(self.mask(value)),
            ICmp(_) | FCmp(_) => Some(self.boolean(value, 1)),
            FExt | FTrunc => Some(self.resize_float(value)),
            SIToFP => Some(self.float_from_integer(value, Signedness::Signed)),
            UIToFP => Some(self.float_from_integer(value, Signedness::Unsigned)),
            FPToSI | FPToUI | FPToUISat => Some(self.integer_from_float(value)),
            _ if ty.is_float() => self.float(op, value),
            _ if ty.is_vector() => self.vector(op, value),
            _ => self.integer(op, value),
        };
        selected.ok_or_else(|| self.unsupported(value))
    }

    fn unsupported(&self, value: Value) -> crate::Error {
        let (opcode, ty) = (self.function.opcode(value), self.ty(value));
        self.error(format!("ppc64le has no instruction for {opcode:?} on {ty}"))
    }

    /// Builds a row on the registers of some values.
    #[inline]
    fn apply<const N: usize>(&mut self, opcode: mir::Opcode, uses: [Value; N]) -> VReg {
        let uses = uses.map(|value| self.reg(value).into());
        self.build(opcode, uses)
    }

    /// Selects `value` as a row on its `N` operands.
    #[inline]
    fn direct<const N: usize>(&mut self, opcode: mir::Opcode, value: Value) -> VReg {
        self.apply::<N>(opcode, self.function.operand_array(value))
    }

    /// For an operand in a field where `r0` reads as zero.
    #[inline]
    fn reg_or_zero(&mut self, value: Value) -> Operand {
        if self.is_zero(value) {
            ZERO.into()
        } else {
            self.reg(value).into()
        }
    }

    /// A general register that holds `number`.
    #[inline]
    fn number(&mut self, number: i64) -> VReg {
        self.literal(Type::I64, (number as u64).into())
    }

    fn branch(&mut self, branch: Value) {
        let successors = self.function.cfg().successors(self.block());
        let condition = self.test(self.function.operand(branch, 0));
        self.emit(op::B_IF, operands![condition, successors[0]]);
        self.emit(op::JUMP, operands![successors[1]]);
    }

    fn table_jump(&mut self, switch: Value, table: SwitchId) {
        let (index, table) = (
            self.reg(self.function.operand(switch, 0)),
            self.jump_table(table),
        );
        let start = self.build(op::NEAR_ADDRESS, operands![table]);
        let offset = self.build(op::RLDIC, operands![index, 2, 0]);
        let distance = self.build(op::LOAD_INDEXED_S32, operands![start, offset]);
        let target = self.build(op::ADD, operands![start, distance]);
        self.emit(op::MTCTR, operands![target]);
        self.emit(op::BCTR, operands![table]);
    }
}
