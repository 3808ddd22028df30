//! The JIT's checks at run time, which turn what would be undefined into an error at its location.
//!
//! The JIT marks each operation that it wants checked with a number, and a failed check passes that
//! to [`FAILURE`], which does not return.

mod ahead;

use dialects::{IntCondition::*, Op};
use lowering::ir::Value;
use melior::ir::{ValueLike, operation::OperationLike};

use super::{
    affine::Map,
    function::{Lowerer, operands_from, results},
    host::{Callee, Reading, Transfer},
    loops::Range,
    memref::MemRef,
    types::{DYNAMIC, sizes},
};
use crate::{
    ops::structure,
    walk::properties::{Contents, Operand, Operation, Properties},
};

/// On an operation, its number. On a function, that it holds such operations.
pub const GUARD: &str = "rust_opt.guard";
pub const FAILURE: &str = "__rust_opt_check_failed";

/// What can go wrong in an operation.
#[derive(Clone, Copy)]
pub enum Hazard {
    /// It takes a memref as this operand, and then the indices.
    Index(usize),
    /// The same, with the inputs of a map.
    AffineIndex(usize),
    /// The same, for a run of elements.
    VectorIndex(usize),
    /// Two memrefs must have one shape.
    Shapes,
    /// The shapes of a `linalg` operation's operands must fit its maps.
    Loops,
    Cast,
    View,
    Allocation,
    Division {
        is_signed: bool,
    },
}

impl Hazard {
    pub fn named(name: &str) -> Option<Self> {
        let (dialect, rest) = name.split_once('.')?;
        Some(match (dialect, rest.trim_end_matches('i')) {
            ("memref", "load" | "generic_atomic_rmw") => Self::Index(0),
            ("memref", "store" | "atomic_rmw") => Self::Index(1),
            ("affine", "load") => Self::AffineIndex(0),
            ("affine", "store") => Self::AffineIndex(1),
            ("vector", "load") => Self::VectorIndex(0),
            ("vector", "store") => Self::VectorIndex(1),
            ("memref", "copy") | ("linalg", "softmax") => Self::Shapes,
            ("memref", "cast") => Self::Cast,
            ("memref", "subview") => Self::View,
            ("memref", "alloc") => Self::Allocation,
            ("linalg", "index" | "yield") => return None,
            ("linalg", _) => Self::Loops,
            ("arith" | "index", "divs" | "rems" | "ceildivs" | "floordivs") => {
                Self::Division { is_signed: true }
            }
            ("arith" | "index", "divu" | "remu" | "ceildivu") => {
                Self::Division { is_signed: false }
            }
            _ => return None,
        })
    }

    fn memref_operand(self) -> Option<usize> {
        match self {
            Self::Index(first) | Self::AffineIndex(first) | Self::VectorIndex(first) => Some(first),
            _ => None,
        }
    }

    pub fn message(self) -> &'static str {
        match self {
            Self::Index(_) | Self::AffineIndex(_) | Self::VectorIndex(_) => {
                "an index is out of bounds"
            }
            Self::Shapes | Self::Loops => "the shapes of the operands do not agree",
            Self::Cast => "the shape is not the one that it is cast to",
            Self::View => "the slice is out of bounds",
            Self::Allocation => "a size is negative, or there is not enough memory",
            Self::Division { .. } => "an integer division is by zero, or overflows",
        }
    }
}

