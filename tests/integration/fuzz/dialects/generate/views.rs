//! Chains of views, whose sizes, strides and offsets are each static or dynamic.

use std::{
    fmt::{self, Display},
    ops::{Add, Mul},
};

use super::{
    Element, Index, Lanes, Number, RESULTS, Writer, dims, join, picked, pool_type, shaped,
};

/// The most elements that a view spans.
const MAX_SPAN: i64 = 200;

impl Add for Number {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            is_static: self.is_static && other.is_static,
        }
    }
}

impl Mul for Number {
    type Output = Self;

    /// MLIR's verifier knows that zero times anything is zero.
    fn mul(self, other: Self) -> Self {
        Self {
            value: self.value * other.value,
            is_static: self.is_static && other.is_static || [self, other].contains(&Self::known(0)),
        }
    }
}

#[derive(Clone)]
pub(super) struct View {
    pub name: String,
    pub element: Element,
    pub sizes: Vec<Number>,
    strides: Vec<Number>,
    offset: Number,
    /// Otherwise its type has the identity layout.
    has_layout: bool,
}

impl Display for View {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn row_major(sizes: &[Number], innermost: Number) -> Vec<Number> {
    let stride = |axis: usize| {
        sizes[axis + 1..]
            .iter()
            .fold(innermost, |all, &size| all * size)
    };
    (0..sizes.len()).map(stride).collect()
}

impl View {
    fn dense(element: Element, sizes: Vec<Number>) -> Self {
        Self {
            name: String::new(),
            element,
            strides: row_major(&sizes, Number::known(1)),
            sizes,
            offset: Number::known(0),
            has_layout: false,
        }
    }

    pub(super) fn ty(&self) -> String {
        let shape = shaped(&self.sizes, self.element);
        match self.has_layout {
            true => format!(
                "memref<{shape}, strided<[{}], offset: {}>>",
                join(&self.strides),
                self.offset
            ),
            false => format!("memref<{shape}>"),
        }
    }

    pub(super) fn shape(&self) -> Vec<i64> {
        self.sizes.iter().map(|size| size.value).collect()
    }

    pub(super) fn has_unit_stride(&self) -> bool {
        self.strides.last() == Some(&Number::known(1))
    }
}

/// One axis of a subview.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub offset: Number,
    pub size: Number,
    pub step: Number,
}

impl Writer {
    /// Names a view that an operation makes of another.
    fn derive(&mut self, operation: String, source: &View, word: &str, mut view: View) -> View {
        view.name = self.value(format!(
            "{operation} : {} {word} {}",
            source.ty(),
            view.ty()
        ));
        view
    }

    /// Dense rows, in a part of the pool that the episode has not used.
    fn base(&mut self, element: Element, sizes: Vec<Number>) -> View {
        let mut view = View::dense(element, sizes);
        let count: i64 = view.shape().iter().product();
        if self.start_is_free && self.chance(30) {
            self.start_is_free = false;
        } else {
            // The first ends where the pool does, and so just before a page that faults.
            self.free -= count;
            assert!(self.free >= RESULTS.end, "the pool is full");
            (view.offset, view.has_layout) = (self.number(self.free), true);
            for stride in view.strides.iter_mut().rev().skip(1) {
                *stride = self.number(stride.value);
            }
        }
        let [offset, sizes, strides] =
            [&[view.offset][..], &view.sizes, &view.strides].map(|each| self.mixed(each));
        view.name = self.value(format!(
            "memref.reinterpret_cast %pool_{element} to offset: [{offset}], sizes: [{sizes}], strides: [{strides}] : {} to {}",
            pool_type(element),
            view.ty()
        ));
        view
    }

