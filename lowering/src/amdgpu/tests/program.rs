//! Random reducible control flow over uniform and per-lane variables, with no undefined behaviour.

use std::sync::Arc;

use dialects::{FloatCondition, IntCondition, Op, Type};

use crate::{
    SourceLoc,
    cfg::{Block, Order},
    ir::{
        Access, Builder, CallSite, Callee, Function, Global, Inlining, Linkage, MemoryEffect,
        Module, Opcode, Parameter, Position, Signature, StackSlot, Symbol, SymbolId, SymbolKind,
        Value, Visibility, space,
    },
};

pub const BUFFER_BYTES: usize = 64;
const TABLE_BYTES: usize = 1024;
/// How many times a function may go back round a loop.
const FUEL: i64 = 7;

#[derive(Clone, Copy)]
pub struct Size {
    pub blocks: usize,
    /// Of each kind.
    pub variables: usize,
}

/// The first variables start the same in all lanes, and are computed from each other alone.
#[derive(Clone)]
struct Variables {
    uniform: Vec<Value>,
    per_lane: Vec<Value>,
    wide: Vec<Value>,
    /// Two to four words, which are loaded and stored whole.
    vector: Value,
    flag: Value,
    fuel: Value,
}

impl Variables {
    fn all(&mut self) -> impl Iterator<Item = &mut Value> {
        (self
            .uniform
            .iter_mut()
            .chain(&mut self.per_lane)
            .chain(&mut self.wide))
        .chain([&mut self.flag, &mut self.fuel, &mut self.vector])
    }
}

struct Program<'a> {
    b: Builder<'a>,
    rng: &'a mut fastrand::Rng,
    now: Variables,
    buffer: Value,
    scratch: Value,
    callee: Option<SymbolId>,
}

/// Each function takes two numbers and a buffer. The second may call the first.
pub fn generate(rng: &mut fastrand::Rng, functions: usize, size: Size) -> Module {
    let mut module = Module::default();
    let table = module
        .symbols
        .push(symbol("table".into(), SymbolKind::Data));
    let bytes = (0..TABLE_BYTES).map(|_| rng.u8(..)).collect();
    module.globals.push(Global {
        symbol: table,
        size: TABLE_BYTES as u64,
        bytes,
        addresses: Vec::new(),
    });
    for index in 0..functions {
        let name = module
            .symbols
            .push(symbol(format!("f{index}"), SymbolKind::Function));
        let callee = module
            .functions
            .last()
            .map(|last| last.symbol)
            .filter(|_| index % 4 == 1);
        module
            .functions
            .push(function(rng, name, table, callee, size));
    }
    module
}

pub fn symbol(name: String, kind: SymbolKind) -> Symbol {
    Symbol {
        visibility: Visibility::Protected,
        is_dso_local: true,
        align_log2: 2,
        space: space::GLOBAL,
        ..Symbol::new(name, kind, Linkage::External)
    }
}

pub fn access(space: u8) -> Access {
    Access {
        align_log2: 2,
        space,
        ..Access::default()
    }
}