impl<'c> Lowerer<'_, 'c> {
    /// Lowers an operation with `lower`, between its checks.
    pub(super) fn guarded(
        &mut self,
        operation: Operation<'c>,
        lower: impl FnOnce(&mut Self) -> Reading<()>,
    ) -> Reading<()> {
        if self.has_guards && ahead::is_loop(structure::name(operation)) {
            self.check_ahead(operation)?;
        }
        let hazard = self.hazard_of(operation);
        let mut conditions = Vec::new();
        if let Some(hazard) = hazard {
            self.conditions(operation, hazard, &mut conditions)?;
            self.require(operation, &conditions)?;
        }
        lower(self)?;
        if let Some(Hazard::Allocation) = hazard {
            let memory = self.memref(operation.output())?;
            let (_, count) = self.packed_strides(&memory.sizes);
            let (is_empty, exists) = (
                self.compare_int(Eq, count, 0),
                self.compare_int(Ne, memory.allocated, 0),
            );
            let holds = self.or(is_empty, exists);
            self.require(operation, &[holds])?;
        }
        Ok(())
    }

    /// What is still to be checked.
    fn hazard_of(&self, operation: Operation<'c>) -> Option<Hazard> {
        self.guard_of(operation)?;
        let is_checked = self
            .checked_ahead
            .contains(&(operation.to_raw().ptr as usize));
        Hazard::named(structure::name(operation)).filter(|_| !is_checked)
    }

    pub(super) fn guard_of(&self, operation: Operation<'c>) -> Option<i64> {
        (self.has_guards).then(|| operation.attribute(GUARD).ok()?.number())?
    }

    /// Goes on only if all the conditions hold.
    pub(super) fn require(&mut self, operation: Operation<'c>, all: &[Value]) -> Reading<()> {
        let open = all.iter().filter(|&&each| self.as_bits(each) != Some(1));
        let open = Vec::from_iter(open.copied());
        let holds = open.into_iter().reduce(|a, b| self.and(a, b));
        let (Some(holds), Some(number)) = (holds, self.guard_of(operation)) else {
            return Ok(());
        };
        let [fine, failed] = [(); 2].map(|()| self.host.new_block());
        (self.host).terminate(Transfer::Branch(holds), &[(fine, &[]), (failed, &[])]);
        self.host.enter(failed);
        let number = self.index(number);
        self.host.call(Callee::Runtime(FAILURE, None), &[number])?;
        self.host.terminate(Transfer::Unreachable, &[]);
        self.host.enter(fine);
        Ok(())
    }

    fn conditions(
        &mut self,
        operation: Operation<'c>,
        hazard: Hazard,
        all: &mut Vec<Value>,
    ) -> Reading<()> {
        match hazard {
            Hazard::Index(first) | Hazard::AffineIndex(first) | Hazard::VectorIndex(first) => {
                let mut indices = self.gather(operands_from(operation, first + 1));
                if let Hazard::AffineIndex(_) = hazard {
                    indices = self.apply(Map::named(operation, "map"), &indices);
                }
                self.index_conditions(operation, hazard, &indices, all)?;
            }
            Hazard::Shapes => {
                let [a, b] = [0, 1].map(|index| self.memref(operation.input(index)));
                for (&a, &b) in a
                    .iter()
                    .zip(&b)
                    .flat_map(|(a, b)| a.sizes.iter().zip(&b.sizes))
                {
                    all.push(self.agrees(a, b));
                }
            }
            Hazard::Cast => {
                let (source, wanted) = (operation.input(0), operation.output().r#type());
                let known = self.memref(source).into_iter().flat_map(|each| each.sizes);
                for (size, wanted) in known.zip(sizes(wanted)) {
                    all.extend((wanted != DYNAMIC).then(|| self.compare_int(Eq, size, wanted)));
                }
            }
            Hazard::View => self.view_conditions(operation, all)?,
            Hazard::Allocation => {
                // No machine has 2^47 bytes, and below that the size in bytes cannot overflow.
                let mut shape = sizes(operation.output().r#type());
                shape.retain(|size| *size != DYNAMIC);
                let mut room = self.index((1 << 47) / shape.iter().product::<i64>().max(1));
                for size in self.gather(operation.operands()) {
                    all.push(self.compare(Ule, size, room));
                    let one = self.index(1);
                    let divisor = self.binary(Op::UMax, size, one);
                    room = self.binary(Op::UDiv, room, divisor);
                }
            }
            Hazard::Division { is_signed } => {
                let [dividends, divisors] = [0, 1].map(|index| self.leaves(operation.input(index)));
                for (&a, &b) in dividends.iter().zip(&divisors) {
                    self.division_conditions(a, b, is_signed, all);
                }
            }
            // `linalg` calls `require_shapes` once it knows its loops.
            Hazard::Loops => {}
        }
        Ok(())
    }

    fn index_conditions(
        &mut self,
        access: Operation<'c>,
        hazard: Hazard,
        indices: &[Value],
        all: &mut Vec<Value>,
    ) -> Reading<()> {
        let memory = self.memref(access.input(hazard.memref_operand().expect("it has indices")))?;
        for (&index, &size) in indices.iter().zip(&memory.sizes) {
            all.push(self.compare(Ult, index, size));
        }
        if let Hazard::VectorIndex(_) = hazard {
            let vector = results(access).next().unwrap_or(access.input(0));
            all.push(self.ends_inside(&memory, indices, &sizes(vector.r#type())));
        }
        Ok(())
    }

    fn agrees(&mut self, a: Value, b: Value) -> Value {
        match a == b {
            true => self.truth(true),
            false => self.compare(Eq, a, b),
        }
    }

    /// A vector may run past the end of a row, but not past the last element.
    fn ends_inside(&mut self, memory: &MemRef<'c>, indices: &[Value], shape: &[i64]) -> Value {
        let is_of_vectors = !memory.buffer().element.shape.is_empty();
        let mut extents = shape.iter().rev().filter(|_| !is_of_vectors);
        let mut room = self.index(0);
        for ((&index, &size), &stride) in
            indices.iter().zip(&memory.sizes).zip(&memory.strides).rev()
        {
            let end = self.binary_int(Op::Add, index, *extents.next().unwrap_or(&1));
            let left = self.sub(size, end);
            let zero = self.index(0);
            let forward = self.binary(Op::SMax, stride, zero);
            let elements = self.mul(left, forward);
            room = self.add(room, elements);
        }
        self.compare_int(Sge, room, 0)
    }

    fn view_conditions(&mut self, view: Operation<'c>, all: &mut Vec<Value>) -> Reading<()> {
        let whole = self.memref(view.input(0))?;
        let mut dynamic = self.gather(operands_from(view, 1)).into_iter();
        let [starts, counts, steps] =
            ["static_offsets", "static_sizes", "static_strides"].map(|name| {
                let numbers = view.property(name).into_iter().flat_map(Contents::numbers);
                Vec::from_iter(numbers.map(|number| match number {
                    DYNAMIC => dynamic.next().expect("the verifier counts them"),
                    number => self.index(number),
                }))
            });
        for (axis, &size) in whole.sizes.iter().enumerate() {
            let before_last = self.binary_int(Op::Sub, counts[axis], 1);
            let (span, mut holds) = self.exact_product(before_last, steps[axis]);
            let last = self.add(starts[axis], span);
            for end in [starts[axis], last, before_last] {
                let is_inside = self.compare(Ult, end, size);
                holds = self.and(holds, is_inside);
            }
            let is_empty = self.compare_int(Eq, counts[axis], 0);
            all.push(self.or(is_empty, holds));
        }
        Ok(())
    }

    fn division_conditions(&mut self, a: Value, b: Value, is_signed: bool, all: &mut Vec<Value>) {
        let ty = self.ty(b);
        if self.known(b).is_some_and(|divisor| divisor > 0) {
            return;
        }
        for lane in 0..ty.lanes() {
            let [a, b] = match ty.is_vector() {
                true => [a, b].map(|row| self.lane(row, lane)),
                false => [a, b],
            };
            all.push(self.compare_int(Ne, b, 0));
            if is_signed {
                let lowest = self.bits(self.ty(a), 1 << (self.ty(a).bits() - 1));
                let (is_above, keeps_sign) =
                    (self.compare(Ne, a, lowest), self.compare_int(Ne, b, -1));
                all.push(self.or(is_above, keeps_sign));
            }
        }
    }

    /// Each dimension must be as long as the loop that indexes it, or hold both ends of a formula.
    pub(super) fn require_shapes(
        &mut self,
        operation: Operation<'c>,
        maps: &[Map],
        buffers: &[Option<MemRef<'c>>],
        ranges: &[Range],
    ) -> Reading<()> {
        // The verifier has seen to static shapes.
        let is_dynamic = |each: Operand| sizes(each.r#type()).contains(&DYNAMIC);
        if self.guard_of(operation).is_none() || !operation.operands().any(is_dynamic) {
            return Ok(());
        }
        let counts = Vec::from_iter(ranges.iter().map(|range| range.upper));
        let (mut all, mut is_empty) = (Vec::new(), self.truth(false));
        for &count in &counts {
            let is_zero = self.compare_int(Eq, count, 0);
            is_empty = self.or(is_empty, is_zero);
        }
        let first = vec![self.index(0); counts.len()];
        let last = Vec::from_iter(
            counts
                .iter()
                .map(|&count| self.binary_int(Op::Sub, count, 1)),
        );
        for (&map, buffer) in maps.iter().zip(buffers) {
            let ends = [&first, &last].map(|corner| self.apply(map, corner));
            let sizes = buffer.iter().flat_map(|buffer| &buffer.sizes);
            for (axis, (dimension, &size)) in map.dimensions().zip(sizes).enumerate() {
                if let Some(dimension) = dimension {
                    all.push(self.agrees(size, counts[dimension]));
                    continue;
                }
                for end in &ends {
                    let is_inside = self.compare(Ult, end[axis], size);
                    all.push(self.or(is_empty, is_inside));
                }
            }
        }
        self.require(operation, &all)
    }
}
