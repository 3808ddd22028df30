//! The JIT's checks at run time, which turn what would be undefined into an error at its location.
//!
//! The JIT marks each operation that it wants checked with a number, and a failed check passes that
//! to [`FAILURE`], which does not return. Only the SSA is built with checks, so a pointer is a number.

mod access;
mod ahead;
mod hazards;
mod nest;
mod spans;
mod views;

use dialects::{IntCondition::*, Op, Signedness};
pub use hazards::Hazard;
use lowering::ir::Value;
use melior::ir::{Type as MlirType, ValueLike, operation::OperationLike, r#type::IntegerType};
use rustc_hash::FxHashSet;

use super::{
    affine::Map,
    function::{Lowerer, operands_from},
    host::{Callee, Transfer},
    loops::Range,
    memref::MemRef,
    types::{DYNAMIC, sizes},
};
use crate::{
    failure::Reading,
    ops::{
        NameTable, borrow_context,
        properties::{Contents, Operation, Properties},
        structure,
    },
};

/// On an operation, its number. On a function, that it holds such operations.
pub const GUARD: &str = "rust_opt.guard";
pub const FAILURE: &str = "__rust_opt_check_failed";
/// A function that gives the bytes which the stack can spare.
pub const STACK_ROOM: &str = "__rust_opt_stack_room";

/// The state of one function's checks.
#[derive(Default)]
pub struct Checks {
    /// Whether the JIT has marked any operation to be checked.
    are_wanted: bool,
    hazards: NameTable<Option<Hazard>>,
    /// That of the operation at hand, until its regions are lowered.
    number: Option<i64>,
    /// Where its lanes must be, if it is a masked access.
    extent: Option<views::Extent>,
    /// The accesses that were checked before the loops around this point.
    done: FxHashSet<usize>,
    /// Whether those are all that the loops hold.
    is_all_done: bool,
    /// Whether this is in one of the two copies of a nest.
    is_in_copy: bool,
}

impl Checks {
    pub fn of(function: Operation) -> Self {
        Self {
            are_wanted: function.has_attribute(GUARD),
            ..Self::default()
        }
    }
}

impl<'c> Lowerer<'_, 'c> {
    /// Lowers an operation with `lower`, between its checks.
    #[inline]
    pub(super) fn guarded(
        &mut self,
        operation: Operation<'c>,
        lower: impl Fn(&mut Self) -> Reading<()>,
    ) -> Reading<()> {
        if !self.checks.are_wanted {
            lower(self)
        } else if operation.region_count() > 0
            && !self.checks.is_all_done
            && nest::is_loop(structure::name(operation))
        {
            self.checked_loop(operation, &|l| l.checked(operation, &lower))
        } else {
            self.checked(operation, &lower)
        }
    }

    fn checked(
        &mut self,
        operation: Operation<'c>,
        lower: &dyn Fn(&mut Self) -> Reading<()>,
    ) -> Reading<()> {
        let Some(hazard) = self.hazard_of(operation) else {
            self.checks.number = None;
            return lower(self);
        };
        self.checks.number = self.guard_of(operation);
        self.check_before(operation, hazard)?;
        lower(self)?;
        self.checks.extent = None;
        match hazard {
            Hazard::Cast => self.require_cast(operation),
            Hazard::Slice => self.require_slice(operation),
            Hazard::Reshape => self.require_reshape(operation),
            Hazard::Reinterpretation
                if structure::name(operation) == "memref.view"
                    || !hazards::is_only_sliced(operation.output()) =>
            {
                self.require_within_origin(operation.output())
            }
            _ => Ok(()),
        }
    }

    /// What is still to be checked.
    fn hazard_of(&self, operation: Operation<'c>) -> Option<Hazard> {
        let hazard = self.checks.hazards.get(operation, Hazard::named)?;
        let is_done = self
            .checks
            .done
            .contains(&(operation.to_raw().ptr as usize));
        (!is_done && self.guard_of(operation).is_some()).then(|| hazard.refined(operation))
    }

    fn guard_of(&self, operation: Operation<'c>) -> Option<i64> {
        let name = crate::native::string_ref(GUARD);
        // SAFETY: the operation is alive.
        let mark = unsafe {
            let raw =
                mlir_sys::mlirOperationGetDiscardableAttributeByName(operation.to_raw(), name);
            melior::ir::Attribute::from_option_raw(raw)
        };
        mark?.number()
    }

    /// Whether the operation at hand is checked.
    pub(super) fn is_guarded(&self) -> bool {
        self.checks.number.is_some()
    }

    fn all_hold(&mut self, all: &[Value]) -> Value {
        let start = self.truth(true);
        all.iter().fold(start, |a, &b| self.and(a, b))
    }

    /// If the operation at hand is checked, goes on only if all the conditions hold.
    pub(super) fn require(&mut self, all: &[Value]) {
        let holds = self.all_hold(all);
        let Some(number) = (self.checks.number).filter(|_| self.as_bits(holds) != Some(1)) else {
            return;
        };
        let [fine, failed] = [(); 2].map(|()| self.host.new_block());
        (self.host).terminate(Transfer::Branch(holds), &[(fine, &[]), (failed, &[])]);
        self.host.enter(failed);
        let number = self.index(number);
        (self.host.call(Callee::Runtime(FAILURE, None), &[number])).expect("it takes an index");
        self.host.terminate(Transfer::Unreachable, &[]);
        self.host.enter(fine);
    }

    pub(super) fn require_positive(&mut self, number: Value) {
        if self.is_guarded() {
            let holds = self.compare_int(Sgt, number, 0);
            self.require(&[holds]);
        }
    }

    /// A loop that has rounds needs a positive step.
    pub(super) fn require_progress(&mut self, range: &Range) {
        if self.is_guarded() && self.known(range.step) <= Some(0) {
            let (above, not_below) = match range.signedness {
                Signedness::Signed => (Sgt, Sge),
                Signedness::Unsigned => (Ugt, Uge),
            };
            let is_positive = self.compare_int(above, range.step, 0);
            let is_empty = self.compare(not_below, range.lower, range.upper);
            let ends = self.or(is_positive, is_empty);
            self.require(&[ends]);
        }
    }

    pub(super) fn require_stack(&mut self, bytes: Value) -> Reading<()> {
        if self.is_guarded() {
            let index = IntegerType::new(borrow_context(self.function.context()), 64);
            let callee = Callee::Runtime(STACK_ROOM, Some(MlirType::from(index)));
            let room = self.host.call(callee, &[])?[0];
            let holds = self.compare(Ult, bytes, room);
            self.require(&[holds]);
        }
        Ok(())
    }

    fn check_before(&mut self, operation: Operation<'c>, hazard: Hazard) -> Reading<()> {
        let mut all = Vec::new();
        match hazard {
            Hazard::Index(first, reach) => {
                let memory = self.memref(operation.input(first))?;
                let mut indices = self.gather(operands_from(operation, first + 1));
                if operation.has("map") {
                    indices = self.apply(Map::named(operation, "map"), &indices);
                }
                self.index_conditions(operation, reach, &memory, &indices, &mut all);
            }
            Hazard::Lanes(first) => {
                self.checks.extent = Some(self.extent_of(operation.input(first))?.0);
            }
            Hazard::TypeShapes => {
                self.require_same_shape(operation.input(0), operation.input(1))?
            }
            Hazard::Cast => self.require_rank(operation)?,
            Hazard::Dimension => {
                let (rank, dimension) =
                    (self.rank_of(operation.input(0)), self.input(operation, 1));
                all.push(self.compare(Ult, dimension, rank));
            }
            Hazard::Stack if structure::name(operation) != "memref.alloca" => {
                let nothing = self.index(0);
                self.require_stack(nothing)?;
            }
            Hazard::Allocation | Hazard::Stack => self.size_conditions(operation, &mut all),
            Hazard::Division { is_signed } => {
                let [dividends, divisors] = [0, 1].map(|index| self.leaves(operation.input(index)));
                for (&a, &b) in dividends.iter().zip(&divisors) {
                    self.division_conditions(a, b, is_signed, &mut all);
                }
            }
            Hazard::Assertion => all.push(self.input(operation, 0)),
            Hazard::Unreachable => all.push(self.truth(false)),
            // The rest are checked as they are lowered, or after.
            _ => {}
        }
        self.require(&all);
        Ok(())
    }

    /// No machine has 2^47 bytes, and below that the size in bytes cannot overflow.
    fn size_conditions(&mut self, allocation: Operation<'c>, all: &mut Vec<Value>) {
        let shape = sizes(allocation.output().r#type());
        let known = shape.iter().filter(|&&size| size != DYNAMIC);
        let mut count = self.index(known.fold(1, |count, &size| size.max(1).saturating_mul(count)));
        let first = usize::from(structure::name(allocation) == "memref.realloc");
        let dynamic = shape.iter().filter(|&&size| size == DYNAMIC).count();
        for size in self.inputs(allocation, first, dynamic) {
            let factor = self.binary_int(Op::UMax, size, 1);
            let (product, fits) = self.exact_product(count, factor);
            all.extend([fits, self.compare_int(Ule, product, 1 << 47)]);
            count = product;
        }
    }

    fn agrees(&mut self, a: Value, b: Value) -> Value {
        match a == b {
            true => self.truth(true),
            false => self.compare(Eq, a, b),
        }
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
        maps: &[Map],
        buffers: &[Option<MemRef<'c>>],
        ranges: &[Range],
    ) {
        if self.checks.number.is_none() {
            return;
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
        self.require(&all);
    }
}