    /// `size` elements of an axis of `whole`, in any place and at any step that fits.
    pub(super) fn cut(&mut self, whole: i64, size: Number, may_stride: bool) -> Cut {
        let longest = ((whole - 1) / (size.value - 1).max(1)).clamp(1, 3);
        let step = if may_stride {
            self.between(1, longest)
        } else {
            1
        };
        let offset = self.between(0, whole - 1 - (size.value - 1) * step);
        Cut {
            offset: self.number(offset),
            size,
            step: if may_stride {
                self.number(step)
            } else {
                Number::known(1)
            },
        }
    }

    /// The three lists of a subview or a slice.
    pub(super) fn cut_lists(&mut self, cuts: &[Cut]) -> String {
        let parts: [fn(&Cut) -> Number; 3] = [|cut| cut.offset, |cut| cut.size, |cut| cut.step];
        let list = |part: fn(&Cut) -> Number| {
            format!("[{}]", self.mixed(&Vec::from_iter(cuts.iter().map(part))))
        };
        parts.map(list).join(" ")
    }

    fn subview(&mut self, source: &View, cuts: &[Cut], kept: &[usize]) -> View {
        let axes = || cuts.iter().zip(&source.strides);
        let sizes = Vec::from_iter(cuts.iter().map(|cut| cut.size));
        let strides = Vec::from_iter(axes().map(|(cut, &stride)| stride * cut.step));
        // The verifier tells which axis of one element is dropped by its stride.
        let all = Vec::from_iter(0..cuts.len());
        let looks_like = |a: usize, b: usize| {
            sizes[a] == sizes[b] && strides[a].to_string() == strides[b].to_string()
        };
        let is_ambiguous = |&axis: &usize| {
            !kept.contains(&axis) && kept.iter().any(|&each| looks_like(each, axis))
        };
        let kept = if all.iter().any(is_ambiguous) {
            &all
        } else {
            kept
        };
        let view = View {
            sizes: picked(&sizes, kept),
            strides: picked(&strides, kept),
            offset: axes().fold(source.offset, |all, (cut, &stride)| {
                all + cut.offset * stride
            }),
            has_layout: true,
            ..source.clone()
        };
        let lists = self.cut_lists(cuts);
        self.derive(
            format!("memref.subview {source}{lists}"),
            source,
            "to",
            view,
        )
    }

    fn any_subview(&mut self, source: &View) -> View {
        let (mut cuts, mut kept) = (Vec::new(), Vec::new());
        for (axis, whole) in source.shape().into_iter().enumerate() {
            let is_dropped = (!kept.is_empty() || axis + 1 < source.sizes.len()) && self.chance(20);
            let size = self.between(1, whole).max(self.between(1, whole));
            let size = if is_dropped {
                Number::known(1)
            } else {
                self.number(size)
            };
            let may_stride = self.chance(50);
            let mut cut = self.cut(whole, size, may_stride);
            // A view may run backwards, where the verifier cannot see it.
            if may_stride && self.chance(15) {
                cut.offset.value += (size.value - 1) * cut.step.value;
                cut.step = Number::known(-cut.step.value).hidden();
            }
            cuts.push(cut);
            kept.extend((!is_dropped).then_some(axis));
        }
        self.subview(source, &cuts, &kept)
    }

    fn transposed(&mut self, source: &View, order: &[usize]) -> View {
        let view = View {
            sizes: picked(&source.sizes, order),
            strides: picked(&source.strides, order),
            has_layout: true,
            ..source.clone()
        };
        let (from, to) = (join(dims(0..order.len())), join(dims(order.to_vec())));
        self.derive(
            format!("memref.transpose {source} ({from}) -> ({to})"),
            source,
            "to",
            view,
        )
    }

    /// Forgets or asserts some of the numbers.
    fn cast(&mut self, source: &View) -> View {
        let mut view = View {
            has_layout: true,
            ..source.clone()
        };
        for number in view
            .sizes
            .iter_mut()
            .chain(&mut view.strides)
            .chain([&mut view.offset])
        {
            number.is_static = self.chance(50);
        }
        self.derive(format!("memref.cast {source}"), source, "to", view)
    }

