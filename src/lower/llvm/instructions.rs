//! The operation of the `llvm` dialect for each instruction that the lowering builds.

use dialects::{Constant, Flags, FloatCondition, Op, Type};
use lowering::{
    ir::{Access, AtomicOp, Axis, GpuOp, Opcode, Ordering, Value, space},
    runtime::libm_name,
};
use melior::ir::{
    Type as MlirType, ValueLike, attribute::DenseI64ArrayAttribute, operation::OperationLike,
};

use super::{
    Held, LlvmHost, copy_properties,
    wide::{libm_suffix, shaped_as},
};
use crate::{
    graph::payload,
    lower::{
        build::Named,
        host::{Host, Transfer},
        types::{element, width},
    },
    native,
    ops::{
        self, ATOMIC_OPS, Parts,
        properties::{MlirBlockRef, Operand, Properties, function_type},
    },
};

impl<'c> LlvmHost<'_, '_, 'c> {
    /// Gives the result, if there is one.
    pub(super) fn instruction(
        &mut self,
        opcode: Opcode,
        ty: Type,
        leaves: &[Value],
        flags: Flags,
    ) -> Option<Operand<'c>> {
        if let Opcode::Pure(op) = opcode {
            return Some(self.arithmetic(op, ty, leaves, flags));
        }
        let (b, mut operands): (_, Vec<_>) = (
            self.b,
            leaves.iter().map(|&leaf| self.operand(leaf)).collect(),
        );
        let mut result = (ty != Type::VOID).then(|| self.real_type(ty));
        let of_lanes = |access: Access| vec![("alignment", b.number(32, 1 << access.align_log2))];
        let (name, attributes) = match opcode {
            Opcode::Load(access) => ("llvm.load", self.access(access)),
            Opcode::Store(access) => ("llvm.store", self.access(access)),
            Opcode::MaskedLoad(access) => ("llvm.intr.masked.load", of_lanes(access)),
            Opcode::MaskedStore(access) => ("llvm.intr.masked.store", of_lanes(access)),
            Opcode::Gather(access) => ("llvm.intr.masked.gather", of_lanes(access)),
            Opcode::Scatter(access) => ("llvm.intr.masked.scatter", of_lanes(access)),
            Opcode::Atomic(op, access) => ("llvm.atomicrmw", self.update(op, access)),
            Opcode::CompareExchange(access) => {
                return Some(self.compare_exchange(&operands, access));
            }
            Opcode::MemoryCopy(_) => ("llvm.intr.memcpy", vec![("isVolatile", b.number(1, 0))]),
            Opcode::Allocate(align_log2) => {
                return Some(b.allocate_many(
                    b.integer(8),
                    operands[0],
                    self.stack_space(),
                    Some(1 << align_log2),
                ));
            }
            Opcode::SaveStack => {
                result = Some(b.pointer(self.stack_space()));
                ("llvm.intr.stacksave", Vec::new())
            }
            Opcode::RestoreStack => ("llvm.intr.stackrestore", Vec::new()),
            Opcode::Trap => ("llvm.intr.trap", Vec::new()),
            Opcode::Gpu(op) => (wave_operation(op), Vec::new()),
            _ => unreachable!("the lowering builds no {opcode:?}"),
        };
        if let Opcode::Store(_) | Opcode::MaskedStore(_) | Opcode::Scatter(_) = opcode {
            operands.swap(0, 1);
        }
        b.create(name, &operands, result.as_slice(), &attributes)
            .result_at(0)
    }

    /// The attributes of a load or a store.
    pub(super) fn access(&self, access: Access) -> Vec<Named<'static, 'c>> {
        let mut attributes = vec![
            ("alignment", self.b.number(64, 1 << access.align_log2)),
            ("ordering", self.b.number(64, ordering(access.ordering))),
        ];
        if self.source.number("nontemporal") == Some(1) {
            attributes.push(("nontemporal", self.b.unit()));
        }
        attributes
    }

    fn update(&self, op: AtomicOp, access: Access) -> Vec<Named<'static, 'c>> {
        let number = ATOMIC_OPS
            .iter()
            .position(|&known| known == op)
            .expect("all are listed");
        [
            self.access(access),
            vec![("bin_op", self.b.number(64, number as i64))],
        ]
        .concat()
    }

    fn compare_exchange(&self, operands: &[Operand<'c>], access: Access) -> Operand<'c> {
        let (b, ty) = (self.b, operands[1].r#type());
        let pair = melior::dialect::llvm::r#type::r#struct(b.context, &[ty, b.integer(1)], false);
        let attributes = [
            ("alignment", b.number(64, 1 << access.align_log2)),
            ("success_ordering", b.number(64, ordering(access.ordering))),
            (
                "failure_ordering",
                b.number(64, ordering(Ordering::Relaxed)),
            ),
        ];
        let (outcome, first) = (
            b.value("llvm.cmpxchg", operands, pair, &attributes),
            DenseI64ArrayAttribute::new(b.context, &[0]),
        );
        b.value(
            "llvm.extractvalue",
            &[outcome],
            ty,
            &[("position", first.into())],
        )
    }

    /// Operations that move lanes may move pointers, so their types come from their operands.
    fn arithmetic(&mut self, op: Op, ty: Type, leaves: &[Value], flags: Flags) -> Operand<'c> {
        // LLVM would bind the intrinsic to the module's own function.
        let is_wide = self.wide_lane(ty).is_some();
        if let Some(name) = self.captor_of(op, is_wide)
            && leaves.iter().all(|&x| self.ty(x) == ty)
        {
            if !is_wide {
                return self.call_libm(op, ty, leaves);
            }
            let advice = "rename the module's own";
            let message = format!("this operation may need the library's `{name}`; {advice}");
            self.failure.get_or_insert((self.source, message));
            return self.operand(leaves[0]);
        }
        let b = self.b;
        let row_of = |lane: MlirType<'c>| MlirType::vector(&[ty.lanes().into()], element(lane));
        let shuffle = |rows: [Operand<'c>; 2], mask: &Constant| {
            let lanes = Vec::from_iter((0..ty.lanes() as usize).map(|lane| mask.lane(lane) as i32));
            b.value(
                "llvm.shufflevector",
                &rows,
                row_of(rows[0].r#type()),
                &[("mask", b.words(&lanes))],
            )
        };
        let (operands, result) = match (op, leaves) {
            (Op::Splat, &[scalar]) => {
                let (scalar, first) = (
                    self.operand(scalar),
                    self.constant(Type::I32, Constant::Splat(0)),
                );
                let empty = b.value("llvm.mlir.poison", &[], row_of(scalar.r#type()), &[]);
                let seed = b.value(
                    "llvm.insertelement",
                    &[empty, scalar, self.operand(first)],
                    empty.r#type(),
                    &[],
                );
                return shuffle([seed, empty], &Constant::Splat(0));
            }
            (Op::Shuffle, &[first, second, mask]) => {
                let first = self.operand(first);
                let rows = [first, self.operand_like(second, Some(first.r#type()))];
                return shuffle(
                    rows,
                    self.as_constant(mask)
                        .expect("a shuffle's mask is constant"),
                );
            }
            (Op::PtrAdd, &[pointer, bytes]) => return self.element_address(pointer, bytes, flags),
            (Op::SMulHigh | Op::UMulHigh, _) => return self.high_half(op, ty, leaves),
            (Op::ReduceFAdd | Op::ReduceFMul, &[row]) => {
                return self.reduce_floats(op, ty, row, flags);
            }
            (Op::InsertLane, &[row, scalar, lane]) => {
                let scalar = self.operand(scalar);
                let row = self.operand_like(row, Some(row_of(scalar.r#type())));
                (vec![row, scalar, self.operand(lane)], row.r#type())
            }
            _ => {
                let operands: Vec<_> = leaves.iter().map(|&leaf| self.operand(leaf)).collect();
                let result = match op {
                    Op::Select => operands[1].r#type(),
                    Op::ExtractLane => element(operands[0].r#type()),
                    _ => self.result_type(op, ty, operands[0]),
                };
                (operands, result)
            }
        };
        (self.twin(op, &operands, result, flags)).unwrap_or_else(|| self.call_libm(op, ty, leaves))
    }

    /// The operation that means `op`, if MLIR has one. Ours are converted later, for the target.
    fn twin(
        &self,
        op: Op,
        operands: &[Operand<'c>],
        ty: MlirType<'c>,
        flags: Flags,
    ) -> Option<Operand<'c>> {
        let is_operation =
            |name: &&str| name.starts_with("llvm.") && !name.starts_with("llvm.amdgcn.");
        let own = op.info().own_name;
        let name = (own.filter(|name| name.starts_with("amdgcn.")))
            .or(op.info().twins.iter().copied().find(is_operation))
            .or(own)?;
        Some(self.flagged(
            name,
            operands,
            ty,
            payload(|| self.b.context, op, name).as_slice(),
            flags,
        ))
    }

    fn flagged(
        &self,
        name: &str,
        operands: &[Operand<'c>],
        ty: MlirType<'c>,
        attributes: &[Named<'_, 'c>],
        flags: Flags,
    ) -> Operand<'c> {
        let operation = self.b.create(name, operands, &[ty], attributes);
        // SAFETY: the operation is alive.
        unsafe { native::rustOptSetFlags(operation.to_raw(), flags.bits()) };
        operation.output()
    }

    /// The lowering promises no signed wrap only for an element that exists.
    fn element_address(&self, pointer: Value, bytes: Value, flags: Flags) -> Operand<'c> {
        let (b, operands) = (self.b, [pointer, bytes].map(|leaf| self.operand(leaf)));
        let attributes = [
            ("elem_type", b.of_type(b.integer(8))),
            ("rawConstantIndices", b.words(&[i32::MIN])),
        ];
        let address = b.create(
            "llvm.getelementptr",
            &operands,
            &[operands[0].r#type()],
            &attributes,
        );
        // SAFETY: it is an `llvm.getelementptr`.
        unsafe {
            native::rustOptLlvmSetWrapFlags(
                address.to_raw(),
                flags.contains(Flags::NSW),
                flags.contains(Flags::NUW),
            )
        };
        address.output()
    }

    fn high_half(&mut self, op: Op, ty: Type, leaves: &[Value]) -> Operand<'c> {
        let (b, narrow) = (self.b, self.real_type(ty));
        let bits = width(element(narrow));
        let wide = shaped_as(ty, b.integer(2 * bits));
        let extension = if op == Op::SMulHigh {
            "llvm.sext"
        } else {
            "llvm.zext"
        };
        let factors =
            [leaves[0], leaves[1]].map(|leaf| b.value(extension, &[self.operand(leaf)], wide, &[]));
        let width = self.constant(ty, Constant::Splat(bits.into()));
        let shift = b.value("llvm.zext", &[self.operand(width)], wide, &[]);
        let high = b.value(
            "llvm.lshr",
            &[b.value("llvm.mul", &factors, wide, &[]), shift],
            wide,
            &[],
        );
        b.value("llvm.trunc", &[high], narrow, &[])
    }

    fn reduce_floats(&mut self, op: Op, ty: Type, row: Value, flags: Flags) -> Operand<'c> {
        let (name, start) = match op {
            Op::ReduceFAdd => ("llvm.intr.vector.reduce.fadd", ty.format().negative_zero()),
            _ => ("llvm.intr.vector.reduce.fmul", ty.format().one()),
        };
        let operands =
            [self.constant(ty, Constant::Splat(start)), row].map(|leaf| self.operand(leaf));
        self.flagged(name, &operands, self.real_type(ty), &[], flags)
    }

    /// Calls libm on each lane. A float narrower than `f32` goes through a wider one.
    fn call_libm(&mut self, op: Op, ty: Type, leaves: &[Value]) -> Operand<'c> {
        let mut emit =
            |op: Op, ty, operands: &[Value]| self.emit(op.into(), ty, operands, Flags::NONE);
        let result = if ty.lane_bits() < 32 && op == Op::Fma {
            self.fuse_in_doubles(ty, leaves)
        } else if ty.lane_bits() < 32 {
            let wider = ty.with_element(Type::F32.element());
            let wide = Vec::from_iter(leaves.iter().map(|&x| emit(Op::FExt, wider, &[x])));
            let exact = emit(op, wider, &wide);
            emit(Op::FTrunc, ty, &[exact])
        } else if ty.is_vector() {
            (0..ty.lanes()).fold(self.undefined(ty), |row, lane| {
                let lane = self.constant(Type::I32, Constant::Splat(lane.into()));
                let mut emit = |op: Op, ty, operands: &[Value]| {
                    self.emit(op.into(), ty, operands, Flags::NONE)
                };
                let extract = |&x: &Value| emit(Op::ExtractLane, ty.scalar(), &[x, lane]);
                let scalars = Vec::from_iter(leaves.iter().map(extract));
                let scalar = emit(op, ty.scalar(), &scalars);
                emit(Op::InsertLane, ty, &[row, scalar, lane])
            })
        } else {
            let name = libm_name(op).expect("every other operation has a twin");
            let operands = Vec::from_iter(leaves.iter().map(|&x| self.operand(x)));
            let lane = self.real_type(ty);
            let result = self
                .call_library(
                    &format!("{name}{}", libm_suffix(lane)),
                    &operands,
                    Some(lane),
                )
                .expect("each function of libm has a second name")
                .output();
            self.hold(ty, Held::Built(result))
        };
        self.operand(result)
    }

    /// An FMA of 16-bit floats that rounds once. An addend that a sum of doubles would lose can
    /// only break a tie, so a larger one of its sign takes its place.
    fn fuse_in_doubles(&mut self, ty: Type, leaves: &[Value]) -> Value {
        let (wide, truth) = (ty.with_element(Type::F64.element()), ty.with_int_lanes(1));
        let [zero, scale, infinity] = [0.0, 2_f64.powi(-30), f64::INFINITY]
            .map(|number| self.constant(wide, Constant::Splat(number.to_bits().into())));
        let mut emit =
            |op: Op, ty, operands: &[Value]| self.emit(op.into(), ty, operands, Flags::NONE);
        let [a, b, c] = [0, 1, 2].map(|index| emit(Op::FExt, wide, &[leaves[index]]));
        let product = emit(Op::FMul, wide, &[a, b]);
        let [whole, size] = [product, c].map(|value| emit(Op::FAbs, wide, &[value]));
        let least = emit(Op::FMul, wide, &[whole, scale]);
        let order = [[zero, size], [size, least], [least, infinity]];
        let holds = order.map(|pair| emit(Op::FCmp(FloatCondition::Olt), truth, &pair));
        let is_tiny = emit(Op::And, truth, &holds[..2]);
        let is_lost = emit(Op::And, truth, &[is_tiny, holds[2]]);
        let larger = emit(Op::CopySign, wide, &[least, c]);
        let addend = emit(Op::Select, wide, &[is_lost, larger, c]);
        let sum = emit(Op::FAdd, wide, &[product, addend]);
        emit(Op::FTrunc, ty, &[sum])
    }

    pub(super) fn terminator(
        &mut self,
        transfer: Transfer,
        blocks: &[MlirBlockRef<'c>],
        passed: &[Vec<Operand<'c>>],
    ) {
        let b = self.b;
        let (name, first, edges, mut attributes) = match transfer {
            Transfer::Jump => ("llvm.br", None, vec![0], Vec::new()),
            Transfer::Branch(condition) => (
                "llvm.cond_br",
                Some(self.operand(condition)),
                vec![0, 1],
                Vec::new(),
            ),
            Transfer::Switch(selector, cases) => {
                let ty = MlirType::vector(&[cases.len() as u64], self.mlir_type(self.ty(selector)));
                let values = ops::lanes_attribute(ty, cases.iter().map(|&(value, _)| value));
                let edges: Vec<_> = [0]
                    .into_iter()
                    .chain(cases.iter().map(|&(_, edge)| edge as usize))
                    .collect();
                let counts: Vec<_> = edges[1..]
                    .iter()
                    .map(|&edge| passed[edge].len() as i32)
                    .collect();
                let attributes = vec![
                    ("case_values", values),
                    ("case_operand_segments", b.words(&counts)),
                ];
                (
                    "llvm.switch",
                    Some(self.operand(selector)),
                    edges,
                    attributes,
                )
            }
            Transfer::Return(mut leaves) => {
                let ty =
                    function_type(self.regions[0].owner, "function_type").and_then(|ty| ty.result);
                (
                    "llvm.return",
                    ty.map(|ty| self.pack(ty, &mut leaves)),
                    Vec::new(),
                    Vec::new(),
                )
            }
            Transfer::Unreachable => ("llvm.unreachable", None, Vec::new(), Vec::new()),
        };
        let operands: Vec<_> = (first
            .into_iter()
            .chain(edges.iter().flat_map(|&edge| passed[edge].clone())))
        .collect();
        if let [default, _, ..] = edges[..] {
            let count = passed[default].len() as i32;
            attributes.push((
                "operandSegmentSizes",
                b.words(&[1, count, operands.len() as i32 - 1 - count]),
            ));
        }
        let successors: Vec<_> = edges.iter().map(|&edge| blocks[edge]).collect();
        let end = b.create_fully(name, &operands, &[], &attributes, &successors, false);
        if name != "llvm.switch" && self.source.successor_count() == successors.len() {
            copy_properties(self.source, end, &["branch_weights", "loop_annotation"]);
        }
    }

    pub(super) fn input_of_launch(&self, input: GpuOp, bound: Option<u32>) -> Operand<'c> {
        let b = self.b;
        let (kind, axis) = match input {
            GpuOp::WorkItemId(axis) => ("workitem", axis),
            GpuOp::WorkgroupId(axis) => ("workgroup", axis),
            _ => {
                let name = [("intrin", b.text(b"llvm.amdgcn.implicitarg.ptr"))];
                return b.value(
                    "llvm.call_intrinsic",
                    &[],
                    b.pointer(space::CONSTANT),
                    &[&name[..], &b.call_attributes(0)].concat(),
                );
            }
        };
        let axis = match axis {
            Axis::X => "x",
            Axis::Y => "y",
            Axis::Z => "z",
        };
        let range = bound.map(|bound| {
            (
                "range",
                b.parse(&format!("#llvm.constant_range<i32, 0, {bound}>")),
            )
        });
        b.value(
            &format!("rocdl.{kind}.id.{axis}"),
            &[],
            b.integer(32),
            range.as_slice(),
        )
    }
}

fn wave_operation(op: GpuOp) -> &'static str {
    match op {
        GpuOp::CountLowLanes => "rocdl.mbcnt.lo",
        GpuOp::CountHighLanes => "rocdl.mbcnt.hi",
        GpuOp::Ballot => "rocdl.ballot",
        GpuOp::ReadFirstLane => "rocdl.readfirstlane",
        GpuOp::ReadLane => "rocdl.readlane",
        GpuOp::Permute => "rocdl.ds_bpermute",
        _ => unreachable!("the lowering builds no {op:?}"),
    }
}

/// The dialect's number for it.
fn ordering(ordering: Ordering) -> i64 {
    match ordering {
        Ordering::NotAtomic => 0,
        Ordering::Relaxed => 2,
        Ordering::Acquire => 4,
        Ordering::Release => 5,
        Ordering::AcquireRelease => 6,
        Ordering::Sequential => 7,
    }
}
