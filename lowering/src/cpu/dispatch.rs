//! Hands each instruction to the topic that selects it.

use dialects::{Op, Signedness, Type};
use smallvec::SmallVec;

use super::{
    Arguments, Atomics, Branches, Calls, Conditions, Constants, Conversions, Floats, Integers,
    Lanes, Masks, Memory, Parameters, ResultRegisters, Shuffles, Vectors, stack_checks,
};
use crate::{
    Error, Result, Target,
    analysis::Frequencies,
    ir::{self, Functions, Opcode, Parameter, Signature, Symbols, Value},
    mir::{self, PhysReg, RegClass, VReg, pseudo},
    select::{self, Selection, Selector},
    subtarget::Features,
};

/// A CPU's selector.
pub trait Cpu:
    Atomics
    + Branches
    + Calls
    + Conditions
    + Constants
    + Conversions
    + Floats
    + Integers
    + Lanes
    + Masks
    + Memory
    + Parameters
    + Shuffles
    + Vectors
{
    const LINKAGE: Linkage;
    /// How many cases make a jump table faster than tests.
    const FEWEST_IN_TABLE: usize;

    /// The class that values of a type live in between blocks.
    fn class_for(ty: Type) -> RegClass;

    /// Sees each instruction before its topic does. If it selects one, it gives `Some` of the
    /// result. Reductions, and masked and gathered access, have no topic and must be taken here.
    #[inline]
    fn first_refusal(&mut self, _opcode: Opcode, _value: Value) -> Option<Option<VReg>> {
        None
    }
}

/// A CPU's calling convention, and the rows and registers that this layer emits itself.
pub struct Linkage {
    pub arguments: fn(&Signature) -> Arguments,
    /// `None` if they do not fit, which legalization has seen to.
    pub result_registers: fn(&[Parameter]) -> Option<ResultRegisters>,
    /// These take the callee, and then the arguments and results in their registers.
    pub call: mir::Opcode,
    pub indirect_call: mir::Opcode,
    pub tail_call: mir::Opcode,
    /// For an indirect tail call's callee: no argument is in it, and no epilogue restores it.
    pub tail_callee: PhysReg,
    pub return_row: mir::Opcode,
    pub trap: mir::Opcode,
    pub unreachable: mir::Opcode,
    /// These take the result, and a slot or an address.
    pub slot_address: mir::Opcode,
    pub near_address: mir::Opcode,
    pub far_address: mir::Opcode,
    /// With the register that it leaves the address in, and the class to keep that in.
    pub thread_address: (mir::Opcode, PhysReg, RegClass),
    pub frame_pointer: PhysReg,
}

/// Whether it is an integer of whole bytes, as a general register loads, stores and updates.
pub fn is_general(ty: Type) -> bool {
    !ty.is_vector() && !ty.is_float() && ty.bits() >= 8
}

/// Selects a legal function for a CPU.
pub fn select<T>(
    function: &mut ir::Function,
    symbols: &Symbols,
    target: &dyn Target,
    state: T,
) -> Result<mir::Function>
where
    for<'a> Selector<'a, T>: Cpu,
{
    select::lower_switches(function, Selector::<T>::FEWEST_IN_TABLE);
    stack_checks::add_probes(function);
    let guard = stack_checks::add_guard(function);
    let mut machine = select::select(function, symbols, target, state)?;
    if machine.layout.len() > 2 {
        machine.frequencies = Some(Frequencies::new(function, &machine.loops));
    }
    let protections = function.attributes.protections;
    (machine.frame.guard, machine.frame.protections) = (guard, protections);
    // A leaf that sets up no frame pointer must keep its caller's.
    if machine.frame.is_dynamic || protections.frame_pointer != Functions::None {
        let frame_pointer = Selector::<T>::LINKAGE.frame_pointer;
        machine.frame.reserved.push(frame_pointer);
    }
    Ok(machine)
}

impl<T> Selection for T
where
    for<'a> Selector<'a, T>: Cpu,
{
    fn class_of(s: &Selector<T>, value: Value) -> RegClass {
        Selector::<T>::class_for(s.function.ty(value))
    }

    fn enter(s: &mut Selector<T>) -> Result<()> {
        s.receive_parameters();
        Ok(())
    }

    fn select(s: &mut Selector<T>, value: Value) -> Result<Option<VReg>> {
        s.dispatch(value)
    }

    fn literal(s: &mut Selector<T>, ty: Type, bits: u128) -> VReg {
        s.build_literal(ty, bits)
    }

    fn wide_constant(s: &mut Selector<T>, value: Value) -> VReg {
        Constants::wide_constant(s, value)
    }

    fn address(s: &mut Selector<T>, value: Value) -> Result<VReg> {
        s.build_address(value)
    }
}