    fn expanded(&mut self, source: &View) -> View {
        let axis = self.below(source.sizes.len());
        let whole = source.sizes[axis];
        let factor = self.pick(&Vec::from_iter(
            (1..=whole.value).filter(|each| whole.value % each == 0),
        ));
        let mut parts = [factor, whole.value / factor].map(Number::known);
        if !whole.is_static {
            for part in self.pick(&[0..1, 1..2, 0..2]) {
                parts[part].is_static = false;
            }
        }
        let mut view = source.clone();
        view.sizes.splice(axis..=axis, parts);
        view.strides
            .splice(axis..=axis, row_major(&parts, source.strides[axis]));
        // MLIR takes a plain row for the identity layout, however it is spelled.
        let is_plain_row =
            source.offset == Number::known(0) && source.strides == [Number::known(1)];
        if !view.has_layout || is_plain_row {
            view = View::dense(view.element, view.sizes);
        }
        let (groups, sizes) = (groups(view.sizes.len(), axis), self.mixed(&view.sizes));
        self.derive(
            format!("memref.expand_shape {source} {groups} output_shape [{sizes}]"),
            source,
            "into",
            view,
        )
    }

    /// Merges two neighbouring axes, if any are contiguous.
    fn collapsed(&mut self, source: &View) -> View {
        let (sizes, strides) = (&source.sizes, &source.strides);
        let is_contiguous = |&axis: &usize| {
            let (outer, inner) = (strides[axis], strides[axis + 1] * sizes[axis + 1]);
            let looks_wrong = outer.is_static && inner.is_static && outer != inner;
            outer.value == inner.value
                || !looks_wrong && (sizes[axis].value == 1 || sizes[axis + 1].value == 1)
        };
        let candidates = Vec::from_iter((0..sizes.len() - 1).filter(is_contiguous));
        if candidates.is_empty() {
            return source.clone();
        }
        let axis = self.pick(&candidates);
        let mut stride = strides[axis + usize::from(sizes[axis + 1].value != 1)];
        stride.is_static &= sizes[axis + 1].is_static;
        let mut view = source.clone();
        view.sizes
            .splice(axis..axis + 2, [sizes[axis] * sizes[axis + 1]]);
        view.strides.splice(axis..axis + 2, [stride]);
        if !view.has_layout {
            view = View::dense(view.element, view.sizes);
        }
        self.derive(
            format!(
                "memref.collapse_shape {source} {}",
                groups(sizes.len(), axis)
            ),
            source,
            "into",
            view,
        )
    }

    /// A view of some shape, by a random chain.
    pub(super) fn any_view(&mut self, element: Element) -> View {
        let shape = Vec::from_iter(
            self.any_shape()
                .into_iter()
                .map(|size| size + self.between(0, 1)),
        );
        let sizes = self.numbers(&shape);
        let mut view = self.base(element, sizes);
        for _ in 0..self.between(0, 4) {
            view = match self.below(7) {
                0..=1 => self.any_subview(&view),
                2 => {
                    let order = self.permutation(view.sizes.len());
                    self.transposed(&view, &order)
                }
                3 => self.cast(&view),
                4 if view.sizes.len() < 4 => self.expanded(&view),
                _ => self.collapsed(&view),
            };
        }
        view
    }

    /// A view of just these sizes. Unless it `may_stride`, its rows are contiguous.
    pub(super) fn view(&mut self, element: Element, sizes: &[Number], may_stride: bool) -> View {
        let rank = sizes.len();
        let whole = Vec::from_iter(
            sizes
                .iter()
                .map(|size| size.value + self.between(0, size.value.min(4))),
        );
        if rank == 0 || whole.iter().product::<i64>() > MAX_SPAN || self.chance(30) {
            return self.base(element, sizes.into());
        }
        let is_transposed = may_stride && self.chance(30);
        let order = if is_transposed {
            self.permutation(rank)
        } else {
            Vec::from_iter(0..rank)
        };
        let mut stored = self.numbers(&whole);
        for (&axis, &size) in order.iter().zip(&whole) {
            stored[axis].value = size;
        }
        let mut view = self.base(element, stored);
        if is_transposed {
            view = self.transposed(&view, &order);
        }
        let cut = |axis: usize| self.cut(whole[axis], sizes[axis], may_stride || axis + 1 < rank);
        let cuts = Vec::from_iter((0..rank).map(cut));
        self.subview(&view, &cuts, &Vec::from_iter(0..rank))
    }

