//! The operations of `rocdl`, and the intrinsics of `llvm.amdgcn` that they stand for.

use dialects::{Flags, IntCondition, Op, Type};
use lowering::{
    cfg::Block,
    ir::{Axis, GpuOp, Opcode, Ordering, Position, Scope, Value, space},
};
use melior::ir::{ValueLike, operation::OperationLike};

use super::{
    buffers::{self, Buffer},
    function::Walker,
    instructions::is_instruction,
    kinds::Kind,
};
use crate::{
    failure::Reading,
    ops::properties::{Contents, Operation, Properties, attribute_number},
};

#[derive(Clone, Copy)]
pub enum Wave {
    /// What the launch gives.
    Input(GpuOp),
    /// An operation with this many operands, which the SSA has as it is.
    Plain(GpuOp, usize),
    /// The same, for a first operand of any type.
    EachWord(GpuOp, usize),
    /// A barrier that also orders memory.
    Synchronize,
    Fence(Scope),
    Size,
    IsInSpace(u8),
    Wait,
    /// A wait for one of GFX12's counters, as the operand of `s_waitcnt` that covers it.
    WaitFor(i64),
    /// Half of a split barrier. The wave signals only when it comes to wait.
    BarrierHalf {
        waits: bool,
    },
    /// Holds back the scheduler, unless its mask lets anything pass.
    Divide,
    Clock,
    /// One that the target finds by its name.
    Instruction,
    Buffer(Buffer),
    Assembly,
}

/// The kind of an intrinsic, by its name after `llvm.amdgcn.` or `rocdl.`.
pub fn kind(name: &str) -> Option<Kind> {
    use GpuOp::*;
    use Wave::*;
    Some(Kind::Wave(match name {
        "workitem.id.x" => Input(WorkItemId(Axis::X)),
        "workitem.id.y" => Input(WorkItemId(Axis::Y)),
        "workitem.id.z" => Input(WorkItemId(Axis::Z)),
        "workgroup.id.x" => Input(WorkgroupId(Axis::X)),
        "workgroup.id.y" => Input(WorkgroupId(Axis::Y)),
        "workgroup.id.z" => Input(WorkgroupId(Axis::Z)),
        "dispatch.ptr" => Input(DispatchPacket),
        "kernarg.segment.ptr" => Input(KernelArguments),
        "implicitarg.ptr" => Input(HiddenArguments),
        "mbcnt.lo" => Plain(CountLowLanes, 2),
        "mbcnt.hi" => Plain(CountHighLanes, 2),
        "s.barrier" => Plain(Barrier, 0),
        "ballot" => Plain(Ballot, 1),
        "ds.bpermute" | "ds_bpermute" => Plain(Permute, 2),
        "exp2" => Plain(Exp2, 1),
        "log" => Plain(Log2, 1),
        "sqrt" => Plain(Sqrt, 1),
        "sin" => Plain(Sin, 1),
        "cos" => Plain(Cos, 1),
        "frexp.mant" => Plain(Significand, 1),
        "frexp.exp" => Plain(Exponent, 1),
        "readfirstlane" => EachWord(ReadFirstLane, 1),
        "readlane" => EachWord(ReadLane, 2),
        "barrier" => Synchronize,
        "s.waitcnt" => Wave::Wait,
        "s.wait.loadcnt" | "s.wait.storecnt" => WaitFor(0),
        "s.wait.dscnt" | "s.wait.kmcnt" | "s.wait.expcnt" => WaitFor(-1),
        "s.barrier.signal" => BarrierHalf { waits: false },
        "s.barrier.wait" => BarrierHalf { waits: true },
        "sched.barrier" => Divide,
        "wave.barrier" => Fence(Scope::Wavefront),
        "wavefrontsize" => Size,
        "is.shared" => IsInSpace(space::LOCAL),
        "is.private" => IsInSpace(space::PRIVATE),
        "sched.group.barrier" | "iglp.opt" | "s.nop" => return Some(Kind::Dropped),
        _ if is_instruction(name) => Instruction,
        _ => Buffer(buffers::kind(name)?),
    }))
}

/// What the function has asked the launch for.
#[derive(Default)]
pub struct Inputs {
    values: Vec<(GpuOp, Value)>,
    last_parameter: Option<Value>,
}

