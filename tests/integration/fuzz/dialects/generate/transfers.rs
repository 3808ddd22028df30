//! Vector access to memory, with masks, permutations and lanes that are out of bounds.

use super::{BIT, Element, Index, Integer, Lanes, Writer, affine_map, join, lanes_type, nested};

/// A memref or a tensor.
pub(super) struct Source {
    pub name: String,
    pub ty: String,
    pub element: Element,
    pub shape: Vec<i64>,
}

/// What a `transfer_read` and a `transfer_write` share.
struct Transfer {
    shape: Vec<i64>,
    indices: String,
    attributes: String,
    /// The mask as an operand, with its comma; and the mask of a `vector.mask`.
    own_mask: String,
    outer_mask: Option<Lanes>,
}

impl Writer {
    pub(super) fn mask(&mut self, shape: &[i64]) -> Lanes {
        let ty = lanes_type(shape, BIT);
        let operation = match self.below(5) {
            0 => return self.input(shape, BIT),
            1 => {
                let is_empty = self.chance(10);
                let bounds = shape
                    .iter()
                    .map(|&size| if is_empty { 0 } else { self.between(1, size) });
                format!("vector.constant_mask [{}] : {ty}", join(bounds))
            }
            2 => {
                let element = self.element();
                let [a, b] = [(); 2].map(|()| self.input(shape, element));
                let test = if element.is_float() {
                    "cmpf olt"
                } else {
                    "cmpi slt"
                };
                format!("arith.{test}, {a}, {b} : {}", a.ty())
            }
            _ => {
                let bound = |&size: &i64| match self.chance(12) {
                    true => {
                        self.pick(&[-1, 0, i64::MIN, i64::MAX, 1 << 32, (1 << 32) + 1, 1 << 31])
                    }
                    false => self.between(1, size + 1),
                };
                let bounds = Vec::from_iter(shape.iter().map(bound));
                format!("vector.create_mask {} : {ty}", self.indices(&bounds))
            }
        };
        self.lanes(shape, BIT, operation)
    }

    /// The text of an operation, under a `vector.mask` if there is a mask.
    pub(super) fn under(mask: Option<&Lanes>, operation: String, result: Option<&str>) -> String {
        let Some(mask) = mask else {
            return operation;
        };
        let result = result.map_or(String::new(), |ty| format!(" -> {ty}"));
        format!(
            "vector.mask {mask} {{ {operation} }} : {}{result}",
            mask.ty()
        )
    }

    fn transfer(&mut self, sizes: &[i64], is_read: bool) -> Transfer {
        let rank = 1 + self.below(sizes.len().min(3));
        let mut axes: Vec<Option<usize>> = match self.chance(40) {
            true => (sizes.len() - rank..sizes.len()).map(Some).collect(),
            false => self
                .permutation(sizes.len())
                .into_iter()
                .take(rank)
                .map(Some)
                .collect(),
        };
        if is_read && rank < 3 && self.chance(25) {
            axes.insert(self.below(rank + 1), None);
        }
        let mut shape = self.shape(axes.len());
        let mut start = Vec::from_iter(sizes.iter().map(|&size| self.between(0, size - 1)));
        let mut in_bounds = vec![true; axes.len()];
        for (own, axis) in axes.iter().enumerate() {
            let Some(axis) = *axis else { continue };
            let size = sizes[axis];
            if self.chance(45) {
                shape[own] = shape[own].min(size);
                start[axis] = self.between(0, size - shape[own]);
                in_bounds[own] = self.chance(75);
            } else {
                in_bounds[own] = false;
                if self.chance(12) {
                    start[axis] = self.pick(&[size, size + 3, 1 << 32, i64::MAX - 1, i64::MAX]);
                }
            }
        }
        let along = |axis| axes.iter().position(|&each| each == Some(axis));
        let mask_shape = Vec::from_iter((0..sizes.len()).filter_map(along).map(|own| shape[own]));
        let mask = self.chance(55).then(|| self.mask(&mask_shape));
        let is_outer = self.chance(40);
        let results = axes
            .iter()
            .map(|axis| axis.map_or("0".into(), |axis| format!("d{axis}")));
        Transfer {
            indices: self.indices(&start),
            attributes: format!(
                "{{in_bounds = [{}], permutation_map = {}}}",
                join(in_bounds),
                affine_map(sizes.len(), results)
            ),
            own_mask: (mask.as_ref().filter(|_| !is_outer))
                .map_or(String::new(), |mask| format!(", {mask}")),
            outer_mask: mask.filter(|_| is_outer),
            shape,
        }
    }

