//! Random loop nests over arrays that may overlap, in buffers that hold no byte to spare.

mod elements;
mod statements;

use std::sync::Arc;

use dialects::{Flags, IntCondition, Op, Type};
use fastrand::Rng;

use crate::{
    SourceLoc,
    cfg::Block,
    interpret::Argument,
    ir::{
        Access, Builder, CallMarks, CallSite, Callee, Function, Inlining, Linkage, MemoryEffect,
        Module, Opcode, Parameter, Position, Signature, StackSlot, SymbolKind, Value,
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

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Mixed,
    /// Mostly one update of the first array from the others, as suits a tile.
    Regular,
    /// The same over three loops, where each array lacks one of them.
    Product,
    /// Rows of the first array from other rows of it, with the loop across them outside.
    Columns,
    /// A fill or a copy.
    Bulk,
    /// A sum of narrow integers, or of their products or differences.
    Widening,
    /// A search for the best element, or for the last that passes a test.
    Search,
    /// The same work on each field of a record.
    Records,
    /// A chain through memory or a variable, with work before it and after it.
    Chain,
    /// Stores to places that do not move evenly.
    Scatter,
    /// A reduction of many neighbours in each iteration.
    Terms,
    /// Two nests in a row over the same elements.
    Passes,
}

impl Style {
    fn random(rng: &mut Rng) -> Self {
        match rng.u8(..29) {
            0..4 => Self::Regular,
            4..6 => Self::Product,
            6 => Self::Bulk,
            7 => Self::Widening,
            8..10 => Self::Search,
            10..12 => Self::Records,
            12..14 => Self::Columns,
            14..16 => Self::Chain,
            16..18 => Self::Scatter,
            18 => Self::Terms,
            19..21 => Self::Passes,
            21 => Self::Product,
            22 => Self::Widening,
            _ => Self::Mixed,
        }
    }
}

struct Array {
    ty: Type,
    /// How its integers are widened.
    extension: Op,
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
    style: Style,
    /// Whether indices are checked, as in a safe language.
    is_checked: bool,
    /// What is added to each index, while the fields of a record are written alike.
    field: i64,
    /// What is added to the counter of each inner loop.
    row: i64,
    /// Whether a product sums in a variable, which is stored after the innermost loop.
    sums_apart: bool,
    /// For a product, the loop that each array does not move with.
    lacking: [usize; ARRAYS],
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
    let style = Style::random(rng);
    // Nests are fused, and stores scattered, only if their arrays are known to be apart.
    let are_distinct =
        rng.u8(..3) == 0 || matches!(style, Style::Passes | Style::Scatter) && rng.u8(..4) > 0;
    (signature.parameters.iter_mut()).for_each(|each| each.no_alias = are_distinct);
    let mut module = Module::default();
    let entry = (module.symbols).push(symbol("entry", SymbolKind::Function, Linkage::External));
    let mut function = Function::new(entry, Arc::new(signature));
    let mut writer = Writer::new(&mut function, rng, style);
    writer.choose_counts();
    (0..ARRAYS).for_each(|index| writer.add_array(index, sharer == Some(index)));
    writer.add_loop();
    // A second pass over the same arrays.
    if writer.style == Style::Passes || writer.counts.len() == 1 && writer.one_in(3) {
        writer.add_loop();
    }
    let arguments = writer.finish(sharer);
    module.functions.push(function);
    if rng.u8(..4) == 0 {
        wrap(&mut module);
    }
    Some(Case {
        module,
        entry,
        arguments,
    })
}

/// Moves the nest to a function that is inlined, so that what its parameters promise becomes scopes.
fn wrap(module: &mut Module) {
    let nest = &mut module.functions[0];
    let (entry, signature) = (nest.symbol, nest.signature.clone());
    nest.symbol = (module.symbols).push(symbol("nest", SymbolKind::Function, Linkage::Local));
    nest.attributes.inlining = Inlining::Always;
    let site = CallSite {
        callee: Callee::Symbol(nest.symbol),
        signature,
        memory: MemoryEffect::Writes,
        marks: CallMarks::default(),
    };
    let parameters = vec![Parameter::new(Type::I64); 1 + ARRAYS];
    let mut function = Function::new(
        entry,
        Arc::new(Signature {
            parameters,
            ..Signature::default()
        }),
    );
    let mut b = Builder::new(&mut function, Position::End(Block::ENTRY), SourceLoc(1));
    let arguments = Vec::from_iter(
        (0..=ARRAYS as u32).map(|index| b.emit(Opcode::Parameter(index), Type::I64, &[])),
    );
    b.call(site, &arguments);
    b.terminate(Opcode::Return, &[], &[]);
    module.functions.push(function);
}

impl<'a> Writer<'a> {
    fn new(function: &'a mut Function, rng: &'a mut Rng, style: Style) -> Self {
        let mut b = Builder::new(function, Position::End(Block::ENTRY), SourceLoc(1));
        let parameter = |index| b.emit(Opcode::Parameter(index as u32), Type::I64, &[]);
        let parameters = (0..=ARRAYS).map(parameter).collect();
        let ty = match style {
            Style::Widening => Type::I32,
            _ => TYPES[rng.usize(..TYPES.len())],
        };
        let variables = [(); 2].map(|()| {
            let (slot, zero) = (new_slot(&mut b), b.bits(ty, 0));
            b.store(slot, zero, Access::default());
            slot
        });
        Self {
            b,
            style,
            is_checked: rng.u8(..8) == 0,
            field: 0,
            row: 0,
            sums_apart: false,
            lacking: [2, 0, 1],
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

    /// Nests are fused only where their sizes are known.
    fn hides_sizes(&mut self) -> bool {
        self.style != Style::Passes || self.one_in(6)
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
            true => {
                // Ahead of all loops, which could not tell that their stores leave it alone.
                let position = self.b.position;
                if let Some(jump) = self
                    .b
                    .last(Block::ENTRY)
                    .filter(|_| !self.counters.is_empty())
                {
                    self.b.position = Position::Before(jump);
                }
                let entry = self.read_entry(self.table.len() - 1);
                self.b.position = position;
                entry
            }
            false => self.b.int(Type::I64, is),
        };
        Number { is, value }
    }

    fn choose_counts(&mut self) {
        if self.style == Style::Product {
            if self.one_in(3) {
                self.rng.shuffle(&mut self.lacking);
            }
            let counts = [[1, 3, 8, 9, 17], [1, 7, 8, 9, 13], [8, 9, 16, 17, 25]];
            for level in 0..ARRAYS {
                let count = self.pick(
                    &counts[self
                        .lacking
                        .iter()
                        .position(|&each| each == level)
                        .expect("an array lacks it")],
                );
                let is_hidden = !self.one_in(4);
                let count = self.number(count, is_hidden);
                self.counts.push(count);
            }
            return;
        }
        let depth = self.pick(match self.style {
            Style::Regular | Style::Columns | Style::Passes => &[2, 2, 3],
            Style::Chain | Style::Scatter | Style::Terms => &[1, 1, 1, 2],
            _ => &[1, 1, 2, 2, 3],
        });
        let counts = loop {
            let counts = Vec::from_iter((0..depth).map(|_| self.pick(&COUNTS)));
            if counts.iter().map(|&n| n.max(1)).product::<i64>() <= MOST_ITERATIONS {
                break counts;
            }
        };
        for count in counts {
            let is_hidden = self.rng.bool() && self.hides_sizes();
            let count = self.number(count, is_hidden);
            self.counts.push(count);
        }
    }

    /// Most arrays are dense in some of the loops, in some order.
    fn add_array(&mut self, index: usize, shares: bool) {
        let mut order = Vec::from_iter((0..self.counts.len()).rev());
        if self.style == Style::Columns {
            order.reverse();
        } else if self.one_in(3) {
            self.rng.shuffle(&mut order);
        }
        if self.style == Style::Product {
            order.retain(|&level| level != self.lacking[index]);
        } else if order.len() > 1
            && self.rng.bool()
            && !matches!((self.style, index), (Style::Columns | Style::Passes, 0))
            || self.one_in(12)
        {
            order.remove(if index == 0 {
                0
            } else {
                self.rng.usize(..order.len())
            });
        }
        let (mut strides, mut stride) = (
            vec![None; self.counts.len()],
            match self.style {
                Style::Records => self.pick(&[4, 4, 4, 8, 2, 2, 3, 3, 5]),
                _ => self.pick(&[1, 1, 1, 1, 1, 1, 1, 2, 3]),
            },
        );
        for (rank, level) in order.into_iter().enumerate() {
            let is_hidden = self.one_in(if rank == 0 { 12 } else { 2 }) && self.hides_sizes();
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
            false if self.style == Style::Widening && index > 0 => {
                self.pick(&[Type::I8, Type::I8, Type::I8, Type::I16])
            }
            true => self.pick(&TYPES),
            false => self.ty,
        };
        let extension = self.pick(&[Op::SExt, Op::ZExt]);
        self.arrays.push(Array {
            ty,
            extension,
            start,
            strides,
            used: [i64::MAX, i64::MIN],
        });
    }

    fn add_loop(&mut self) {
        let is_narrow = self.one_in(if self.style == Style::Passes { 10 } else { 3 });
        let ty = if is_narrow { Type::I32 } else { Type::I64 };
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

    fn around_inner_loop(&mut self) {
        let is_plain = match self.style {
            Style::Product => self.counters.len() == 1 || self.lacking[0] != 2 || !self.one_in(3),
            Style::Regular | Style::Passes => !self.one_in(8),
            _ => !self.one_in(3),
        };
        if is_plain {
            // A second nest in the outermost loop, as scales a product's rows.
            let has_sibling =
                self.style == Style::Product && self.counters.len() == 1 && self.one_in(2);
            if has_sibling {
                self.add_loop();
            }
            return self.add_loop();
        }
        self.sums_apart = self.style == Style::Product;
        for variable in self.variables {
            let start = match self.sums_apart {
                true => self.read_element(0, 0),
                false => self.expression(0),
            };
            let start = if self.sums_apart && self.rng.bool() {
                self.b.bits(self.ty, 0)
            } else {
                start
            };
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

    /// Stores the variables, and makes buffers that just hold what is used.
    fn finish(mut self, sharer: Option<usize>) -> Vec<Argument> {
        for (index, variable) in self.variables.into_iter().enumerate() {
            let (address, value) = (self.entry_address(ARRAYS + index), self.read(variable));
            self.b.store(address, value, Access::default());
        }
        self.b.terminate(Opcode::Return, &[], &[]);
        let has_ties = self.style == Style::Search && self.rng.bool();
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
                    // A search must break ties, and pass over NaNs, as the scalar loop does.
                    true if has_ties => array
                        .ty
                        .format()
                        .round([0.0, -0.0, 1.0, -1.0, 2.0, f64::NAN][self.rng.usize(..6)]),
                    true => array.ty.format().round(4.0 * self.rng.f64() - 2.0),
                    false if has_ties => self.rng.i128(-2..3) as u128,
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
