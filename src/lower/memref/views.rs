//! Other views of a buffer, and questions about one. None touches an element.

use dialects::{Flags, IntCondition, Op, Type};
use lowering::ir::Value;
use melior::ir::ValueLike;

use super::MemRef;
use crate::{
    failure::Reading,
    lower::{
        affine::Map,
        attributes::{integers, list},
        function::Lowerer,
        host::Leaves,
        table::Lower,
        types::{DYNAMIC, Form, Sizes, Sort, memory_space},
    },
    ops::{
        properties::{Contents, Operand, Operation, Properties},
        structure,
    },
};

/// After these, an unranked memref's descriptor may make way for the next.
const USERS_THAT_KEEP_NOTHING: [&str; 7] = [
    "func.call",
    "memref.cast",
    "memref.copy",
    "memref.dealloc",
    "memref.dim",
    "memref.rank",
    "memref.reinterpret_cast",
];

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "cast" => |l, op| l.cast(op),
        "memory_space_cast" => |l, op| l.cast_memory_space(op),
        "reinterpret_cast" => |l, op| {
            let ([allocated, aligned], [offset, sizes, strides]) =
                (l.pointers(op.input(0))?, l.window(op));
            l.give_view(op, [allocated, aligned, offset[0]], &sizes, &strides)
        },
        "subview" => |l, op| l.subview(op),
        "expand_shape" => |l, op| l.expand_shape(op),
        "collapse_shape" => |l, op| l.collapse_shape(op),
        "reshape" => |l, op| l.reshape(op),
        "transpose" => |l, op| {
            let source = l.memref(op.input(0))?;
            let order = || Map::named(op, "permutation").dimensions().flatten();
            let [sizes, strides] = [&source.sizes, &source.strides]
                .map(|list| Leaves::from_iter(order().map(|at| list[at])));
            l.give_view(op, source.head(), &sizes, &strides)
        },
        "view" => |l, op| {
            let (source, shift, form) =
                (l.memref(op.input(0))?, l.input(op, 1), l.form(op.output())?);
            let (start, sizes) = (
                l.advance(source.aligned, shift, 1, Flags::NONE),
                l.mixed(op, &form.shape, &mut 2),
            );
            let ((strides, _), zero) = (l.packed_strides(&sizes), l.index(0));
            l.give_view(op, [source.allocated, start, zero], &sizes, &strides)
        },
        "dim" => |l, op| {
            let dimension = l.input(op, 1);
            let size = l.size_of(op.input(0), dimension)?;
            l.give(op, size)
        },
        "rank" => |l, op| {
            let rank = l.rank_of(op.input(0));
            l.give(op, rank)
        },
        "extract_aligned_pointer_as_index" => |l, op| {
            let [_, aligned] = l.pointers(op.input(0))?;
            let bits = l.host.pointer_bits(aligned);
            let index = l.resize(bits, 64, Op::ZExt);
            l.give(op, index)
        },
        "extract_strided_metadata" => |l, op| {
            let mut leaves = l.leaves(op.input(0));
            leaves.insert(2, l.index(0));
            l.give_all(op, &leaves)
        },
        _ => return None,
    })
}

impl MemRef<'_> {
    fn head(&self) -> [Value; 3] {
        [self.allocated, self.aligned, self.offset]
    }
}

/// The dimensions that each one stands for in a view of higher rank.
pub fn groups(reshape: Operation) -> Vec<Sizes> {
    let groups = reshape.property("reassociation").expect("it has groups");
    groups.elements().map(integers).collect()
}