impl<'c> Walker<'_, '_, 'c> {
    pub fn wave(&mut self, operation: Operation<'c>, kind: Wave) -> Reading<()> {
        let identity = self.module.target.identity();
        match kind {
            Wave::Assembly => return self.assembly(operation),
            _ if !identity.is_gpu => {
                return Err(format!("only a GPU can do this, and not {}", identity.name));
            }
            Wave::Instruction => return self.instruction(operation),
            Wave::Buffer(kind) => return self.buffer_intrinsic(operation, kind),
            _ => {}
        }
        let ty = match operation.result_count() {
            0 => Type::VOID,
            _ => self.result_type(operation)?,
        };
        let operands = operation.operands().map(|operand| self.value(operand));
        let operands = operands.collect::<Reading<Vec<_>>>()?;
        if !self.fits(kind, &operands, ty) {
            return Err("the intrinsic is not supported with these types".into());
        }
        let value = match kind {
            Wave::Input(input) => self.bounded_input(operation, input, ty),
            Wave::Plain(op @ (GpuOp::CountLowLanes | GpuOp::CountHighLanes), _)
                if self.module.target.subgroup_size() == 32 =>
            {
                self.count_narrow_lanes(op, &operands)
            }
            Wave::Plain(op, _) => self.builder.emit(Opcode::Gpu(op), ty, &operands),
            Wave::EachWord(op, _) => self.each_word(op, operands),
            Wave::Synchronize => self.synchronize(),
            Wave::Fence(scope) => self.fence(Ordering::AcquireRelease, scope),
            Wave::Wait => self.wait(self.immediate(operation, "bitfield", 0)?),
            Wave::WaitFor(counts) => self.wait(counts),
            Wave::BarrierHalf { .. } if self.immediate(operation, "id", 0)? as i16 != -1 => {
                return Err("only the workgroup's barrier, -1, is supported".into());
            }
            Wave::BarrierHalf { waits: false } => return Ok(()),
            Wave::BarrierHalf { .. } => self.builder.emit(Opcode::Gpu(GpuOp::Barrier), ty, &[]),
            Wave::Divide if self.immediate(operation, "mask", 0)? != 0 => return Ok(()),
            Wave::Divide => self.fence(Ordering::AcquireRelease, Scope::Wavefront),
            Wave::Clock => self.read_clock(),
            Wave::Instruction | Wave::Buffer(_) | Wave::Assembly => {
                unreachable!("they are read above")
            }
            Wave::Size => (self.builder).int(ty, self.module.target.subgroup_size().into()),
            Wave::IsInSpace(space) => {
                let high = self.builder.binary_int(Op::LShr, operands[0], 32);
                let high = self.builder.resize(high, Type::I32, Op::ZExt);
                let aperture = self.wave_input(GpuOp::Aperture(space), Type::I32);
                self.builder.compare(IntCondition::Eq, high, aperture)
            }
        };
        match operation.result_count() {
            0 => Ok(()),
            _ => self.give(operation, value),
        }
    }

    /// Nothing verifies an `llvm.call_intrinsic` against the intrinsic's signature.
    fn fits(&self, kind: Wave, operands: &[Value], ty: Type) -> bool {
        use GpuOp::{Ballot, Barrier, Exponent, WorkItemId, WorkgroupId};
        let types: Vec<_> = operands.iter().map(|&each| self.builder.ty(each)).collect();
        let is_float = |ty| [Type::F16, Type::F32, Type::F64].contains(&ty);
        match kind {
            Wave::Input(WorkItemId(_) | WorkgroupId(_)) | Wave::Size => {
                [Type::I32, Type::I64].contains(&ty)
            }
            Wave::Input(_) | Wave::Clock => ty == Type::I64,
            Wave::Instruction | Wave::Buffer(_) | Wave::Assembly => true,
            Wave::Plain(_, count) | Wave::EachWord(_, count) if count != types.len() => false,
            Wave::Plain(Barrier, _)
            | Wave::Synchronize
            | Wave::Fence(_)
            | Wave::Wait
            | Wave::WaitFor(_)
            | Wave::BarrierHalf { .. }
            | Wave::Divide => ty == Type::VOID,
            Wave::Plain(Ballot, _) => types == [Type::I1] && [Type::I32, Type::I64].contains(&ty),
            Wave::Plain(Exponent, _) => is_float(types[0]) && ty == Type::I32,
            Wave::Plain(op, _) if op.is_arithmetic() => is_float(ty) && types == [ty],
            Wave::Plain(..) => ty == Type::I32 && types == [ty; 2],
            Wave::EachWord(..) => {
                types[0] == ty && ty.bits() <= 128 && types[1..].iter().all(|&t| t == Type::I32)
            }
            Wave::IsInSpace(_) => types == [Type::I64] && ty == Type::I1,
        }
    }

