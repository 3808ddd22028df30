//! Seeded programs in upstream's dialects, as text.
//!
//! A program is a function of a number that is zero, which hides constants from the optimizer, and
//! of one pool of memory for each type. It is a few episodes, each of which makes views into the
//! pools, works on them, and stores what it has computed. No behaviour is undefined.

mod linalg;
mod loops;
mod tensors;
mod transfers;
mod vectors;
mod views;

use std::{fmt::Display, mem};

use fastrand::Rng;

use super::evaluate::Element::{self, Float, Index, Integer};

pub const POOLS: [Element; 6] = [
    Integer(8),
    Integer(16),
    Integer(32),
    Integer(64),
    Float(32),
    Float(64),
];
/// The elements in a pool. The first are for a view with no offset, the next for results, and the
/// rest for other views.
pub const POOL_SIZE: i64 = 2048;
const RESULTS: std::ops::Range<i64> = 256..768;

const BIT: Element = Integer(1);

/// The function `@p{seed}`, and those that it calls.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut writer = Writer {
        hiding: rng.choice([0, 30, 60, 100]).unwrap(),
        rng,
        seed,
        text: String::new(),
        callees: String::new(),
        names: 0,
        depth: 0,
        next_result: RESULTS.start,
        free: 0,
        start_is_free: false,
    };
    for _ in 0..writer.between(1, 2) {
        writer.episode();
    }
    let pools = join(POOLS.map(|ty| format!("%pool_{ty}: {}", pool_type(ty))));
    let Writer { text, callees, .. } = writer;
    format!(
        "func.func @p{seed}(%zero: i64, {pools}) attributes {{llvm.bareptr}} {{\n{text}return\n}}\n{callees}"
    )
}

fn pool_type(element: Element) -> String {
    format!("memref<{POOL_SIZE}x{element}>")
}

fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|each| each.to_string())).join(", ")
}

/// The inside of a shaped type, such as `2x?xf32`.
fn shaped(sizes: &[impl Display], element: Element) -> String {
    String::from_iter(sizes.iter().map(|size| format!("{size}x"))) + &element.to_string()
}

fn affine_map(dimensions: usize, results: impl IntoIterator<Item = impl Display>) -> String {
    format!(
        "affine_map<({}) -> ({})>",
        join(dims(0..dimensions)),
        join(results)
    )
}

fn dims(positions: impl IntoIterator<Item = usize>) -> Vec<String> {
    positions
        .into_iter()
        .map(|each| format!("d{each}"))
        .collect()
}

fn picked<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&each| items[each].clone()).collect()
}

/// A number, and whether a type or an attribute states it.
#[derive(Clone, Copy, PartialEq)]
struct Number {
    value: i64,
    is_static: bool,
}

impl Number {
    fn known(value: i64) -> Self {
        Self {
            value,
            is_static: true,
        }
    }

    fn hidden(self) -> Self {
        Self {
            is_static: false,
            ..self
        }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.is_static {
            true => write!(f, "{}", self.value),
            false => write!(f, "?"),
        }
    }
}

/// A vector, or with no shape a scalar.
#[derive(Clone)]
struct Lanes {
    name: String,
    element: Element,
    shape: Vec<i64>,
}

fn lanes_type(shape: &[i64], element: Element) -> String {
    match shape {
        [] => element.to_string(),
        _ => format!("vector<{}>", shaped(shape, element)),
    }
}

impl Lanes {
    fn ty(&self) -> String {
        lanes_type(&self.shape, self.element)
    }

    fn count(&self) -> i64 {
        self.shape.iter().product()
    }
}

impl Display for Lanes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

struct Writer {
    rng: Rng,
    seed: u64,
    /// The percentage of numbers that are known only at run time.
    hiding: u32,
    text: String,
    callees: String,
    names: usize,
    /// How many episodes are around this one.
    depth: usize,
    next_result: i64,
    /// An episode's views do not overlap. The next one ends here.
    free: i64,
    start_is_free: bool,
}

impl Writer {
    fn episode(&mut self) {
        (self.free, self.start_is_free) = (POOL_SIZE, true);
        self.depth += 1;
        match self.between(0, if self.depth > 2 { 14 } else { 19 }) {
            0..=3 => self.transfers(),
            4..=5 => self.accesses(),
            6..=8 => self.reductions(),
            9 if self.chance(40) => self.arithmetic(),
            9 => self.rearrangements(),
            10..=11 => self.views(),
            12..=14 => self.structured(),
            15..=16 => self.tensors(),
            _ => self.loops(),
        }
        self.depth -= 1;
    }