fn function(
    rng: &mut fastrand::Rng,
    name: SymbolId,
    table: SymbolId,
    callee: Option<SymbolId>,
    size: Size,
) -> Function {
    let types = [Type::I32, Type::I32, Type::I64];
    let signature = Signature {
        parameters: types.map(Parameter::new).into(),
        results: vec![Parameter::new(Type::I32)],
        named_parameters: None,
    };
    let mut function = Function::new(name, Arc::new(signature));
    function.attributes.inlining = Inlining::Never;
    let mut b = Builder::new(
        &mut function,
        Position::End(Block::ENTRY),
        SourceLoc::default(),
    );
    let [first, second, buffer] =
        [0, 1, 2].map(|index| b.emit(Opcode::Parameter(index), types[index as usize], &[]));
    let table = b.floating(Opcode::Symbol(table), Type::I64);
    let slot = b.slots.push(StackSlot {
        size: BUFFER_BYTES as u64,
        align_log2: rng.u8(2..8),
    });
    let scratch = b.floating(Opcode::Slot(slot), Type::I32);
    let mut uniform = Vec::new();
    for _ in 0..size.variables * 2 {
        let address = b.offset(table, 4 * rng.i64(0..TABLE_BYTES as i64 / 4));
        uniform.push(b.load(Type::I32, address, access(space::CONSTANT)));
    }
    let per_lane: Vec<Value> = uniform
        .iter()
        .map(|&seed| b.binary(Op::Xor, seed, if rng.bool() { first } else { second }))
        .collect();
    let wide = [uniform[0], first]
        .map(|word| b.emit(Op::SExt, Type::I64, &[word]))
        .into();
    let vector = b.load(
        Type::I32.vector(rng.u32(2..5)),
        buffer,
        access(space::GLOBAL),
    );
    let now = Variables {
        vector,
        uniform,
        per_lane,
        wide,
        flag: b.int(Type::I1, 0),
        fuel: b.int(Type::I32, FUEL),
    };
    let mut program = Program {
        b,
        rng,
        now,
        buffer,
        scratch,
        callee,
    };
    program.body(size.blocks);
    function.remove_unreachable_blocks(&Order::new(function.cfg()));
    function
}

