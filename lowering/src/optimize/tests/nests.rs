//! Random loop nests over arrays that may overlap, in buffers that hold no byte to spare.

use std::sync::Arc;

use dialects::{Flags, FloatCondition, IntCondition, Op, Type};
use fastrand::Rng;

use crate::{
    SourceLoc,
    cfg::Block,
    interpret::Argument,
    ir::{
        Access, Builder, Function, Linkage, Module, Opcode, Parameter, Position, Signature,
        StackSlot, SymbolKind, Value,
    },
    tests::{Case, symbol},
};

const ARRAYS: usize = 3;
/// Around each number of lanes, and each extent of a tile.
const COUNTS: [i64; 20] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 19, 24, 31, 32, 33, 70,
];
const MOST_ITERATIONS: i64 = 700;
const TYPES: [Type; 8] = {
    use Type as T;
    [
        T::I8,
        T::I16,
        T::I32,
        T::I32,
        T::I64,
        T::F32,
        T::F32,
        T::F64,
    ]
};

/// A number that the generator knows, and the compiler may not.
#[derive(Clone, Copy)]
struct Number {
    is: i64,
    value: Value,
}

struct Array {
    ty: Type,
    start: Value,
    /// For each loop, the elements between two iterations.
    strides: Vec<Option<Number>>,
    /// The least and the greatest index used.
    used: [i64; 2],
}

struct Writer<'a> {
    b: Builder<'a>,
    rng: &'a mut Rng,
    /// The first buffer: the numbers that are hidden from the compiler, and the results.
    table: Vec<i64>,
    parameters: Vec<Value>,
    /// Whether the nest is mostly one update of the first array from the others, as suits a tile.
    is_regular: bool,
    /// The type of all arithmetic.
    ty: Type,
    counts: Vec<Number>,
    arrays: Vec<Array>,
    /// The counters of the open loops.
    counters: Vec<Value>,
    variables: [Value; 2],
}

pub fn case(seed: u64) -> Option<Case> {
    let rng = &mut Rng::with_seed(seed);
    // Each array has its own buffer, or one shares the first array's.
    let sharer = (rng.u8(..3) == 0).then(|| rng.usize(1..ARRAYS));
    let mut signature = Signature {
        parameters: vec![Parameter::new(Type::I64); 1 + ARRAYS],
        ..Signature::default()
    };
    let are_distinct = rng.u8(..3) == 0;
    (signature.parameters.iter_mut()).for_each(|each| each.no_alias = are_distinct);
    let mut module = Module::default();
    let entry = (module.symbols).push(symbol("entry", SymbolKind::Function, Linkage::External));
    let mut function = Function::new(entry, Arc::new(signature));
    let mut writer = Writer::new(&mut function, rng);
    writer.choose_counts();
    (0..ARRAYS).for_each(|index| writer.add_array(index, sharer == Some(index)));
    writer.add_loop();
    let arguments = writer.finish(sharer);
    module.functions.push(function);
    Some(Case {
        module,
        entry,
        arguments,
    })
}