    /// A wave of 32 has no high lanes, and so fewer than 32 before any lane.
    fn count_narrow_lanes(&mut self, op: GpuOp, operands: &[Value]) -> Value {
        let b = &mut self.builder;
        if op == GpuOp::CountHighLanes {
            return operands[1];
        }
        let count = b.emit(Opcode::Gpu(op), Type::I32, operands);
        match b.as_bits(operands[1]) {
            Some(0) => b.binary_int(Op::And, count, 31),
            _ => count,
        }
    }

    /// A barrier that also orders memory.
    pub fn synchronize(&mut self) -> Value {
        self.fence(Ordering::Release, Scope::Workgroup);
        (self.builder).emit(Opcode::Gpu(GpuOp::Barrier), Type::VOID, &[]);
        self.fence(Ordering::Acquire, Scope::Workgroup)
    }

    /// An intrinsic that the lowering asks for.
    pub fn wave_named(
        &mut self,
        name: &str,
        ty: Type,
        operands: &[Value],
    ) -> Reading<Option<Value>> {
        Ok(Some(match kind(name) {
            Some(Kind::Wave(Wave::Buffer(kind))) => {
                return buffers::call(
                    &mut self.builder,
                    kind,
                    operands,
                    (ty != Type::VOID).then_some(ty),
                );
            }
            Some(Kind::Wave(Wave::Wait)) => self.wait(0),
            Some(Kind::Wave(Wave::Divide)) => {
                self.fence(Ordering::AcquireRelease, Scope::Wavefront)
            }
            _ => self.instruction_named(name, ty, operands)?,
        }))
    }

    /// Only what programs write to steer the compiler: no instruction at all, or waits.
    fn assembly(&mut self, operation: Operation<'c>) -> Reading<()> {
        let text = |name| String::from_utf8_lossy(operation.text(name).unwrap_or_default());
        let (code, constraints) = (text("asm_string"), text("constraints"));
        let mut lines = code
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with(';'));
        let passed: Vec<&str> = constraints
            .split(',')
            .filter(|each| !each.is_empty() && !each.starts_with('~'))
            .collect();
        let is_wait = |line: &str| line.starts_with("s_wait") && line.contains("cnt");
        let gives_back =
            matches!(passed[..], ["=v" | "=s" | "=r", "0"]) && operation.operand_count() == 1;
        // The importer gives the others a result of type `void`.
        let has_result = constraints.contains('=') && operation.result_count() > 0;
        if !self.is_on_gpu() {
            return Err("inline assembly is not supported".into());
        } else if !lines.clone().all(is_wait)
            || has_result
                && (!gives_back || operation.input(0).r#type() != operation.output().r#type())
        {
            return Err("inline assembly may only wait, or give back its operand".into());
        } else if lines.next().is_some() {
            let only_local = !["vmcnt", "vscnt", "loadcnt", "storecnt"]
                .iter()
                .any(|name| code.contains(name))
                && (code.contains("lgkmcnt(") || code.contains("dscnt"));
            self.wait(if only_local { -1 } else { 0 });
        } else if constraints.contains("~{memory}") {
            self.fence(Ordering::AcquireRelease, Scope::Wavefront);
        }
        match has_result {
            true => self.operation(operation, Kind::Identity),
            false => Ok(()),
        }
    }

    pub fn wait(&mut self, counts: i64) -> Value {
        let counts = self.builder.int(Type::I32, counts);
        self.builder
            .emit(Opcode::Gpu(GpuOp::Wait), Type::VOID, &[counts])
    }