impl<T: Selection> Selector<'_, T>
where
    Self: Cpu,
{
    fn dispatch(&mut self, value: Value) -> Result<Option<VReg>> {
        let opcode = self.function.opcode(value);
        if let Some(result) = self.first_refusal(opcode, value) {
            return Ok(result);
        }
        Ok(Some(match opcode {
            Opcode::Pure(op) => self
                .dispatch_pure(op, value)
                .or_else(|| self.one_to_one(op, value))
                .ok_or_else(|| self.no_instruction(value))?,
            Opcode::Load(access) => self.load(value, access),
            Opcode::Atomic(update, access) => self.update(value, update, access),
            Opcode::CompareExchange(access) => self.compare_exchange(value, access),
            Opcode::Allocate(align_log2) => {
                self.machine.frame.is_dynamic = true;
                self.allocate(self.function.operand(value, 0), align_log2)
            }
            Opcode::StackGuard => self.stack_guard(),
            Opcode::SaveStack => self.save_stack(),
            _ => return self.dispatch_effect(opcode, value).map(|()| None),
        }))
    }

    /// The instructions that have no result.
    fn dispatch_effect(&mut self, opcode: Opcode, value: Value) -> Result<()> {
        let function = self.function;
        match opcode {
            Opcode::Store(access) => self.store(value, access),
            Opcode::Fence(ordering, scope) => self.fence(ordering, scope),
            Opcode::RestoreStack => {
                self.machine.frame.is_dynamic = true;
                let token = self.reg(function.operand(value, 0));
                self.restore_stack(token);
            }
            Opcode::StartVariadic => self.start_variadic(function.operand(value, 0)),
            Opcode::Call(site) => self.call(value, site)?,
            Opcode::Return => self.leave(value)?,
            Opcode::Branch => {
                let successors = function.cfg().successors(self.block());
                let other = self.branch(function.operand(value, 0), successors[0], successors[1]);
                self.emit(pseudo::JUMP, [other.into()]);
            }
            Opcode::Switch(table) => {
                let (index, table) = (self.reg(function.operand(value, 0)), self.jump_table(table));
                self.table_jump(index, table);
            }
            Opcode::Unreachable => self.emit(Self::LINKAGE.unreachable, []),
            Opcode::Trap => self.emit(Self::LINKAGE.trap, []),
            _ => return Err(self.no_instruction(value)),
        }
        Ok(())
    }

    fn dispatch_pure(&mut self, op: Op, value: Value) -> Option<VReg> {
        use Op::*;
        let (ty, first) = (self.ty(value), self.function.operand(value, 0));
        Some(match op {
            Freeze => self.freeze(first),
            IntToPtr => self.reg(first),
            Bitcast => self.bitcast(ty, first),
            Splat => self.splat(ty, first),
            ExtractLane => self.extract_lane(value),
            InsertLane => self.insert_lane(value),
            Shuffle => self.shuffle(value),
            Slice => self.slice(value),
            Concat => self.concat(value),
            Select if ty.is_vector() => self.blend(value),
            Select if self.is_compound_comparison(value) => self.boolean(value),
            Select => self.choose(value),
            ICmp(_) | FCmp(_) if ty.is_vector() => self.mask(value),
            ICmp(_) | FCmp(_) => self.boolean(value),
            And | Or | Xor if self.is_compound_comparison(value) => self.boolean(value),
            FExt | FTrunc => self.resize_float(value),
            SIToFP => self.float_from_integer(value, Signedness::Signed),
            UIToFP => self.float_from_integer(value, Signedness::Unsigned),
            FPToSI | FPToSISat => self.integer_from_float(value, Signedness::Signed),
            FPToUI | FPToUISat => self.integer_from_float(value, Signedness::Unsigned),
            _ if ty.is_float() => self.float(op, value)?,
            _ if ty.is_vector() => self.vector(op, value)?,
            _ => self.integer(op, value)?,
        })
    }

    /// Selects `value` as the row that says it `selects` the op, if there is one.
    pub fn one_to_one(&mut self, op: Op, value: Value) -> Option<VReg> {
        let row = self.target.subtarget()?.row_for(op, self.ty(value))?;
        let operands = self.function.operands(value).iter();
        let uses: SmallVec<[_; 3]> = operands.map(|&operand| self.reg(operand).into()).collect();
        Some(self.build(row, uses))
    }

    /// Whether the processor has these features.
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.target.subtarget().is_some_and(|cpu| cpu.has(features))
    }

    fn no_instruction(&self, value: Value) -> Error {
        let (opcode, ty) = (self.function.opcode(value), self.ty(value));
        let name = self.target.identity().name;
        self.error(format!("{name} has no instruction for {opcode:?} on {ty}"))
    }
}
