//! Makes MLIR operations for what the rules build.

use dialects::{Constant, Flags, Graph, Op, Signedness, Type};
use melior::Context;
use melior::ir::{
    Attribute, Operation, OperationRef, Type as MlirType, Value, ValueLike,
    attribute::{
        DenseI32ArrayAttribute, DenseI64ArrayAttribute, IntegerAttribute, StringAttribute,
    },
    operation::OperationLike,
    r#type::IntegerType,
};
use smallvec::SmallVec;

use super::{MlirGraph, Node};
use crate::{
    native,
    ops::{self, structure},
};

/// Which dialects new operations come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    /// Ours where they have the operation, and otherwise those of the function around the root.
    Own,
    /// `arith`, `math` and `vector`.
    Arith,
    Llvm,
}

type Property<'c> = (&'static str, Attribute<'c>);

impl<'c, 'a> MlirGraph<'c, 'a> {
    pub(super) fn build_op(
        &mut self,
        op: Op,
        ty: Type,
        nodes: &[Node<'c, 'a>],
        flags: Flags,
    ) -> Value<'c, 'a> {
        let result_type = self.mlir_type(ty);
        let operands: SmallVec<[_; 3]> = nodes.iter().map(|&n| self.materialize(n)).collect();
        let known = |index: usize| self.constant(nodes[index]);
        match op {
            Op::Splat => self.splat(operands[0], ty),
            Op::Shuffle => {
                let mask = known(2).expect("a shuffle's mask is constant");
                self.shuffle(operands[0], operands[1], &mask, ty)
            }
            Op::ExtractLane => match known(1) {
                Some(lane) if !self.speaks_llvm(operands[0].r#type()) => {
                    self.extract(operands[0], lane.lane(0) as i64, result_type)
                }
                _ => self.build_typed(op, result_type, &operands, flags),
            },
            _ => self.build_typed(op, result_type, &operands, flags),
        }
    }

    /// Builds an operation that has a name in the vocabulary, on any types that the name allows.
    pub fn build_typed(
        &mut self,
        op: Op,
        result_type: MlirType<'c>,
        operands: &[Value<'c, 'a>],
        flags: Flags,
    ) -> Value<'c, 'a> {
        let info = op.info();
        let own_name = info.own_name.filter(|_| self.vocabulary == Vocabulary::Own);
        let name = own_name.or_else(|| {
            let wants_llvm = self.speaks_llvm(result_type);
            let mut twins = info.twins.iter();
            let fitting = twins.find(|twin| twin.starts_with("llvm.") == wants_llvm);
            fitting.or(info.twins.first()).copied()
        });
        let name = name.unwrap_or_else(|| panic!("MLIR has no operation for {op:?}"));
        let property = payload(|| self.context(), op, name);
        self.create(name, result_type, operands, property.as_slice(), flags)
    }

    /// Calls an LLVM intrinsic on each lane of the root's operands, which must be flat.
    pub fn call_for_each_lane(&mut self, intrinsic: &str) -> Node<'c, 'a> {
        let (root, context) = (self.root(), self.context());
        let (ty, flags) = (self.ty(root), self.flags(root));
        let operands: SmallVec<[_; 3]> = self.root.operands().map(Node::Value).collect();
        let segments = DenseI32ArrayAttribute::new(context, &[operands.len() as i32, 0]);
        let properties = [
            ("intrin", StringAttribute::new(context, intrinsic).into()),
            ("operandSegmentSizes", segments.into()),
            (
                "op_bundle_sizes",
                DenseI32ArrayAttribute::new(context, &[]).into(),
            ),
        ];
        let call = |graph: &mut Self, nodes: &[Node<'c, 'a>]| {
            let arguments: Vec<_> = nodes.iter().map(|&node| graph.materialize(node)).collect();
            let lane = graph.mlir_type(ty.scalar());
            Node::Value(graph.create("llvm.call_intrinsic", lane, &arguments, &properties, flags))
        };
        if !ty.is_vector() {
            return call(self, &operands);
        }
        let empty = Node::Value(self.poison(ty));
        (0..ty.lanes()).fold(empty, |vector, lane| {
            let lane = self.build_constant(Type::I32, Constant::Splat(lane.into()));
            let extract = |&operand| {
                let scalar = self.ty(operand).scalar();
                self.build_as(Op::ExtractLane, scalar, &[operand, lane], Flags::NONE)
            };
            let arguments: Vec<_> = operands.iter().map(extract).collect();
            let result = call(self, &arguments);
            self.build_as(Op::InsertLane, ty, &[vector, result, lane], Flags::NONE)
        })
    }

    pub(super) fn build_number(&mut self, ty: Type, constant: &Constant) -> Value<'c, 'a> {
        let result_type = self.mlir_type(ty);
        let name = match self.speaks_llvm(result_type) {
            true => "llvm.mlir.constant",
            false => "arith.constant",
        };
        let value = ops::constant_attribute(result_type, constant);
        self.create(name, result_type, &[], &[("value", value)], Flags::NONE)
    }

    pub(super) fn materialize(&mut self, node: Node<'c, 'a>) -> Value<'c, 'a> {
        match node {
            Node::Value(value) => value,
            Node::LaneList(_) => {
                let lanes = self.constant(node).expect("a lane list is constant");
                self.build_number(self.ty(node), &lanes)
            }
        }
    }