    fn fence(&mut self, ordering: Ordering, scope: Scope) -> Value {
        (self.builder).emit(Opcode::Fence(ordering, scope), Type::VOID, &[])
    }

    /// Adds a parameter after the others.
    pub fn parameter(&mut self, opcode: Opcode, ty: Type) -> Value {
        let value = self.at_entry(opcode, ty);
        self.launch.last_parameter = Some(value);
        value
    }

    /// An input of the launch. It is made once, where it dominates every use.
    pub fn wave_input(&mut self, input: GpuOp, ty: Type) -> Value {
        if let Some(&(_, value)) = self.launch.values.iter().find(|known| known.0 == input) {
            return value;
        }
        let value = self.at_entry(Opcode::Gpu(input), ty);
        self.launch.values.push((input, value));
        value
    }

    fn at_entry(&mut self, opcode: Opcode, ty: Type) -> Value {
        let b = &mut self.builder;
        let next = match self.launch.last_parameter {
            Some(last) => b.next(last),
            None => b.first(Block::ENTRY),
        };
        let loc = b.loc;
        let value = b.create(opcode, ty, &[], Flags::NONE, loc);
        b.place(
            value,
            next.map_or(Position::End(Block::ENTRY), Position::Before),
        );
        value
    }

    /// An input, in a form that shows what is known about its range.
    fn bounded_input(&mut self, operation: Operation<'c>, input: GpuOp, ty: Type) -> Value {
        let on_call = || {
            operation
                .property("res_attrs")?
                .element(0)?
                .entry("llvm.range")
        };
        let bound = operation.property("range").or_else(on_call);
        self.input_below(bound.map_or(u32::MAX, attribute_number), input, ty)
    }

    pub fn input_below(&mut self, bound: u32, input: GpuOp, ty: Type) -> Value {
        let kernel = self.builder.attributes.kernel.as_ref();
        let sizes = kernel.and_then(|kernel| kernel.workgroup_size);
        let id = match input {
            GpuOp::WorkItemId(axis)
                if bound == 1 || sizes.is_some_and(|s| s[axis as usize] == 1) =>
            {
                return self.builder.int(ty, 0);
            }
            GpuOp::WorkItemId(_) => self.wave_input(input, Type::I32),
            GpuOp::WorkgroupId(axis) => {
                let id = self.wave_input(input, Type::I32);
                // What the entry block promises holds for the whole kernel.
                let is_entry = self.builder.block() == Block::ENTRY;
                match bound.checked_next_power_of_two() {
                    Some(_)
                        if is_entry && let Some(kernel) = &mut self.builder.attributes.kernel =>
                    {
                        std::sync::Arc::make_mut(kernel).grid_bounds[axis as usize] = bound;
                        id
                    }
                    Some(limit) => self.builder.binary_int(Op::And, id, i64::from(limit) - 1),
                    None => id,
                }
            }
            _ => return self.wave_input(input, ty),
        };
        self.builder.resize(id, ty, Op::ZExt)
    }

    /// Applies `op` to each 32 bits of the first operand.
    fn each_word(&mut self, op: GpuOp, mut operands: Vec<Value>) -> Value {
        let b = &mut self.builder;
        let ty = b.ty(operands[0]);
        let (exact, padded) = (Type::int(ty.bits()), ty.bits().next_multiple_of(32));
        let bits = match ty == exact {
            true => operands[0],
            false => b.emit(Op::Bitcast, exact, &operands[..1]),
        };
        let bits = b.resize(bits, Type::int(padded), Op::ZExt);
        let mut whole = b.int(Type::int(padded), 0);
        for shift in (0..i64::from(padded)).step_by(32) {
            let word = b.binary_int(Op::LShr, bits, shift);
            operands[0] = b.resize(word, Type::I32, Op::ZExt);
            let word = b.emit(Opcode::Gpu(op), Type::I32, &operands);
            let word = b.resize(word, Type::int(padded), Op::ZExt);
            let word = b.binary_int(Op::Shl, word, shift);
            whole = b.binary(Op::Or, whole, word);
        }
        let whole = b.resize(whole, exact, Op::ZExt);
        match ty == exact {
            true => whole,
            false => b.emit(Op::Bitcast, ty, &[whole]),
        }
    }
}
