//! Steps through instructions. Calls go on a stack of frames, not on the host's.

use cranelift_entity::SecondaryMap;
use dialects::{Flags, Op, Type};

use super::{
    Datum, Fault, Interpreter, Lane,
    arithmetic::{assume_worst_choice, compute},
    memory::{Memory, Region},
    runtime, undefined,
};
use crate::{
    cfg::Block,
    ir::{Access, AtomicOp, CallSite, Callee, Function, Opcode, Parameter, Passing, Slot, Value},
};

struct Frame<'m> {
    function: &'m Function,
    /// The instruction that runs next.
    next: Value,
    values: SecondaryMap<Value, Option<Datum>>,
    slots: SecondaryMap<Slot, u64>,
    arguments: Vec<Datum>,
    /// The results of the latest call.
    returned: Vec<Datum>,
    /// Where the stack ended before the call.
    stack_base: u64,
}

/// What happens after an instruction.
enum Step<'m> {
    Next(Option<Datum>),
    /// To the successor with this index.
    Leave(usize),
    Enter(Box<Frame<'m>>),
    Return(Vec<Datum>),
}

impl<'m> Interpreter<'m> {
    pub(super) fn execute(
        &mut self,
        function: &'m Function,
        arguments: Vec<Datum>,
    ) -> Result<Vec<Datum>, Fault> {
        let mut frame = self.enter(function, arguments)?;
        let mut callers = Vec::new();
        for _ in 0..self.step_limit {
            let (function, value) = (frame.function, frame.next);
            let step = self.step(&mut frame).map_err(|fault| match fault {
                Fault::Undefined(reason) => {
                    Fault::Undefined(format!("{reason}, at `{}`", function.display(value)))
                }
                other => other,
            });
            frame.next = function.next(value).unwrap_or(value);
            match step? {
                Step::Next(result) => frame.values[value] = result,
                Step::Leave(successor) => self.follow_edge(&mut frame, value, successor),
                Step::Enter(callee) => callers.push(std::mem::replace(&mut frame, *callee)),
                Step::Return(results) => {
                    self.memory.unwind(frame.stack_base);
                    let Some(caller) = callers.pop() else {
                        return Ok(results);
                    };
                    frame = caller;
                    frame.returned = results;
                }
            }
        }
        Err(Fault::StepLimit)
    }