    pub(super) fn view_of_shape(&mut self, element: Element, shape: &[i64]) -> View {
        let sizes = self.numbers(shape);
        self.view(element, &sizes, true)
    }

    /// The indices of some element.
    pub(super) fn point(&mut self, shape: &[i64]) -> String {
        let point = Vec::from_iter(shape.iter().map(|&size| self.between(0, size - 1)));
        self.indices(&point)
    }

    fn copy(&mut self, source: &View, target: &View) {
        self.line(format!(
            "memref.copy {source}, {target} : {} to {}",
            source.ty(),
            target.ty()
        ));
    }

    /// Combines each element with one of its indices, in an `scf.forall`.
    fn count_into(&mut self, view: &View) {
        let counters = Vec::from_iter(view.sizes.iter().map(|_| self.name()));
        let (bounds, point) = (self.mixed(&view.sizes), join(&counters));
        let body = self.aside(|writer| {
            let place = format!("{view}[{point}] : {}", view.ty());
            let old = writer.lanes(&[], view.element, format!("memref.load {place}"));
            let counter = Lanes {
                name: writer.pick(&counters),
                element: Index,
                shape: vec![],
            };
            let counter = writer.convert(&counter, view.element);
            let new = writer.combine(&old, &counter);
            writer.line(format!("memref.store {new}, {place}"));
        });
        self.line(format!("scf.forall ({point}) in ({bounds}) {{\n{body}}}"));
    }

    /// An episode that reads, writes and copies a view.
    pub(super) fn views(&mut self) {
        let element = self.element();
        let view = self.any_view(element);
        for axis in self.subset(view.sizes.len()) {
            let axis = self.index(axis as i64);
            let size = self.lanes(
                &[],
                Index,
                format!("memref.dim {view}, {axis} : {}", view.ty()),
            );
            self.observe(&size);
        }
        let point = self.point(&view.shape());
        let loaded = self.lanes(
            &[],
            element,
            format!("memref.load {view}[{point}] : {}", view.ty()),
        );
        self.observe(&loaded);
        let (Lanes { name, .. }, point) = (self.input(&[], element), self.point(&view.shape()));
        self.line(format!(
            "memref.store {name}, {view}[{point}] : {}",
            view.ty()
        ));

        if self.chance(25) {
            self.count_into(&view);
        }

        let other = self.view_of_shape(element, &view.shape());
        let (source, target) = if self.chance(50) {
            (&view, &other)
        } else {
            (&other, &view)
        };
        if self.chance(60) {
            return self.copy(source, target);
        }
        let mut buffer = View::dense(element, self.numbers(&view.shape()));
        let (kind, sizes) = (self.pick(&["alloc", "alloca"]), self.dynamic(&buffer.sizes));
        buffer.name = self.value(format!("memref.{kind}({sizes}) : {}", buffer.ty()));
        self.copy(source, &buffer);
        self.copy(&buffer, target);
        if kind == "alloc" {
            self.line(format!("memref.dealloc {buffer} : {}", buffer.ty()));
        }
    }
}

/// A reassociation of `rank` axes that joins `axis` with the next.
fn groups(rank: usize, axis: usize) -> String {
    let group = |each| match each == axis {
        true => format!("[{axis}, {}]", axis + 1),
        false => format!("[{each}]"),
    };
    format!(
        "[{}]",
        join((0..rank).filter(|&each| each != axis + 1).map(group))
    )
}