impl Program<'_> {
    /// Blocks in a row, with loops over nested stretches of it, and edges that enter a loop only at its start.
    fn body(&mut self, count: usize) {
        let mut loops = Vec::<(usize, usize)>::new();
        for _ in 0..self.rng.usize(..5) {
            let first = self.rng.usize(..count - 1);
            let last = self.rng.usize(first..count - 1);
            let nests = |&(a, b): &(usize, usize)| {
                a != first && (b < first || last < a || (a < first) == (last <= b))
            };
            loops.extend(loops.iter().all(nests).then_some((first, last)));
        }
        let blocks: Vec<Block> = (0..count).map(|_| self.b.add_block()).collect();
        let mut phis = Vec::new();
        for &block in &blocks {
            let mut own = self.now.clone();
            for variable in own.all() {
                let ty = self.b.ty(*variable);
                *variable = self.b.add_phi(block, ty, &[]);
            }
            phis.push(own);
        }
        self.b.jump(blocks[0]);
        self.pass_on(&mut phis[0]);
        for (index, &block) in blocks.iter().enumerate() {
            (self.b.position, self.now) = (Position::End(block), phis[index].clone());
            for _ in 0..self.rng.usize(..self.now.uniform.len()) {
                self.statement();
            }
            let can_enter = |&to: &usize| {
                loops
                    .iter()
                    .all(|&(first, last)| !(first < to && to <= last) || index >= first)
            };
            let ahead: Vec<usize> = (index + 1..count).filter(can_enter).collect();
            let behind = loops
                .iter()
                .filter(|&&(first, last)| first <= index && index <= last)
                .map(|&(first, _)| first);
            let back = self.rng.choice(behind.collect::<Vec<_>>());
            let must_go_back = loops.iter().any(|&(_, last)| last == index);
            let targets = match (ahead.as_slice(), back, self.rng.u8(..12)) {
                ([], ..) | (_, None, 0) => Vec::new(),
                (ahead, Some(back), roll) if must_go_back || roll < 2 => vec![back, ahead[0]],
                (ahead, _, 0..=3) | (ahead @ [_], ..) => {
                    vec![ahead[self.rng.usize(..ahead.len().min(3))]]
                }
                (ahead, ..) => vec![ahead[self.rng.usize(1..ahead.len().min(5))], ahead[0]],
            };
            self.end_block(
                &targets.iter().map(|&to| blocks[to]).collect::<Vec<_>>(),
                targets.first().is_some_and(|&to| to <= index),
            );
            targets
                .into_iter()
                .for_each(|to| self.pass_on(&mut phis[to]));
        }
    }

    fn end_block(&mut self, targets: &[Block], goes_back: bool) {
        match *targets {
            [to] => self.b.jump(to),
            [if_true, if_false] => {
                let mut condition = self.condition();
                if goes_back {
                    self.now.fuel = self.b.binary_int(Op::Add, self.now.fuel, -1);
                    let zero = self.b.int(Type::I32, 0);
                    let has_fuel = self.b.compare(IntCondition::Sgt, self.now.fuel, zero);
                    condition = if self.rng.bool() {
                        has_fuel
                    } else {
                        self.b.binary(Op::And, has_fuel, condition)
                    };
                }
                self.b.branch(condition, if_true, if_false);
            }
            _ => {
                (self.b).store(self.buffer, self.now.vector, access(space::GLOBAL));
                let mut sum = self.b.emit(Op::ZExt, Type::I32, &[self.now.flag]);
                let vector = self.now.vector;
                let scalars = self.now.all().filter(|variable| **variable != vector);
                for &mut variable in scalars.filter(|_| self.rng.u8(..4) > 0) {
                    let high = self.b.binary_int(
                        Op::LShr,
                        variable,
                        i64::from(self.b.ty(variable).bits() / 2),
                    );
                    let folded = if self.b.ty(variable) == Type::I64 {
                        self.b.binary(Op::Xor, variable, high)
                    } else {
                        variable
                    };
                    let (word, scaled) = (
                        self.b.resize(folded, Type::I32, Op::ZExt),
                        self.b.binary_int(Op::Mul, sum, 31),
                    );
                    sum = self.b.binary(Op::Add, scaled, word);
                }
                self.b.terminate(Opcode::Return, &[sum], &[]);
            }
        }
    }

    fn pass_on(&mut self, phis: &mut Variables) {
        phis.all()
            .zip(self.now.all())
            .for_each(|(phi, value)| self.b.push_operand(*phi, *value));
    }

    fn word(&mut self, is_uniform: bool) -> Value {
        match self.rng.u8(..6) {
            0 => self
                .b
                .int(Type::I32, self.rng.i64(-20..70) << (self.rng.u32(..2) * 13)),
            roll if is_uniform || roll == 1 => *self.rng.choice(&self.now.uniform).unwrap(),
            _ => *self.rng.choice(&self.now.per_lane).unwrap(),
        }
    }

    fn condition(&mut self) -> Value {
        let is_uniform = self.rng.bool();
        let [a, b] = [(); 2].map(|()| self.word(is_uniform));
        let test = self
            .rng
            .choice(IntCondition::ALL[2..].iter().copied())
            .unwrap();
        match self.rng.u8(..6) {
            0 => self.now.flag,
            1 => self.b.emit(Op::Trunc, Type::I1, &[a]),
            2 => self.b.compare(
                test,
                self.now.wide[0],
                self.now.wide[usize::from(!is_uniform)],
            ),
            3 => {
                let floats = [a, b].map(|word| self.b.emit(Op::SIToFP, Type::F32, &[word]));
                self.b
                    .emit(Op::FCmp(FloatCondition::Olt), Type::I1, &floats)
            }
            _ => self.b.compare(test, a, b),
        }
    }

    fn statement(&mut self) {
        use Op::*;
        let is_uniform = self.rng.bool();
        let [a, b] = [(); 2].map(|()| self.word(is_uniform));
        let result = match self.rng.u8(..20) {
            0 => return self.now.flag = self.condition(),
            1 => return self.wide_statement(usize::from(!is_uniform), a),
            2 => {
                let address = self.element(a);
                self.b.store(address, b, access(space::GLOBAL));
                return;
            }
            3 if !is_uniform => {
                let address = self.element(a);
                self.b.load(Type::I32, address, access(space::GLOBAL))
            }
            4 if !is_uniform => {
                let offset = self.b.binary_int(And, a, BUFFER_BYTES as i64 - 4);
                let (address, volatile) = (
                    self.b.binary(PtrAdd, self.scratch, offset),
                    Access {
                        volatile: true,
                        ..access(space::PRIVATE)
                    },
                );
                self.b.store(address, b, volatile);
                self.b.load(Type::I32, address, volatile)
            }
            5 if !is_uniform && let Some(callee) = self.callee => {
                let site = CallSite {
                    callee: Callee::Symbol(callee),
                    signature: self.b.signature.clone(),
                    memory: MemoryEffect::Writes,
                    marks: Default::default(),
                };
                self.b.call(site, &[a, b, self.buffer])[0]
            }
            9 | 10 => return self.vector_statement(a),
            11 if !is_uniform => self.b.extract_lane(self.now.vector, self.rng.u32(..2)),
            12 if !is_uniform => self.through_slot(a, b),
            6 => {
                let condition = self.condition();
                self.b.select(condition, a, b)
            }
            7 => {
                let amount = self.b.binary_int(And, b, 31);
                self.b
                    .binary(self.rng.choice([Shl, LShr, AShr]).unwrap(), a, amount)
            }
            8 => {
                // Neither zero nor minus one.
                let cleared = self.b.binary_int(And, b, !1);
                let divisor = self.b.binary_int(Or, cleared, 2);
                self.b.binary(
                    self.rng.choice([UDiv, SDiv, URem, SRem]).unwrap(),
                    a,
                    divisor,
                )
            }
            _ => self.b.binary(
                self.rng
                    .choice([Add, Add, Sub, Mul, Xor, Xor, Or, SMin, UMax])
                    .unwrap(),
                a,
                b,
            ),
        };
        let variables = if is_uniform {
            &mut self.now.uniform
        } else {
            &mut self.now.per_lane
        };
        let index = self.rng.usize(..variables.len());
        variables[index] = result;
    }

    fn wide_statement(&mut self, index: usize, word: Value) {
        use Op::*;
        let extended = self
            .b
            .emit(self.rng.choice([SExt, ZExt]).unwrap(), Type::I64, &[word]);
        let op = self
            .rng
            .choice([Add, Sub, Mul, Xor, Shl, LShr, AShr])
            .unwrap();
        let other = match op {
            Shl | LShr | AShr => self.b.binary_int(And, extended, 63),
            _ if self.rng.u8(..3) == 0 => self.wide_constant(),
            _ if self.rng.bool() => self.now.wide[0],
            _ => extended,
        };
        let mut result = self.b.binary(op, self.now.wide[index], other);
        if self.rng.u8(..3) == 0 {
            // One instruction then reads the constant at two widths.
            let constant = self.wide_constant();
            let product = self.b.binary(Mul, result, constant);
            result = self.b.binary(Add, product, constant);
        }
        self.now.wide[index] = result;
    }

    /// Of any sign and width, so inline, a literal or neither.
    fn wide_constant(&mut self) -> Value {
        (self.b).int(Type::I64, self.rng.i64(..) >> self.rng.u32(..64))
    }

    fn vector_statement(&mut self, word: Value) {
        let (old, how) = (self.now.vector, access(space::GLOBAL));
        let index = self
            .b
            .binary_int(Op::And, word, BUFFER_BYTES as i64 / 2 - 1);
        let (address, ty) = (self.element(index), self.b.ty(old));
        if self.rng.bool() {
            self.now.vector = self.b.load(ty, address, how);
        } else {
            self.now.vector = self.b.binary(Op::Mul, old, old);
            self.b.store(address, self.now.vector, how);
        }
    }

    /// Stores at a constant offset, and loads from a variable one.
    fn through_slot(&mut self, index: Value, word: Value) -> Value {
        let volatile = Access {
            volatile: true,
            ..access(space::PRIVATE)
        };
        let start = 8 * self.rng.i64(0..BUFFER_BYTES as i64 / 8);
        for (offset, value) in [(start, word), (start + 4, index)] {
            let address = self.b.offset(self.scratch, offset);
            self.b.store(address, value, volatile);
        }
        let offset = self.b.binary_int(Op::And, index, 4);
        let offset = self.b.binary_int(Op::Or, offset, start);
        let address = self.b.binary(Op::PtrAdd, self.scratch, offset);
        self.b.load(Type::I32, address, volatile)
    }

    fn element(&mut self, index: Value) -> Value {
        let offset = self.b.binary_int(Op::And, index, BUFFER_BYTES as i64 - 4);
        let offset = self.b.emit(Op::ZExt, Type::I64, &[offset]);
        self.b.binary(Op::PtrAdd, self.buffer, offset)
    }
}