    fn splat(&mut self, scalar: Value<'c, 'a>, ty: Type) -> Value<'c, 'a> {
        let result_type = self.mlir_type(ty);
        if !self.speaks_llvm(result_type) {
            return self.create("vector.broadcast", result_type, &[scalar], &[], Flags::NONE);
        }
        let first = Constant::Splat(0);
        let (empty, lane) = (self.poison(ty), self.build_number(Type::I32, &first));
        let operands = [empty, scalar, lane];
        let seed = self.build_typed(Op::InsertLane, result_type, &operands, Flags::NONE);
        self.shuffle(seed, empty, &first, ty)
    }

    fn shuffle(
        &mut self,
        a: Value<'c, 'a>,
        b: Value<'c, 'a>,
        mask: &Constant,
        ty: Type,
    ) -> Value<'c, 'a> {
        let lanes = (0..ty.lanes() as usize).map(|lane| mask.lane(lane) as i32);
        let mask = DenseI32ArrayAttribute::new(self.context(), &lanes.collect::<Vec<_>>());
        let (result_type, mask) = (self.mlir_type(ty), [("mask", mask.into())]);
        self.create(
            "llvm.shufflevector",
            result_type,
            &[a, b],
            &mask,
            Flags::NONE,
        )
    }

    fn extract(&mut self, vector: Value<'c, 'a>, lane: i64, scalar: MlirType<'c>) -> Value<'c, 'a> {
        let mut position = ops::shape(vector.r#type()).expect("only a vector has lanes");
        let mut rest = lane;
        for size in position.iter_mut().rev() {
            (rest, *size) = (rest / *size, rest % *size);
        }
        let position = DenseI64ArrayAttribute::new(self.context(), &position);
        let position = [("static_position", position.into())];
        self.create("vector.extract", scalar, &[vector], &position, Flags::NONE)
    }

    fn poison(&mut self, ty: Type) -> Value<'c, 'a> {
        self.create(
            "llvm.mlir.poison",
            self.mlir_type(ty),
            &[],
            &[],
            Flags::NONE,
        )
    }

    fn create(
        &mut self,
        name: &str,
        result_type: MlirType<'c>,
        operands: &[Value<'c, 'a>],
        properties: &[Property<'c>],
        flags: Flags,
    ) -> Value<'c, 'a> {
        let draft = ops::Draft {
            name,
            location: self.root.location(),
            operands,
            results: &[result_type],
            attributes: properties,
            successors: &[],
            has_region: false,
        };
        // SAFETY: the operation is alive, and once inserted it lives as long as the root's block.
        let operation = unsafe {
            let new = draft.create();
            native::rustOptSetFlags(new, flags.bits());
            OperationRef::from_raw(self.rewriter.insert(Operation::from_raw(new)).to_raw())
        };
        self.built.push(operation);
        structure::result(operation)
    }

    /// A vector with as many lanes as the root has its dimensions too.
    fn mlir_type(&self, ty: Type) -> MlirType<'c> {
        let root_type = structure::result(self.root).r#type();
        if ops::ty(root_type) == Some(ty) && (ty.is_vector() || ty.is_float()) {
            return root_type;
        }
        let element = ops::mlir_element(self.context(), ty.element());
        if !ty.is_vector() {
            return element;
        }
        let lanes = i64::from(ty.lanes());
        let shape = ops::shape(root_type)
            .filter(|shape| shape.iter().product::<i64>() == lanes)
            .unwrap_or_else(|| [lanes].into_iter().collect());
        let shape: SmallVec<[u64; 4]> = shape.iter().map(|&size| size as u64).collect();
        MlirType::vector(&shape, element)
    }

    /// Code that is already in the LLVM dialect stays in it, and so needs no further lowering.
    fn speaks_llvm(&self, mlir_type: MlirType) -> bool {
        match self.vocabulary {
            Vocabulary::Arith => false,
            Vocabulary::Llvm => true,
            Vocabulary::Own => {
                ops::shape(mlir_type).is_none_or(|shape| shape.len() == 1)
                    && structure::enclosing_function(self.root)
                        .is_some_and(|function| structure::name(function) == "llvm.func")
            }
        }
    }
}

/// The attribute that says which variant of `name` is meant.
pub fn payload<'c>(context: impl Fn() -> &'c Context, op: Op, name: &str) -> Option<Property<'c>> {
    let number =
        |bits, value| IntegerAttribute::new(IntegerType::new(context(), bits).into(), value).into();
    Some(match (op, name) {
        (Op::ICmp(condition), _) => ("predicate", number(64, condition as i64)),
        (Op::FCmp(condition), _) => ("predicate", number(64, condition as i64)),
        (Op::IsClass(classes), _) => ("bit", number(32, classes.bits().into())),
        (Op::MulWide(Signedness::Unsigned), _) => ("isUnsigned", Attribute::unit(context())),
        (_, "llvm.intr.abs") => ("is_int_min_poison", number(1, 0)),
        (_, "llvm.intr.ctlz" | "llvm.intr.cttz") => ("is_zero_poison", number(1, 0)),
        _ => return None,
    })
}