    pub(super) fn transfer_read(&mut self, source: &Source) -> Lanes {
        let Transfer {
            shape,
            indices,
            attributes,
            own_mask,
            outer_mask,
        } = self.transfer(&source.shape, true);
        let (padding, ty) = (
            self.input(&[], source.element),
            lanes_type(&shape, source.element),
        );
        let Source {
            name,
            ty: source_type,
            ..
        } = source;
        let read = format!(
            "vector.transfer_read {name}[{indices}], {padding}{own_mask} {attributes} : {source_type}, {ty}"
        );
        self.lanes(
            &shape,
            source.element,
            Self::under(outer_mask.as_ref(), read, Some(&ty)),
        )
    }

    /// Returns the operation, which on a tensor has a result.
    pub(super) fn transfer_write(&mut self, target: &Source) -> String {
        let Transfer {
            shape,
            indices,
            attributes,
            own_mask,
            outer_mask,
        } = self.transfer(&target.shape, false);
        let (vector, Source { name, ty, .. }) = (self.input(&shape, target.element), target);
        let write = format!(
            "vector.transfer_write {vector}, {name}[{indices}]{own_mask} {attributes} : {}, {ty}",
            vector.ty()
        );
        Self::under(
            outer_mask.as_ref(),
            write,
            ty.starts_with("tensor").then_some(ty),
        )
    }

    /// An episode of reads and writes of one view.
    pub(super) fn transfers(&mut self) {
        let element = self.element();
        let view = self.any_view(element);
        let source = Source {
            ty: view.ty(),
            shape: view.shape(),
            element,
            name: view.name,
        };
        // A value must be what memory held when it was read, whatever is written before its use.
        let mut read = Vec::new();
        for _ in 0..self.between(1, 3) {
            if self.chance(55) {
                read.push(self.transfer_read(&source));
            } else {
                let write = self.transfer_write(&source);
                self.line(write);
            }
        }
        for mut vector in read {
            if self.chance(35) {
                vector = self.rearranged(&vector);
            }
            self.observe(&vector);
        }
    }