    fn enter(
        &mut self,
        function: &'m Function,
        mut arguments: Vec<Datum>,
    ) -> Result<Frame<'m>, Fault> {
        let stack_base = self.memory.end_of(Region::Stack);
        for (argument, parameter) in arguments.iter_mut().zip(&function.signature.parameters) {
            if let Passing::Copy { size, align_log2 } = parameter.passing {
                let size = size.into();
                let copy = self.memory.allocate(Region::Stack, size, align_log2)?;
                self.memory.copy(copy, address(argument, 0, 0)?, size)?;
                *argument = Datum::of(argument.ty, copy.into());
            }
        }
        let mut slots = SecondaryMap::new();
        for (slot, data) in &function.slots {
            slots[slot] = (self.memory).allocate(Region::Stack, data.size, data.align_log2)?;
        }
        Ok(Frame {
            function,
            next: function.first(Block::ENTRY).expect("the entry has code"),
            values: SecondaryMap::new(),
            slots,
            arguments,
            returned: Vec::new(),
            stack_base,
        })
    }

    fn follow_edge(&self, frame: &mut Frame, terminator: Value, successor: usize) {
        let (function, cfg) = (frame.function, frame.function.cfg());
        let from = function.block_of(terminator).expect("it has just run");
        let to = cfg.successors(from)[successor];
        let edge = cfg.predecessors(to).iter().position(|&block| block == from);
        let edge = edge.expect("an edge has two ends");
        // Phis read all their operands before any of them is written.
        let incoming: Vec<(Value, Datum)> = (function.phis(to))
            .map(|phi| (phi, self.datum(frame, function.operand(phi, edge))))
            .collect();
        let body = function.instructions(to).nth(incoming.len());
        frame.next = body.expect("a block ends in a terminator");
        for (phi, datum) in incoming {
            frame.values[phi] = Some(datum);
        }
    }

    fn datum(&self, frame: &Frame, value: Value) -> Datum {
        let ty = frame.function.ty(value);
        if let Some(constant) = frame.function.as_constant(value) {
            return Datum::from_fn(ty, |lane| Lane::exactly(constant.lane(lane)));
        }
        match frame.function.opcode(value) {
            Opcode::Undefined => Datum::splat(ty, Lane::undefined(ty)),
            Opcode::Symbol(symbol) => Datum::of(ty, self.addresses[&symbol].into()),
            Opcode::Slot(slot) => Datum::of(ty, frame.slots[slot].into()),
            _ => (frame.values[value].clone())
                .unwrap_or_else(|| panic!("{value} is used before it is defined")),
        }
    }

    fn step(&mut self, frame: &mut Frame<'m>) -> Result<Step<'m>, Fault> {
        let (function, value) = (frame.function, frame.next);
        let (opcode, ty) = (function.opcode(value), function.ty(value));
        if let Opcode::CallResult(index) = opcode {
            return Ok(Step::Next(Some(frame.returned[index as usize].clone())));
        }
        let operands: Vec<Datum> = (function.operands(value).iter())
            .map(|&operand| self.datum(frame, operand))
            .collect();
        if let Some(access) = opcode.access() {
            return access_memory(&mut self.memory, opcode, access, ty, &operands).map(Step::Next);
        }
        let first = |role| operands[0].lanes[0].used_as(role);
        Ok(match opcode {
            Opcode::Pure(op) => {
                let flags = function.flags(value);
                let operands: Vec<&Datum> = operands.iter().collect();
                let mut result = compute(op, ty, flags, &operands)?;
                if self.assumes_worst_choice {
                    assume_worst_choice(op, flags, &operands, &mut result)?;
                }
                Step::Next(Some(result))
            }
            Opcode::Parameter(index) => Step::Next(Some(frame.arguments[index as usize].clone())),
            Opcode::Fence(..) => Step::Next(None),
            Opcode::Allocate(align_log2) => {
                let size = first("a size")? as u64;
                let address = self.memory.allocate(Region::Stack, size, align_log2)?;
                Step::Next(Some(Datum::of(ty, address.into())))
            }
            Opcode::ObjectSize(_) => {
                let arbitrary = ty.lane_mask();
                let size = Lane {
                    arbitrary,
                    ..Lane::default()
                };
                Step::Next(Some(Datum::splat(ty, size)))
            }
            Opcode::SaveStack => {
                let token = self.memory.end_of(Region::Stack);
                Step::Next(Some(Datum::of(ty, token.into())))
            }
            Opcode::RestoreStack => {
                self.memory.unwind(first("a stack token")? as u64);
                Step::Next(None)
            }
            Opcode::StartVariadic => {
                self.start_variadic(frame, first("an address")? as u64)?;
                Step::Next(None)
            }
            Opcode::Call(id) => self.start_call(frame, &function.calls[id], operands)?,
            Opcode::Jump => Step::Leave(0),
            Opcode::Branch => Step::Leave(usize::from(first("a condition")? == 0)),
            Opcode::Switch(id) => {
                let key = first("a switch's operand")?;
                let case = function.switches[id].cases.iter().find(|c| c.0 == key);
                Step::Leave(case.map_or(0, |case| case.1 as usize))
            }
            Opcode::Return => Step::Return(operands),
            Opcode::Unreachable => return undefined("control reached `Unreachable`"),
            Opcode::Trap => return Err(Fault::Trap),
            Opcode::Gpu(_) => return undefined("only a GPU can run this function"),
            _ => unreachable!("{opcode:?} is never in the body of a block"),
        })
    }

    fn start_call(
        &mut self,
        frame: &mut Frame<'m>,
        site: &CallSite,
        mut arguments: Vec<Datum>,
    ) -> Result<Step<'m>, Fault> {
        let symbols = &self.module.symbols;
        let symbol = match &site.callee {
            Callee::Symbol(symbol) => {
                let alias = (self.module.aliases.iter()).find(|alias| alias.symbol == *symbol);
                Ok(alias.map_or(*symbol, |alias| alias.target))
            }
            Callee::Runtime(name) => Err(&**name),
            Callee::Indirect => {
                let target = address(&arguments.pop().expect("the callee is last"), 0, 0)?;
                match symbols.keys().find(|id| self.addresses[id] == target) {
                    Some(symbol) if target != 0 => Ok(symbol),
                    _ => return undefined(format!("{target:#x} is no function")),
                }
            }
        };
        if let Some(&callee) = symbol.ok().and_then(|symbol| self.functions.get(&symbol)) {
            let types = |list: &[Parameter]| list.iter().map(|p| p.ty).collect::<Vec<_>>();
            let (passed, wanted) = (&site.signature, &callee.signature);
            if !types(&passed.parameters).starts_with(&types(&wanted.parameters))
                || !types(&wanted.results).starts_with(&types(&passed.results))
            {
                return undefined("the callee has another signature");
            }
            return Ok(Step::Enter(Box::new(self.enter(callee, arguments)?)));
        }
        let name = symbol.map_or_else(|name| name, |symbol| &symbols[symbol].name);
        frame.returned = runtime::call(&mut self.memory, name, &site.signature, &arguments)?;
        Ok(Step::Next(None))
    }

    /// Lays out the unnamed arguments as the target does on the stack.
    fn start_variadic(&mut self, frame: &Frame, list: u64) -> Result<(), Fault> {
        let target = self.target.expect("a variadic function needs a target");
        let mut bytes = Vec::new();
        for argument in &frame.arguments[frame.function.signature.parameters.len()..] {
            let alignment = target.variadic_alignment(argument.ty) as usize;
            bytes.resize(bytes.len().next_multiple_of(alignment), Lane::default());
            bytes.extend(argument.bytes());
        }
        bytes.resize(bytes.len().next_multiple_of(8), Lane::default());
        let area = self.memory.allocate(Region::Stack, bytes.len() as u64, 4)?;
        self.memory.write(area, &bytes)?;
        let contents = target.variadic_list_for_stack(area).into_iter();
        let contents = Vec::from_iter(contents.map(|byte| Lane::exactly(byte.into())));
        self.memory.write(list, &contents)
    }
}