    fn between(&mut self, low: i64, high: i64) -> i64 {
        self.rng.i64(low..=high)
    }

    fn below(&mut self, count: usize) -> usize {
        self.rng.usize(..count)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order = Vec::from_iter(0..count);
        self.rng.shuffle(&mut order);
        order
    }

    /// Some of the positions below `count`, in order.
    fn subset(&mut self, count: usize) -> Vec<usize> {
        (0..count).filter(|_| self.chance(50)).collect()
    }

    fn element(&mut self) -> Element {
        self.pick(&POOLS)
    }

    /// A shape of at most 48 elements, whose last axis may pass a register.
    fn shape(&mut self, rank: usize) -> Vec<i64> {
        loop {
            let mut shape = Vec::from_iter((0..rank).map(|_| self.between(1, 4)));
            if let Some(last) = shape.last_mut().filter(|_| self.rng.bool()) {
                *last = self.pick(&[4, 5, 7, 8, 9, 16, 19]);
            }
            if shape.iter().product::<i64>() <= 48 {
                return shape;
            }
        }
    }

    fn any_shape(&mut self) -> Vec<i64> {
        let rank = 1 + self.below(3);
        self.shape(rank)
    }

    fn number(&mut self, value: i64) -> Number {
        Number {
            value,
            is_static: !self.chance(self.hiding),
        }
    }

    fn numbers(&mut self, values: &[i64]) -> Vec<Number> {
        values.iter().map(|&value| self.number(value)).collect()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, line: impl Display) {
        self.text += &format!("{line}\n");
    }

    /// Names the result of an operation.
    fn value(&mut self, operation: impl Display) -> String {
        let name = self.name();
        self.line(format_args!("{name} = {operation}"));
        name
    }

    /// The same for several results.
    fn values(&mut self, count: usize, operation: impl Display) -> Vec<String> {
        let names = Vec::from_iter((0..count).map(|_| self.name()));
        let equals = if count == 0 { "" } else { " = " };
        self.line(format_args!("{}{equals}{operation}", join(&names)));
        names
    }

    fn lanes(&mut self, shape: &[i64], element: Element, operation: impl Display) -> Lanes {
        Lanes {
            name: self.value(operation),
            element,
            shape: shape.into(),
        }
    }