impl<'c> Lowerer<'_, 'c> {
    fn give_view(
        &mut self,
        operation: Operation<'c>,
        head: [Value; 3],
        sizes: &[Value],
        strides: &[Value],
    ) -> Reading<()> {
        self.define(
            operation.output(),
            [&head[..], sizes, strides].concat().into(),
        )
    }

    /// The offsets, sizes and strides that follow the first operand.
    pub fn window(&mut self, operation: Operation<'c>) -> [Leaves; 3] {
        let mut next = 1;
        ["static_offsets", "static_sizes", "static_strides"]
            .map(|name| self.mixed(operation, &list(operation, name), &mut next))
    }

    fn cast(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (source, result) = (operation.input(0), operation.output());
        let (from, to) = (self.form(source)?, self.form(result)?);
        let leaves = match (&from.sort, &to.sort) {
            (Sort::Unranked(_), Sort::MemRef(_)) => self.assume_rank(source, to.shape.len())?,
            (Sort::MemRef(_), Sort::Unranked(_)) => {
                let is_used_up = |user| USERS_THAT_KEEP_NOTHING.contains(&structure::name(user));
                self.forget_rank(source, structure::users(result).all(is_used_up))?
            }
            _ => self.leaves(source),
        };
        self.define(result, leaves)
    }

    fn cast_memory_space(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (source, result) = (operation.input(0), operation.output());
        let (from, to) = (
            memory_space(source.r#type())?,
            memory_space(result.r#type())?,
        );
        let (form, mut leaves) = (self.form(source)?, self.leaves(source));
        match form.sort {
            Sort::MemRef(_) => {
                for pointer in &mut leaves[..2] {
                    *pointer = self.host.cast_space(*pointer, from, to)?;
                }
            }
            // On a CPU, a pointer has the same bits in every space.
            _ if self.wave_size.is_none() => {}
            _ => return Err(form.unsupported()),
        }
        self.define(result, leaves)
    }

    fn subview(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (source, [starts, sizes, steps]) =
            (self.memref(operation.input(0))?, self.window(operation));
        let (mut offset, mut strides) = (source.offset, Leaves::new());
        for ((&start, &step), &stride) in starts.iter().zip(&steps).zip(&source.strides) {
            let skipped = self.mul(start, stride);
            offset = self.add(offset, skipped);
            strides.push(self.mul(stride, step));
        }
        let result = self.form(operation.output())?;
        let known: Sizes = (strides
            .iter()
            .map(|&stride| self.known(stride).unwrap_or(DYNAMIC)))
        .collect();
        let kept = kept_dimensions(&list(operation, "static_sizes"), &known, &result);
        let [sizes, strides] =
            [sizes, strides].map(|list| Leaves::from_iter(kept.iter().map(|&at| list[at])));
        self.give_view(
            operation,
            [source.allocated, source.aligned, offset],
            &sizes,
            &strides,
        )
    }

    fn expand_shape(&mut self, operation: Operation<'c>) -> Reading<()> {
        let source = self.memref(operation.input(0))?;
        let sizes = self.mixed(operation, &list(operation, "static_output_shape"), &mut 1);
        let mut strides = Leaves::from_elem(self.index(1), sizes.len());
        for (group, mut stride) in groups(operation).into_iter().zip(source.strides.clone()) {
            for dimension in group.into_iter().rev() {
                strides[dimension as usize] = stride;
                stride = self.mul(stride, sizes[dimension as usize]);
            }
        }
        self.give_view(operation, source.head(), &sizes, &strides)
    }

    /// A group has the stride of its innermost dimension that is longer than one.
    fn collapse_shape(&mut self, operation: Operation<'c>) -> Reading<()> {
        let source = self.memref(operation.input(0))?;
        let (mut sizes, mut strides) = (Leaves::new(), Leaves::new());
        for group in groups(operation) {
            let mut members =
                (group.iter()).map(|&at| (source.sizes[at as usize], source.strides[at as usize]));
            let (mut size, mut stride) = members.next().expect("a group has a dimension");
            for (inner_size, inner_stride) in members {
                let is_skipped = match source.buffer().is_identity {
                    true => self.truth(false),
                    false => self.compare_int(IntCondition::Eq, inner_size, 1),
                };
                (size, stride) = (
                    self.mul(size, inner_size),
                    self.select(is_skipped, stride, inner_stride),
                );
            }
            sizes.push(size);
            strides.push(stride);
        }
        self.give_view(operation, source.head(), &sizes, &strides)
    }

    /// An entry of a memref that lists sizes.
    pub(super) fn size_in(&mut self, shape: &MemRef<'c>, dimension: Value) -> Reading<Value> {
        let size = self.load_element(shape, &[dimension], None)?[0];
        Ok(self.resize(size, Type::I64.bits(), Op::SExt))
    }

    fn reshape(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (shape, form) = (
            self.memref(operation.input(1))?,
            self.form(operation.output())?,
        );
        self.lanes_of(shape.buffer().element.source)?;
        let [allocated, aligned] = self.pointers(operation.input(0))?;
        let head = [allocated, aligned, self.index(0)];
        if let Sort::Unranked(_) = form.sort {
            return self.reshape_unranked(operation.output(), head, &shape);
        }
        let mut sizes = Leaves::new();
        for (dimension, &size) in (0..).zip(&form.shape) {
            let dimension = self.index(dimension);
            sizes.push(match size {
                DYNAMIC => self.size_in(&shape, dimension)?,
                _ => self.index(size),
            });
        }
        let (strides, _) = self.packed_strides(&sizes);
        self.give_view(operation, head, &sizes, &strides)
    }

    pub fn rank_of(&mut self, memref: Operand<'c>) -> Value {
        match self.memref(memref) {
            Ok(ranked) => self.index(ranked.sizes.len() as i64),
            Err(_) => self.leaves(memref)[0],
        }
    }

    pub fn size_of(&mut self, memref: Operand<'c>, dimension: Value) -> Reading<Value> {
        match self.memref(memref) {
            Ok(ranked) => Ok(self.pick(dimension, &ranked.sizes, Type::I64)),
            Err(_) => self.unranked_size(memref, dimension),
        }
    }

    /// The choice that `index` names. One that is out of range gives any.
    pub fn pick(&mut self, index: Value, choices: &[Value], ty: Type) -> Value {
        let Some((&first, rest)) = choices.split_first() else {
            return self.host.undefined(ty);
        };
        (1..).zip(rest).fold(first, |chosen, (number, &choice)| {
            let is_named = self.compare_int(IntCondition::Eq, index, number);
            self.select(is_named, choice, chosen)
        })
    }
}

/// Which dimensions a subview keeps. Among those of size one, the strides decide where they can.
fn kept_dimensions(sizes: &[i64], strides: &[i64], result: &Form) -> Vec<usize> {
    let wanted = &result.buffer().expect("it is a memref").strides;
    let units = |sizes: &[i64]| sizes.iter().take_while(|&&size| size == 1).count();
    let mut kept = Vec::new();
    for dimension in 0..sizes.len() {
        let (spare, needed) = (
            units(&sizes[dimension..]),
            units(&result.shape[kept.len()..]),
        );
        let fits = || [strides[dimension], DYNAMIC].contains(&wanted[kept.len()]);
        if spare <= needed || needed > 0 && fits() {
            kept.push(dimension);
        }
    }
    kept
}