impl<'a> Writer<'a> {
    fn new(function: &'a mut Function, rng: &'a mut Rng) -> Self {
        let mut b = Builder::new(function, Position::End(Block::ENTRY), SourceLoc(1));
        let parameter = |index| b.emit(Opcode::Parameter(index as u32), Type::I64, &[]);
        let parameters = (0..=ARRAYS).map(parameter).collect();
        let ty = TYPES[rng.usize(..TYPES.len())];
        let variables = [(); 2].map(|()| {
            let (slot, zero) = (new_slot(&mut b), b.bits(ty, 0));
            b.store(slot, zero, Access::default());
            slot
        });
        Self {
            b,
            is_regular: rng.u8(..3) == 0,
            rng,
            // Room for where each array starts, and for the variables.
            table: vec![0; ARRAYS + variables.len()],
            parameters,
            ty,
            counts: Vec::new(),
            arrays: Vec::new(),
            counters: Vec::new(),
            variables,
        }
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn entry_address(&mut self, index: usize) -> Value {
        self.b.offset(self.parameters[0], 8 * index as i64)
    }

    fn read_entry(&mut self, index: usize) -> Value {
        let address = self.entry_address(index);
        self.b.load(Type::I64, address, Access::default())
    }

    fn number(&mut self, is: i64, is_hidden: bool) -> Number {
        self.table.push(is);
        let value = match is_hidden {
            true => self.read_entry(self.table.len() - 1),
            false => self.b.int(Type::I64, is),
        };
        Number { is, value }
    }

    fn choose_counts(&mut self) {
        let depth = self.pick(&[1, 1, 2, 2, 3][2 * usize::from(self.is_regular)..]);
        let counts = loop {
            let counts = Vec::from_iter((0..depth).map(|_| self.pick(&COUNTS)));
            if counts.iter().map(|&n| n.max(1)).product::<i64>() <= MOST_ITERATIONS {
                break counts;
            }
        };
        for count in counts {
            let is_hidden = self.rng.bool();
            let count = self.number(count, is_hidden);
            self.counts.push(count);
        }
    }

    /// Most arrays are dense in some of the loops, in some order.
    fn add_array(&mut self, index: usize, shares: bool) {
        let mut order = Vec::from_iter((0..self.counts.len()).rev());
        if self.one_in(3) {
            self.rng.shuffle(&mut order);
        }
        if order.len() > 1 && self.rng.bool() || self.one_in(12) {
            order.remove(if index == 0 {
                0
            } else {
                self.rng.usize(..order.len())
            });
        }
        let (mut strides, mut stride) = (
            vec![None; self.counts.len()],
            self.pick(&[1, 1, 1, 1, 1, 2, 3]),
        );
        for (rank, level) in order.into_iter().enumerate() {
            let is_hidden = self.one_in(if rank == 0 { 12 } else { 2 });
            let signed = if self.one_in(10) { -stride } else { stride };
            strides[level] = Some(self.number(signed, is_hidden));
            stride *= self.counts[level].is + self.pick(&[0, 0, 0, 0, 0, 3, -1]);
        }
        let buffer = self.parameters[if shares { 1 } else { 1 + index }];
        let bias = self.read_entry(index);
        let mut start = self.b.binary(Op::PtrAdd, buffer, bias);
        if shares && self.rng.bool() {
            start = self.b.unary(Op::IntToPtr, start);
        }
        let ty = match self.one_in(5) {
            true => self.pick(&TYPES),
            false => self.ty,
        };
        self.arrays.push(Array {
            ty,
            start,
            strides,
            used: [i64::MAX, i64::MIN],
        });
    }

    fn add_loop(&mut self) {
        let ty = self.pick(&[Type::I64, Type::I64, Type::I32]);
        let (slot, zero) = (new_slot(&mut self.b), self.b.int(ty, 0));
        let count = self
            .b
            .resize(self.counts[self.counters.len()].value, ty, Op::SExt);
        self.b.store(slot, zero, Access::default());
        let [header, body, exit] = [(); 3].map(|()| self.b.add_block());
        self.b.jump(header);
        self.b.position = Position::End(header);
        let counter = self.b.load(ty, slot, Access::default());
        let repeats = self.b.compare(IntCondition::Slt, counter, count);
        self.b.branch(repeats, body, exit);
        self.b.position = Position::End(body);
        self.counters.push(counter);
        if self.counters.len() == self.counts.len() {
            self.innermost_body();
        } else {
            self.around_inner_loop();
        }
        self.counters.pop();
        let one = self.b.int(ty, 1);
        let next = self
            .b
            .emit_flagged(Op::Add, ty, &[counter, one], Flags::NSW);
        self.b.store(slot, next, Access::default());
        self.b.jump(header);
        self.b.position = Position::End(exit);
    }

    fn innermost_body(&mut self) {
        if !self.is_regular {
            return (0..self.pick(&[1, 1, 1, 2, 3])).for_each(|_| self.statement(2));
        }
        let mut value = self.read_element(1, 0);
        for _ in 0..self.rng.u8(..2) {
            let other = if self.one_in(4) {
                self.expression(1)
            } else {
                self.read_element(2, 0)
            };
            value = self.combine(value, other);
        }
        if !self.one_in(4) {
            let old = self.read_element(0, 0);
            value = self.combine(old, value);
        }
        self.write_element(0, 0, value);
    }

    fn around_inner_loop(&mut self) {
        if !self.one_in(if self.is_regular { 8 } else { 3 }) {
            return self.add_loop();
        }
        for variable in self.variables {
            let start = self.expression(0);
            self.b.store(variable, start, Access::default());
        }
        self.add_loop();
        let result = self.read(self.variables[0]);
        self.write_element(0, 0, result);
        for variable in self.variables {
            let zero = self.b.bits(self.ty, 0);
            self.b.store(variable, zero, Access::default());
        }
    }

    fn statement(&mut self, depth: u32) {
        let (array, offset) = (self.pick(&[0, 0, 0, 0, 1]), self.offset());
        let variable = self.variables[usize::from(self.one_in(3))];
        let value = self.expression(2);
        match self.rng.u8(..12) {
            0..2 => self.write_element(array, offset, value),
            2..6 => {
                let old = self.read_element(array, offset);
                let new = self.combine(old, value);
                self.write_element(array, offset, new);
            }
            6..8 => {
                let old = self.read(variable);
                let new = self.combine(old, value);
                self.b.store(variable, new, Access::default());
            }
            8 => {
                let old = self.read(variable);
                let both = self.combine(value, old);
                self.write_element(array, offset, both);
                self.b.store(variable, value, Access::default());
            }
            9 if depth == 2 => {
                let strides = self.arrays[array].strides.iter().flatten();
                let fields = strides.map(|stride| stride.is.abs()).min().unwrap_or(1);
                for field in 0..fields.min(3) {
                    let value = self.expression(1);
                    self.write_element(array, field, value);
                }
            }
            _ if depth == 0 => self.write_element(array, offset, value),
            _ => self.conditional(value, depth - 1),
        }
    }

    fn conditional(&mut self, tested: Value, depth: u32) {
        let condition = self.is_less(tested);
        let [yes, no, join] = [(); 3].map(|()| self.b.add_block());
        self.b.branch(condition, yes, no);
        for arm in [yes, no] {
            self.b.position = Position::End(arm);
            if arm == yes || self.rng.bool() {
                self.statement(depth);
            }
            self.b.jump(join);
        }
        self.b.position = Position::End(join);
    }

    fn is_less(&mut self, value: Value) -> Value {
        let other = self.expression(0);
        let op = match self.ty.is_float() {
            true => Op::FCmp(FloatCondition::Olt),
            false => Op::ICmp(IntCondition::Slt),
        };
        self.b.emit(op, Type::I1, &[value, other])
    }

    fn offset(&mut self) -> i64 {
        self.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, -1, 2, 4, -8])
    }

    fn expression(&mut self, depth: u32) -> Value {
        match self.rng.u8(..if depth == 0 { 10 } else { 20 }) {
            0 => {
                let number = self.b.int(Type::I32, self.rng.i64(-4..9));
                self.convert(number, self.ty)
            }
            1 => {
                let counter = self.counters[self.rng.usize(..self.counters.len())];
                let low = self.b.resize(counter, Type::I32, Op::SExt);
                self.convert(low, self.ty)
            }
            2 if self.one_in(3) => self.look_up(),
            2..10 => {
                let (array, offset) = (self.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 2]), self.offset());
                self.read_element(array, offset)
            }
            10 => {
                let [tested, a, b] = [(); 3].map(|()| self.expression(depth - 1));
                let condition = self.is_less(tested);
                self.b.select(condition, a, b)
            }
            _ => {
                let [a, b] = [(); 2].map(|()| self.expression(depth - 1));
                self.combine(a, b)
            }
        }
    }

    fn combine(&mut self, a: Value, b: Value) -> Value {
        use Op::*;
        let op = match self.ty.is_float() {
            true => self.pick(&[FAdd, FAdd, FAdd, FSub, FMul, Maximum]),
            false => self.pick(&[Add, Add, Add, Sub, Mul, Xor, SMax, UMin]),
        };
        self.b.binary(op, a, b)
    }

    /// An element whose index does not move evenly.
    fn look_up(&mut self) -> Value {
        let counter = self.counters[self.rng.usize(..self.counters.len())];
        let counter = self.b.resize(counter, Type::I64, Op::SExt);
        let index = self.b.binary_int(Op::And, counter, 5);
        let address = self.address(ARRAYS - 1, index, [0, 5]);
        let value = (self.b).load(self.arrays[ARRAYS - 1].ty, address, Access::default());
        self.convert(value, self.ty)
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        let from = self.b.ty(value);
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            (false, false) => return self.b.resize(value, to, Op::SExt),
            (false, true) => Op::SIToFP,
            (true, false) => Op::FPToSISat,
            (true, true) if from.bits() < to.bits() => Op::FExt,
            (true, true) => Op::FTrunc,
        };
        self.b.emit(op, to, &[value])
    }

    fn read(&mut self, variable: Value) -> Value {
        self.b.load(self.ty, variable, Access::default())
    }

    fn read_element(&mut self, array: usize, offset: i64) -> Value {
        let address = self.element(array, offset);
        let value = (self.b).load(self.arrays[array].ty, address, Access::default());
        self.convert(value, self.ty)
    }

    fn write_element(&mut self, array: usize, offset: i64, value: Value) {
        let address = self.element(array, offset);
        let value = self.convert(value, self.arrays[array].ty);
        self.b.store(address, value, Access::default());
    }

    fn element(&mut self, array: usize, offset: i64) -> Value {
        let (mut index, mut used) = (self.b.int(Type::I64, offset), [offset; 2]);
        for (level, &counter) in self.counters.iter().enumerate() {
            if let Some(stride) = self.arrays[array].strides[level] {
                let counter = self.b.resize(counter, Type::I64, Op::SExt);
                let term = self.b.binary(Op::Mul, counter, stride.value);
                index = self.b.binary(Op::Add, index, term);
                let travel = stride.is * (self.counts[level].is - 1).max(0);
                used[usize::from(travel > 0)] += travel;
            }
        }
        self.address(array, index, used)
    }

    fn address(&mut self, array: usize, index: Value, [low, high]: [i64; 2]) -> Value {
        let array = &mut self.arrays[array];
        array.used = [array.used[0].min(low), array.used[1].max(high)];
        let bytes = self.b.binary_int(Op::Mul, index, array.ty.bytes().into());
        self.b.binary(Op::PtrAdd, array.start, bytes)
    }

    /// Stores the variables, and makes buffers that just hold what is used.
    fn finish(mut self, sharer: Option<usize>) -> Vec<Argument> {
        for (index, variable) in self.variables.into_iter().enumerate() {
            let (address, value) = (self.entry_address(ARRAYS + index), self.read(variable));
            self.b.store(address, value, Access::default());
        }
        self.b.terminate(Opcode::Return, &[], &[]);
        let mut buffers = vec![Vec::new(); ARRAYS];
        for (index, array) in self.arrays.iter().enumerate() {
            let ([low, high], size) = (array.used, i64::from(array.ty.bytes()));
            if low > high {
                continue;
            }
            let buffer = &mut buffers[if sharer == Some(index) { 0 } else { index }];
            // A sharer starts with the other array, a little later, at its last element, or after it.
            let taken = buffer.len() as i64 / size;
            let skipped = [0, 1, 3, 8, taken - 1, taken, taken + 1][self.rng.usize(..7)];
            let skipped = if taken == 0 { 0 } else { skipped };
            self.table[index] = (skipped - low) * size;
            while (buffer.len() as i64) < (skipped + high - low + 1) * size {
                let bits = match array.ty.is_float() {
                    true => array.ty.format().round(4.0 * self.rng.f64() - 2.0),
                    false => self.rng.u128(..),
                };
                buffer.extend(&bits.to_le_bytes()[..size as usize]);
            }
        }
        let table = self.table.iter().flat_map(|entry| entry.to_le_bytes());
        let buffers = std::iter::once(table.collect()).chain(buffers);
        buffers.map(Argument::Buffer).collect()
    }
}

fn new_slot(b: &mut Builder) -> Value {
    let slot = b.slots.push(StackSlot {
        size: 8,
        align_log2: 3,
    });
    b.floating(Opcode::Slot(slot), Type::I64)
}