/// One lane of `pointers`, which must have the alignment that its user promises.
fn address(pointers: &Datum, lane: usize, align_log2: u8) -> Result<u64, Fault> {
    let address = pointers.lanes[lane].used_as("an address")? as u64;
    if address.trailing_zeros() < align_log2.into() {
        return undefined(format!("{address:#x} is not aligned to 2^{align_log2}"));
    }
    Ok(address)
}

fn access_memory(
    memory: &mut Memory,
    opcode: Opcode,
    access: Access,
    ty: Type,
    operands: &[Datum],
) -> Result<Option<Datum>, Fault> {
    let start = || address(&operands[0], 0, access.align_log2);
    // The lanes that `mask` enables, each with its address.
    let enabled = |mask: &Datum, ty: Type| {
        let mut lanes = Vec::new();
        for (lane, bit) in mask.lanes.iter().enumerate() {
            if bit.used_as("a mask")? != 0 {
                let at = match opcode {
                    Opcode::Gather(_) | Opcode::Scatter(_) => {
                        address(&operands[0], lane, access.align_log2)?
                    }
                    _ => start()?.wrapping_add(lane as u64 * u64::from(ty.scalar().bytes())),
                };
                lanes.push((lane, at));
            }
        }
        Ok(lanes)
    };
    match opcode {
        Opcode::Load(_) => return memory.load(start()?, ty).map(Some),
        Opcode::Store(_) => memory.store(start()?, &operands[1])?,
        Opcode::MaskedLoad(_) | Opcode::Gather(_) => {
            let mut result = operands[2].clone();
            for (lane, at) in enabled(&operands[1], ty)? {
                result.lanes[lane] = memory.load(at, ty.scalar())?.lanes[0];
            }
            return Ok(Some(result));
        }
        Opcode::MaskedStore(_) | Opcode::Scatter(_) => {
            let value = &operands[1];
            for (lane, at) in enabled(&operands[2], value.ty)? {
                memory.store(at, &Datum::splat(value.ty.scalar(), value.lanes[lane]))?;
            }
        }
        Opcode::Atomic(op, _) => {
            let old = memory.load(start()?, ty)?;
            memory.store(start()?, &update(op, &old, &operands[1])?)?;
            return Ok(Some(old));
        }
        Opcode::CompareExchange(_) => {
            let old = memory.load(start()?, ty)?;
            let compared = |datum: &Datum| datum.lanes[0].used_as("a compared value");
            if compared(&old)? == compared(&operands[1])? {
                memory.store(start()?, &operands[2])?;
            }
            return Ok(Some(old));
        }
        _ => match operands[2].lanes[0].used_as("a size")? as u64 {
            0 => {}
            size if matches!(opcode, Opcode::MemorySet(_)) => {
                memory.fill(start()?, operands[1].lanes[0], size)?;
            }
            size => {
                let (to, from) = (start()?, address(&operands[1], 0, 0)?);
                let overlaps = to != from && to.abs_diff(from) < size;
                if overlaps && matches!(opcode, Opcode::MemoryCopy(_)) {
                    return undefined("the two sides of a copy overlap");
                }
                memory.copy(to, from, size)?;
            }
        },
    }
    Ok(None)
}

/// What an atomic update leaves in memory.
fn update(op: AtomicOp, old: &Datum, operand: &Datum) -> Result<Datum, Fault> {
    let binary = |op, a: &Datum, b: &Datum| compute(op, old.ty, Flags::NONE, &[a, b]);
    let op = match op {
        AtomicOp::Exchange => return Ok(operand.clone()),
        AtomicOp::Nand => {
            let both = binary(Op::And, old, operand)?;
            return binary(Op::Xor, &both, &Datum::of(old.ty, u128::MAX));
        }
        AtomicOp::IncrementWrapping | AtomicOp::DecrementWrapping | AtomicOp::SubIfFits => {
            let (Some(a), Some(b)) = (old.lanes[0].defined(), operand.lanes[0].defined()) else {
                return Ok(Datum::splat(old.ty, Lane::undefined(old.ty)));
            };
            let new = match op {
                AtomicOp::IncrementWrapping if a < b => a + 1,
                AtomicOp::IncrementWrapping => 0,
                AtomicOp::DecrementWrapping if (1..=b).contains(&a) => a - 1,
                AtomicOp::DecrementWrapping => b,
                _ => a.checked_sub(b).unwrap_or(a),
            };
            return Ok(Datum::of(old.ty, new));
        }
        plain => plain.op().expect("the others are handled above"),
    };
    binary(op, old, operand)
}