    /// The text that `write` adds, for a region or a function.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = mem::take(&mut self.text);
        write(self);
        mem::replace(&mut self.text, outer)
    }

    /// An integer that the compiler may or may not be able to know.
    fn integer(&mut self, value: i64, ty: Element) -> String {
        let value = ty.signed(value as u64);
        if !self.chance(self.hiding.max(10)) {
            let value = if ty == BIT { value & 1 } else { value };
            return self.value(format!("arith.constant {value} : {ty}"));
        }
        let constant = self.value(format!("arith.constant {value} : i64"));
        let name = self.value(format!("arith.xori %zero, {constant} : i64"));
        self.convert(
            &Lanes {
                name,
                element: Integer(64),
                shape: vec![],
            },
            ty,
        )
        .name
    }

    fn index(&mut self, value: i64) -> String {
        self.integer(value, Index)
    }

    fn indices(&mut self, values: &[i64]) -> String {
        join(values.iter().map(|&value| self.index(value)))
    }

    /// A list in which an operand stands for each number that is not static.
    fn mixed(&mut self, numbers: &[Number]) -> String {
        join(numbers.iter().map(|each| {
            if each.is_static {
                each.to_string()
            } else {
                self.index(each.value)
            }
        }))
    }

    /// The operands for the dynamic ones alone.
    fn dynamic(&mut self, numbers: &[Number]) -> String {
        join(
            numbers
                .iter()
                .filter(|each| !each.is_static)
                .map(|each| self.index(each.value)),
        )
    }

    /// Integers, and floats among themselves, keep what they can of their value.
    fn convert(&mut self, value: &Lanes, to: Element) -> Lanes {
        let from = value.element;
        let widens = from.bits() < to.bits();
        let operation = match (from, to) {
            _ if from == to => return value.clone(),
            (Index, Float(_)) | (Float(_), Integer(_) | Index) => {
                let bits = Integer(from.bits());
                let cast = if from == Index {
                    "index_cast"
                } else {
                    "bitcast"
                };
                let text = format!(
                    "arith.{cast} {value} : {} to {}",
                    value.ty(),
                    lanes_type(&value.shape, bits)
                );
                let bits = self.lanes(&value.shape, bits, text);
                return self.convert(&bits, to);
            }
            (Index, _) | (_, Index) => self.pick(&["index_cast", "index_castui"]),
            (Float(_), _) if widens => "extf",
            (Float(_), _) => "truncf",
            (_, Float(_)) => "sitofp",
            _ if widens => self.pick(&["extsi", "extui"]),
            _ => "trunci",
        };
        let text = format!(
            "arith.{operation} {value} : {} to {}",
            value.ty(),
            lanes_type(&value.shape, to)
        );
        self.lanes(&value.shape, to, text)
    }

    /// A random operation on two values of one type.
    fn operator(&mut self, element: Element) -> &'static str {
        match element {
            Float(_) => self.pick(&["addf", "addf", "subf", "mulf", "maximumf", "minimumf"]),
            _ => self.pick(&["addi", "addi", "subi", "muli", "xori", "maxsi", "minui"]),
        }
    }

    fn combine(&mut self, a: &Lanes, b: &Lanes) -> Lanes {
        let operator = self.operator(a.element);
        self.lanes(
            &a.shape,
            a.element,
            format!("arith.{operator} {a}, {b} : {}", a.ty()),
        )
    }

    fn literal(&mut self, element: Element) -> String {
        match element {
            Float(_) => self
                .pick(&["-3.0", "-1.0", "-0.0", "0.0", "1.0", "2.0", "7.0"])
                .into(),
            BIT => self.rng.bool().to_string(),
            _ => self.between(-128, 127).to_string(),
        }
    }

    /// A value from a constant or from the pool.
    fn input(&mut self, shape: &[i64], element: Element) -> Lanes {
        let (ty, count) = (lanes_type(shape, element), shape.iter().product::<i64>());
        if (1..=6).contains(&count) && !shape.is_empty() && self.chance(10) {
            let scalars = join((0..count).map(|_| self.input(&[], element)));
            return self.lanes(
                shape,
                element,
                format!("vector.from_elements {scalars} : {ty}"),
            );
        }
        if shape.len() == 1 && self.chance(5) {
            let steps = self.lanes(
                shape,
                Index,
                format!("vector.step : {}", lanes_type(shape, Index)),
            );
            return self.convert(&steps, element);
        }
        if !POOLS.contains(&element) || self.chance(25) {
            let literals = Vec::from_iter((0..count).map(|_| self.literal(element)));
            let constant = match shape {
                [] if element == BIT => literals[0].clone(),
                [] => format!("{} : {ty}", literals[0]),
                _ if self.chance(25) => format!("dense<{}> : {ty}", literals[0]),
                _ => format!("dense<{}> : {ty}", nested(shape, &literals)),
            };
            return self.lanes(shape, element, format!("arith.constant {constant}"));
        }
        let start = self.between(RESULTS.end, POOL_SIZE - count);
        let place = format!(
            "%pool_{element}[{}] : {}",
            self.index(start),
            pool_type(element)
        );
        if shape.is_empty() {
            return self.lanes(shape, element, format!("memref.load {place}"));
        }
        let flat = self.lanes(
            &[count],
            element,
            format!("vector.load {place}, vector<{count}x{element}>"),
        );
        self.reshape(&flat, shape)
    }

    fn reshape(&mut self, value: &Lanes, shape: &[i64]) -> Lanes {
        if value.shape == shape {
            return value.clone();
        }
        let ty = lanes_type(shape, value.element);
        self.lanes(
            shape,
            value.element,
            format!("vector.shape_cast {value} : {} to {ty}", value.ty()),
        )
    }

    /// Stores a value among the results.
    fn observe(&mut self, value: &Lanes) {
        let element = match value.element {
            Index => Integer(64),
            BIT => Integer(8),
            other => other,
        };
        let (value, count) = (self.convert(value, element), value.count());
        if self.next_result + count > RESULTS.end {
            self.next_result = RESULTS.start;
        }
        let start = self.value(format!("arith.constant {} : index", self.next_result));
        self.next_result += count;
        let place = format!("%pool_{element}[{start}] : {}", pool_type(element));
        if value.shape.is_empty() {
            return self.line(format!("memref.store {value}, {place}"));
        }
        let flat = self.reshape(&value, &[count]);
        self.line(format!("vector.store {flat}, {place}, {}", flat.ty()));
    }
}

/// Literals in as many brackets as `dense` wants.
fn nested(shape: &[i64], literals: &[String]) -> String {
    let Some((&rows, inner)) = shape.split_first() else {
        return literals[0].clone();
    };
    let rows = literals.chunks(literals.len() / rows as usize);
    format!("[{}]", join(rows.map(|row| nested(inner, row))))
}
