//! Where a thread is, and how large its workgroup and its grid are. All are worked out as `i32`.

use melior::ir::{Attribute, TypeLike, ValueLike, operation::OperationLike};

use super::Wave;
use crate::ops::Parts;
use crate::{
    ops::structure,
    walk::properties::{Contents, Operand, Properties, attribute_number},
};

const AXES: [&str; 3] = ["x", "y", "z"];
/// Where the runtime's hidden arguments hold the 16-bit sizes of a workgroup. The 32-bit counts of
/// workgroups come first.
const GROUP_SIZES: usize = 12;

pub fn is_query(name: &str) -> bool {
    matches!(
        name.strip_prefix("gpu."),
        Some("thread_id" | "block_id" | "block_dim" | "grid_dim" | "global_id" | "lane_id")
            | Some("subgroup_size" | "subgroup_id" | "num_subgroups")
    ) || name.starts_with("rocdl.workgroup.dim.")
        || name.starts_with("rocdl.grid.dim.")
}

pub fn query(w: Wave) -> Option<()> {
    let (b, name) = (w.b, structure::name(w.b.root));
    let ty = b.root.output().r#type();
    let axis = match AXES.iter().position(|axis| name.ends_with(axis)) {
        Some(axis) => axis,
        None => b.root.property("dimension").map_or(0, attribute_number) as usize,
    };
    let bound = b.root.number("upper_bound");
    // At the function's start, equal queries are easy to merge, and no store comes before a load.
    let function = structure::enclosing_function(b.root)?;
    b.move_to_start(function.entry_of(0)?);
    let word = match name.trim_end_matches(['x', 'y', 'z', '.']) {
        "gpu.thread_id" => w.thread_id(axis, bound),
        "gpu.block_id" => w.block_id(axis, bound),
        "gpu.block_dim" | "rocdl.workgroup.dim" => w.block_dim(axis),
        "gpu.grid_dim" | "rocdl.grid.dim" => w.grid_dim(axis),
        "gpu.lane_id" => w.lane_id(),
        "gpu.subgroup_id" => w.subgroup_id(),
        "gpu.num_subgroups" => w.subgroup_count(),
        // A grid has fewer than 2^32 threads along each axis.
        "gpu.global_id" => {
            let start = b.simple("arith.muli", &[w.block_id(axis, None), w.block_dim(axis)]);
            b.simple("arith.addi", &[start, w.thread_id(axis, None)])
        }
        _ => w.word(w.size.into()),
    };
    b.replace(&[match ty {
        _ if ty.is_index() => w.to_index(word),
        _ => w.resize(word, ty),
    }]);
    Some(())
}

impl<'c> Wave<'c> {
    /// The sizes that the function promises, by the name of `gpu`'s attribute.
    fn known(self, name: &str) -> Option<Vec<i64>> {
        let function = structure::enclosing_function(self.b.root)?;
        let sizes: Attribute = function.attribute(name).ok()?;
        Some(sizes.numbers().collect::<Vec<_>>()).filter(|sizes| sizes.len() == AXES.len())
    }

    pub(super) fn known_block_size(self) -> Option<Vec<i64>> {
        self.known("gpu.known_block_size")
    }

    fn id(self, kind: &str, axis: usize, bounds: [Option<i64>; 2]) -> Operand<'c> {
        let bound = bounds.into_iter().flatten().min();
        let range = bound
            .filter(|bound| (1..1 << 31).contains(bound))
            .map(|bound| {
                let text = format!("#llvm.constant_range<i32, 0, {bound}>");
                ("range", self.b.attribute(&text))
            });
        let name = format!("rocdl.{kind}.id.{}", AXES[axis]);
        let id = (self.b).create(&name, &[], &[self.int_type(32)], range.as_slice());
        id.output()
    }

    fn thread_id(self, axis: usize, bound: Option<i64>) -> Operand<'c> {
        let known = self.known_block_size().map(|sizes| sizes[axis]);
        self.id("workitem", axis, [bound, known])
    }

    fn block_id(self, axis: usize, bound: Option<i64>) -> Operand<'c> {
        let known = self.known("gpu.known_grid_size").map(|sizes| sizes[axis]);
        self.id("workgroup", axis, [bound, known])
    }

    fn block_dim(self, axis: usize) -> Operand<'c> {
        if let Some(sizes) = self.known_block_size() {
            return self.word(sizes[axis]);
        }
        let pair = self.hidden_argument(GROUP_SIZES + axis / 2 * 4);
        let shift = self.word(16 * (axis as i64 % 2));
        let size = self.b.simple("arith.shrui", &[pair, shift]);
        // A size is at most 1024, and a narrow one keeps products narrow.
        self.b.simple("arith.andi", &[size, self.word(0x7ff)])
    }

    fn grid_dim(self, axis: usize) -> Operand<'c> {
        match self.known("gpu.known_grid_size") {
            Some(sizes) => self.word(sizes[axis]),
            None => self.hidden_argument(4 * axis),
        }
    }

    fn hidden_argument(self, offset: usize) -> Operand<'c> {
        let b = self.b;
        let pointer = [b.parse_type("!llvm.ptr<4>")];
        let call = [
            ("intrin", "\"llvm.amdgcn.implicitarg.ptr\""),
            ("operandSegmentSizes", "array<i32: 0, 0>"),
            ("op_bundle_sizes", "array<i32>"),
        ];
        let call = call.map(|(name, text)| (name, b.attribute(text)));
        let start = b.create("llvm.call_intrinsic", &[], &pointer, &call);
        let indices = b.attribute(&format!("array<i32: {offset}>"));
        let step = [
            ("elem_type", b.attribute("i8")),
            ("rawConstantIndices", indices),
        ];
        let place = b.create("llvm.getelementptr", &[start.output()], &pointer, &step);
        let aligned = [("alignment", b.attribute("4"))];
        let word = [self.int_type(32)];
        (b.create("llvm.load", &[place.output()], &word, &aligned)).output()
    }

    pub(super) fn lane_id(self) -> Operand<'c> {
        let all = self.word(-1);
        let low = self.b.simple("rocdl.mbcnt.lo", &[all, self.word(0)]);
        match self.size {
            32 => low,
            _ => self.b.simple("rocdl.mbcnt.hi", &[all, low]),
        }
    }

    /// Waves take a workgroup's threads in order, x first.
    pub(super) fn subgroup_id(self) -> Operand<'c> {
        let b = self.b;
        let linear = [1, 0]
            .into_iter()
            .fold(self.thread_id(2, None), |outer, axis| {
                let start = b.simple("arith.muli", &[outer, self.block_dim(axis)]);
                b.simple("arith.addi", &[start, self.thread_id(axis, None)])
            });
        b.simple("arith.divui", &[linear, self.word(self.size.into())])
    }

    pub(super) fn subgroup_count(self) -> Operand<'c> {
        let (b, size) = (self.b, i64::from(self.size));
        let plane = b.simple("arith.muli", &[self.block_dim(0), self.block_dim(1)]);
        let threads = b.simple("arith.muli", &[plane, self.block_dim(2)]);
        let rounded = b.simple("arith.addi", &[threads, self.word(size - 1)]);
        b.simple("arith.divui", &[rounded, self.word(size)])
    }
}
