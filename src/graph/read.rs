//! What an MLIR operation is to the rules.

use dialects::{Constant, Op, Type};
use melior::ir::{
    AttributeLike, OperationRef, Type as MlirType, Value, ValueLike, operation::OperationLike,
};

use super::Node;
use crate::{
    native,
    ops::{self, NameTable, Parts, Reader, structure},
};

/// Adds constants, and the operations that move lanes, to what [`Reader`] knows.
#[derive(Default)]
pub struct Classifier {
    pub reader: Reader,
    kinds: NameTable<Kind>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Constant,
    Zero,
    Undefined,
    Broadcast,
    Insert,
    Extract,
    Shuffle,
    Other,
}

impl Classifier {
    /// The pure operation that this is, if rules can describe all of its types.
    pub fn op(&self, operation: OperationRef) -> Option<Op> {
        let operand = |index| operation.operand_at(index);
        let is_row = |index| operand(index).and_then(rank) == Some(1);
        let is_scalar = |index| operand(index).is_some_and(|value| rank(value).is_none());
        let type_of = |index| operand(index).map(|value| value.r#type());
        let op = match self.kind(operation) {
            Kind::Other => self.reader.op(operation)?,
            Kind::Broadcast if is_scalar(0) => Op::Splat,
            Kind::Insert if is_scalar(0) && is_row(1) => Op::InsertLane,
            Kind::Extract if is_row(0) && rank(structure::result(operation)).is_none() => {
                Op::ExtractLane
            }
            Kind::Shuffle if is_row(0) && type_of(0) == type_of(1) => Op::Shuffle,
            _ => return None,
        };
        let result_type = structure::result(operation).r#type();
        let ty = ops::ty(result_type)?;
        // `llvm.intr.ldexp` may scale all lanes by one exponent.
        let has_lane_for_lane = op.info().lanewise && op != Op::Select;
        let fits = |operand: MlirType| {
            ops::ty(operand).is_some_and(|operand| {
                !has_lane_for_lane || operand.with_element(ty.element()) == ty
            })
        };
        // SAFETY: the operation is alive.
        let keeps_type = unsafe { native::rustOptKeepsType(operation.to_raw()) };
        (keeps_type || (0..).map_while(type_of).all(fits)).then_some(op)
    }

    /// An operand of an operation that [`Self::op`] knows, in the order that rules expect.
    pub fn operand<'c, 'a>(&self, operation: OperationRef<'c, 'a>, index: usize) -> Node<'c, 'a> {
        let position = match (self.kind(operation), index) {
            (Kind::Insert | Kind::Shuffle, 2) | (Kind::Extract, 1) => {
                return Node::LaneList(operation);
            }
            (Kind::Insert, _) => 1 - index,
            _ => index,
        };
        Node::Value(
            operation
                .operand_at(position)
                .expect("it is within the arity"),
        )
    }

    pub fn constant(&self, operation: OperationRef) -> Option<Constant> {
        let ty = || ops::ty(structure::result(operation).r#type());
        match self.kind(operation) {
            Kind::Constant => ops::constant(operation.attribute("value").ok()?, ty()?),
            Kind::Zero => ty().map(|_| Constant::Splat(0)),
            _ => None,
        }
    }

    pub fn is_undefined(&self, operation: OperationRef) -> bool {
        self.kind(operation) == Kind::Undefined
    }

    pub fn lane_list_type(&self, operation: OperationRef) -> Type {
        match (
            self.kind(operation),
            ops::ty(structure::result(operation).r#type()),
        ) {
            (Kind::Shuffle, Some(ty)) => ty.with_int_lanes(32),
            _ => Type::I32,
        }
    }

    /// A shuffle's mask, or a position. MLIR's -1 for a poison lane is [`Constant::ANY_LANE`].
    pub fn lane_list(&self, operation: OperationRef) -> Option<Constant> {
        let name = match self.kind(operation) {
            Kind::Shuffle => "mask",
            _ => "static_position",
        };
        let list = operation.attribute(name).ok()?.to_raw();
        // SAFETY: the verifier has checked that it is a dense array of `i32` or `i64`.
        let lanes = unsafe {
            let is_narrow = mlir_sys::mlirAttributeIsADenseI32Array(list);
            (0..mlir_sys::mlirDenseArrayGetNumElements(list)).map(move |index| match is_narrow {
                true => mlir_sys::mlirDenseI32ArrayGetElement(list, index) as u32,
                false => mlir_sys::mlirDenseI64ArrayGetElement(list, index) as u32,
            })
        };
        Some(lanes.map(u128::from).collect())
    }

    #[inline]
    fn kind(&self, operation: OperationRef) -> Kind {
        self.kinds.get(operation, |name| match name {
            "arith.constant" | "llvm.mlir.constant" => Kind::Constant,
            "llvm.mlir.zero" => Kind::Zero,
            "ub.poison" | "llvm.mlir.poison" | "llvm.mlir.undef" => Kind::Undefined,
            "vector.broadcast" => Kind::Broadcast,
            "vector.insert" => Kind::Insert,
            "vector.extract" => Kind::Extract,
            "vector.shuffle" | "llvm.shufflevector" => Kind::Shuffle,
            _ => Kind::Other,
        })
    }
}

/// The number of dimensions of a vector.
pub fn rank(value: Value) -> Option<usize> {
    ops::shape(value.r#type()).map(|shape| shape.len())
}