    /// An episode of one load or store that is no transfer.
    pub(super) fn accesses(&mut self) {
        let (element, kind) = (self.element(), self.below(4));
        let is_indexed = kind == 3;
        let view = loop {
            let free = self.free;
            let mut view = None;
            let text = self.aside(|writer| view = Some(writer.any_view(element)));
            if let Some(view) = view.filter(|view| is_indexed || view.has_unit_stride()) {
                self.text += &text;
                break view;
            }
            self.free = free;
        };
        let (sizes, ty, is_load) = (view.shape(), view.ty(), self.chance(50));
        let last = sizes.len() - 1;
        let rank = if kind == 0 {
            1 + self.below(sizes.len())
        } else {
            1
        };
        let mut shape = Vec::from_iter(
            sizes[sizes.len() - rank..]
                .iter()
                .map(|&size| self.between(1, size)),
        );
        let mut start = Vec::from_iter(sizes.iter().map(|&size| self.between(0, size - 1)));
        for (axis, length) in (sizes.len() - rank..).zip(&shape) {
            start[axis] = self.between(0, sizes[axis] - length);
        }
        let (place, room) = (
            format!("{view}[{}]", self.indices(&start)),
            sizes[last] - start[last],
        );
        if kind == 0 {
            return match is_load {
                true => {
                    let loaded = self.lanes(
                        &shape,
                        element,
                        format!(
                            "vector.load {place} : {ty}, {}",
                            lanes_type(&shape, element)
                        ),
                    );
                    self.observe(&loaded)
                }
                false => {
                    let vector = self.input(&shape, element);
                    self.line(format!(
                        "vector.store {vector}, {place} : {ty}, {}",
                        vector.ty()
                    ))
                }
            };
        }
        if is_indexed {
            return self.indexed_access(&place, &ty, element, (-start[last], room), is_load);
        }
        // The lanes that are off may be past the end.
        shape[0] += self.pick(&[0, 0, 1, 5]);
        let (mask, vector, bound) = (
            self.mask(&shape),
            self.input(&shape, element),
            self.index(room),
        );
        let inside = self.value(format!("vector.create_mask {bound} : {}", mask.ty()));
        let on = self.value(format!("arith.andi {mask}, {inside} : {}", mask.ty()));
        let name = [
            ["maskedstore", "maskedload"],
            ["compressstore", "expandload"],
        ][kind - 1][usize::from(is_load)];
        let access = format!(
            "vector.{name} {place}, {on}, {vector} : {ty}, {}, {}",
            mask.ty(),
            vector.ty()
        );
        if !is_load {
            return self.line(access);
        }
        let loaded = self.lanes(&shape, element, format!("{access} into {}", vector.ty()));
        self.observe(&loaded);
    }

    /// A gather or a scatter, whose indices are in a range wherever the mask may be on.
    fn indexed_access(
        &mut self,
        place: &str,
        ty: &str,
        element: Element,
        (low, high): (i64, i64),
        is_load: bool,
    ) {
        let rank = 1 + usize::from(self.chance(30));
        let shape = self.shape(rank);
        let mut unused = Vec::from_iter(low..high);
        self.rng.shuffle(&mut unused);
        let mut index = |_| match is_load {
            true => self.chance(85).then(|| self.between(low, high - 1)),
            false => unused.pop(),
        };
        let chosen = Vec::from_iter((0..shape.iter().product::<i64>()).map(&mut index));
        let index_type = self.pick(&[Integer(16), Integer(32), Integer(32), Integer(64), Index]);
        let mut constant = |element, literal: fn(&Option<i64>) -> String| {
            let literals = nested(&shape, &Vec::from_iter(chosen.iter().map(literal)));
            self.lanes(
                &shape,
                element,
                format!(
                    "arith.constant dense<{literals}> : {}",
                    lanes_type(&shape, element)
                ),
            )
        };
        let valid = constant(BIT, |each| each.is_some().to_string());
        let mut indices = constant(index_type, |each| each.unwrap_or(30_000).to_string());
        let zero = self.integer(0, index_type);
        let zeros = self.value(format!(
            "vector.broadcast {zero} : {index_type} to {}",
            indices.ty()
        ));
        indices.name = self.value(format!("arith.addi {indices}, {zeros} : {}", indices.ty()));

        let (mask, vector) = (self.mask(&shape), self.input(&shape, element));
        let on = self.value(format!("arith.andi {mask}, {valid} : {}", mask.ty()));
        let operands = format!(
            "{place} [{indices}], {on}, {vector} : {ty}, {}, {}, {}",
            indices.ty(),
            mask.ty(),
            vector.ty()
        );
        if !is_load {
            return self.line(format!("vector.scatter {operands}"));
        }
        let outer = self.chance(25).then(|| self.mask(&shape));
        let gather = format!("vector.gather {operands} into {}", vector.ty());
        let loaded = self.lanes(
            &shape,
            element,
            Self::under(outer.as_ref(), gather, Some(&vector.ty())),
        );
        self.observe(&loaded);
    }
}
