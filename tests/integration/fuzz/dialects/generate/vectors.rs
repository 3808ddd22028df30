//! Contractions, reductions and scans, and the operations that move lanes about.

use super::{
    Element, Float, Index, Integer, Lanes, Writer, affine_map, dims, join, lanes_type, picked,
};

impl Writer {
    fn kind(&mut self, element: Element) -> &'static str {
        match element {
            _ if self.chance(35) => "add",
            Float(_) => self.pick(&["mul", "minimumf", "maximumf", "minnumf", "maxnumf"]),
            _ => self.pick(&[
                "mul", "minsi", "minui", "maxsi", "maxui", "and", "or", "xor",
            ]),
        }
    }

    /// An episode of one reduction, which may be masked.
    pub(super) fn reductions(&mut self) {
        let element = self.element();
        let kind = self.kind(element);
        let (operation, space, shape) = match self.below(10) {
            0..=3 => self.contraction(element, kind),
            4..=6 => {
                let space = self.any_shape();
                let kept = self.subset(space.len());
                let shape = picked(&space, &kept);
                let (source, start) = (self.input(&space, element), self.input(&shape, element));
                let reduced = join((0..space.len()).filter(|axis| !kept.contains(axis)));
                let types = format!("{} to {}", source.ty(), start.ty());
                (
                    format!(
                        "vector.multi_reduction <{kind}>, {source}, {start} [{reduced}] : {types}"
                    ),
                    space,
                    shape,
                )
            }
            7 => {
                let space = self.shape(1);
                let source = self.input(&space, element);
                let start = if self.chance(70) {
                    format!(", {}", self.input(&[], element))
                } else {
                    String::new()
                };
                (
                    format!(
                        "vector.reduction <{kind}>, {source}{start} : {} into {element}",
                        source.ty()
                    ),
                    space,
                    vec![],
                )
            }
            8 => {
                let rank = 1 + usize::from(self.chance(70));
                let shape = self.shape(rank);
                let [a, b, start] =
                    [&shape[..1], &shape[1..], &shape].map(|each| self.input(each, element));
                let operands = format!("{a}, {b}, {start} {{kind = #vector.kind<{kind}>}}");
                (
                    format!("vector.outerproduct {operands} : {}, {}", a.ty(), b.ty()),
                    shape.clone(),
                    shape,
                )
            }
            _ => return self.scan(element, kind),
        };
        let mask = self.chance(45).then(|| self.mask(&space));
        let operation = Self::under(mask.as_ref(), operation, Some(&lanes_type(&shape, element)));
        let result = self.lanes(&shape, element, operation);
        self.observe(&result);
    }

    /// Returns the operation, the bounds of its loops, and the shape of its result.
    fn contraction(&mut self, element: Element, kind: &str) -> (String, Vec<i64>, Vec<i64>) {
        const SUMMED: [bool; 3] = [true, true, false];
        const ROLES: [[bool; 3]; 6] = [
            SUMMED,
            [true; 3],
            [true, false, true],
            [true, false, true],
            [false, true, true],
            [false, true, true],
        ];
        // For each loop, whether each operand has it.
        let mut roles = vec![SUMMED];
        roles.extend((0..self.below(4)).map(|_| self.pick(&ROLES)));
        self.rng.shuffle(&mut roles);
        let space = self.shape(roles.len());
        let loops = [0, 1, 2].map(|operand| {
            let mut loops = self.permutation(roles.len());
            loops.retain(|&each| roles[each][operand]);
            loops
        });
        let factor = match element {
            Float(64) if self.chance(20) => Float(32),
            Integer(32 | 64) if self.chance(35) => self.pick(&[Integer(8), Integer(16)]),
            _ => element,
        };
        let [a, b, start] = [(0, factor), (1, factor), (2, element)]
            .map(|(each, ty)| self.input(&picked(&space, &loops[each]), ty));
        let maps = join(loops.map(|each| affine_map(space.len(), dims(each))));
        let iterators = join(roles.iter().map(|role| {
            if role[2] {
                "\"parallel\""
            } else {
                "\"reduction\""
            }
        }));
        let attributes = format!(
            "indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>"
        );
        let types = format!("{}, {} into {}", a.ty(), b.ty(), start.ty());
        (
            format!("vector.contract {{{attributes}}} {a}, {b}, {start} : {types}"),
            space,
            start.shape,
        )
    }

    fn scan(&mut self, element: Element, kind: &str) {
        let rank = 2 + self.below(2);
        let (shape, axis, is_inclusive) = (self.shape(rank), self.below(rank), self.chance(50));
        let others = [&shape[..axis], &shape[axis + 1..]].concat();
        let (source, start) = (self.input(&shape, element), self.input(&others, element));
        let attributes = format!("inclusive = {is_inclusive}, reduction_dim = {axis} : i64");
        let scan = format!(
            "vector.scan <{kind}>, {source}, {start} {{{attributes}}} : {}, {}",
            source.ty(),
            start.ty()
        );
        for (name, like) in self.values(2, scan).into_iter().zip([source, start]) {
            self.observe(&Lanes { name, ..like });
        }
    }

    /// An episode of one division or FMA, on scalars or vectors.
    pub(super) fn arithmetic(&mut self) {
        let (rank, element) = (self.below(3), self.element());
        let shape = self.shape(rank);
        let [a, b, c] = [(); 3].map(|()| self.input(&shape, element));
        let ty = a.ty();
        let operation = if element.is_float() && rank > 0 {
            format!("vector.fma {a}, {b}, {c} : {ty}")
        } else if element.is_float() {
            format!("arith.negf {a} : {ty}")
        } else {
            // A divisor is never 0 or -1.
            let mut constant = |value| match rank {
                0 => self.value(format!("arith.constant {value} : {ty}")),
                _ => self.value(format!("arith.constant dense<{value}> : {ty}")),
            };
            let (even, two) = (constant(-2), constant(2));
            let divisor = self.value(format!("arith.andi {b}, {even} : {ty}"));
            let divisor = self.value(format!("arith.ori {divisor}, {two} : {ty}"));
            let name = self.pick(&["ceildivsi", "floordivsi", "ceildivui", "divsi", "remui"]);
            format!("arith.{name} {a}, {divisor} : {ty}")
        };
        let result = self.lanes(&shape, element, operation);
        self.observe(&result);
    }

    /// An episode of a chain of rearrangements.
    pub(super) fn rearrangements(&mut self) {
        let (shape, element) = (self.any_shape(), self.element());
        let mut vector = if self.chance(15) {
            self.mask(&shape)
        } else {
            self.input(&shape, element)
        };
        for _ in 0..self.between(1, 5) {
            vector = self.rearranged(&vector);
        }
        self.observe(&vector);
    }

    /// A position in the leading axes, with static and dynamic indices.
    fn position(&mut self, sizes: &[i64]) -> String {
        let position = Vec::from_iter(sizes.iter().map(|&size| self.between(0, size - 1)));
        let position = self.numbers(&position);
        self.mixed(&position)
    }

    /// Some value that is made from the lanes of `source`.
    pub(super) fn rearranged(&mut self, source: &Lanes) -> Lanes {
        let (element, ty, rank) = (source.element, source.ty(), source.shape.len());
        let (mut shape, may_grow) = (source.shape.clone(), source.count() <= 24);
        let to = |shape: &[i64]| lanes_type(shape, element);
        let operation = match if rank == 0 { 0 } else { self.below(14) } {
            0 if may_grow && rank < 4 => {
                shape
                    .iter_mut()
                    .filter(|size| **size == 1)
                    .take(1)
                    .for_each(|size| *size = 2);
                shape.insert(0, self.between(1, 3));
                format!("vector.broadcast {source} : {ty} to {}", to(&shape))
            }
            1 => {
                let order = self.permutation(rank);
                shape = picked(&shape, &order);
                format!(
                    "vector.transpose {source}, [{}] : {ty} to {}",
                    join(order),
                    to(&shape)
                )
            }
            2 => {
                let count = source.count();
                let rows = self.pick(&Vec::from_iter(
                    (1..=count).filter(|each| count % each == 0),
                ));
                return self.reshape(source, &[rows, count / rows]);
            }
            3 => {
                let inner = shape.split_off(1 + self.below(rank));
                let position = self.position(&shape);
                shape = inner;
                format!(
                    "vector.extract {source}[{position}] : {} from {ty}",
                    to(&shape)
                )
            }
            4 => {
                let depth = 1 + self.below(rank);
                let (part, position) = (
                    self.input(&shape[depth..], element),
                    self.position(&shape[..depth]),
                );
                format!(
                    "vector.insert {part}, {source}[{position}] : {} into {ty}",
                    part.ty()
                )
            }
            5 if may_grow => {
                shape.insert(0, 2);
                let (whole, position) = (self.input(&shape, element), self.position(&[2]));
                format!(
                    "vector.insert {source}, {whole}[{position}] : {ty} into {}",
                    whole.ty()
                )
            }
            6 => {
                let (depth, mut offsets) = (1 + self.below(rank), Vec::new());
                for size in &mut shape[..depth] {
                    let length = self.between(1, *size);
                    offsets.push(self.between(0, *size - length));
                    *size = length;
                }
                let lists = format!(
                    "offsets = [{}], sizes = [{}], strides = [{}]",
                    join(offsets),
                    join(&shape[..depth]),
                    join(vec![1; depth])
                );
                format!(
                    "vector.extract_strided_slice {source} {{{lists}}} : {ty} to {}",
                    to(&shape)
                )
            }
            7 => {
                let sizes = Vec::from_iter(shape.iter().map(|&size| self.between(1, size)));
                let offsets = join(
                    shape
                        .iter()
                        .zip(&sizes)
                        .map(|(whole, size)| self.between(0, whole - size)),
                );
                let skipped = self.below(rank);
                let part = self.input(&sizes[skipped..], element);
                let lists = format!(
                    "offsets = [{offsets}], strides = [{}]",
                    join(vec![1; rank - skipped])
                );
                format!(
                    "vector.insert_strided_slice {part}, {source} {{{lists}}} : {} into {ty}",
                    part.ty()
                )
            }
            8 if may_grow => {
                shape[0] = self.between(1, shape[0] + 1);
                let other = self.input(&shape, element);
                let rows = source.shape[0] + shape[0];
                shape[0] = self.between(1, rows);
                let picks = join((0..shape[0]).map(|_| self.between(0, rows - 1)));
                format!(
                    "vector.shuffle {source}, {other} [{picks}] : {ty}, {}",
                    other.ty()
                )
            }
            9 if may_grow => {
                let other = self.input(&shape, element);
                shape[rank - 1] *= 2;
                format!(
                    "vector.interleave {source}, {other} : {ty} -> {}",
                    to(&shape)
                )
            }
            10 if shape[rank - 1] % 2 == 0 => {
                shape[rank - 1] /= 2;
                let halves = self.values(
                    2,
                    format!("vector.deinterleave {source} : {ty} -> {}", to(&shape)),
                );
                return Lanes {
                    name: self.pick(&halves),
                    element,
                    shape,
                };
            }
            11 if element != Index && may_grow => {
                let (bits, width) = (
                    shape[rank - 1] * i64::from(element.bits()),
                    self.pick(&[8, 16, 32, 64]),
                );
                if bits % i64::from(width) != 0 {
                    return source.clone();
                }
                shape[rank - 1] = bits / i64::from(width);
                let cast = format!(
                    "vector.bitcast {source} : {ty} to {}",
                    lanes_type(&shape, Integer(width))
                );
                return self.lanes(&shape, Integer(width), cast);
            }
            12 => {
                let (mask, other) = (self.mask(&shape), self.input(&shape, element));
                match self.chance(50) {
                    true => format!(
                        "arith.select {mask}, {source}, {other} : {}, {ty}",
                        mask.ty()
                    ),
                    false => format!(
                        "vector.mask {mask}, {other} {{ vector.yield {source} : {ty} }} : {} -> {ty}",
                        mask.ty()
                    ),
                }
            }
            _ => {
                let other = self.input(&shape, element);
                return self.combine(source, &other);
            }
        };
        self.lanes(&shape, element, operation)
    }
}
