//! `linalg.generic` with arbitrary maps, and some named operations.

use super::{Element, Index, Lanes, Writer, affine_map, dims, join, picked, views::View};

/// A memref, a tensor or a scalar, and how an operation indexes it.
pub(super) struct Operand {
    pub name: String,
    pub ty: String,
    pub element: Element,
    pub indices: Vec<String>,
}

fn list(operands: &[Operand]) -> String {
    let (names, types) = (
        operands.iter().map(|each| &each.name),
        operands.iter().map(|each| &each.ty),
    );
    format!("({} : {})", join(names), join(types))
}

impl Operand {
    fn of(view: View, indices: Vec<String>) -> Self {
        Self {
            ty: view.ty(),
            element: view.element,
            name: view.name,
            indices,
        }
    }
}

impl Writer {
    /// The text of a `linalg.generic` with a random body. `reduced` says which loops reduce.
    pub(super) fn generic(
        &mut self,
        reduced: &[bool],
        inputs: &[Operand],
        outputs: &[Operand],
        reads_outputs: bool,
    ) -> String {
        let all = || inputs.iter().chain(outputs);
        let arguments = Vec::from_iter(all().map(|each| Lanes {
            name: self.name(),
            element: each.element,
            shape: vec![],
        }));
        let body = self.aside(|writer| {
            let (read, old) = arguments.split_at(inputs.len());
            let yielded = join(old.iter().map(|old| {
                let mut terms =
                    Vec::from_iter(read.iter().map(|each| writer.convert(each, old.element)));
                if !reduced.is_empty() && writer.chance(20) {
                    let position = writer.below(reduced.len());
                    let counter =
                        writer.lanes(&[], Index, format!("linalg.index {position} : index"));
                    terms.push(writer.convert(&counter, old.element));
                }
                // Then each step rounds, so that a change of order shows.
                if old.element.is_float() && writer.chance(25) || terms.is_empty() {
                    let literal = if old.element.is_float() { "0.1" } else { "5" };
                    terms.push(writer.lanes(
                        &[],
                        old.element,
                        format!("arith.constant {literal} : {}", old.element),
                    ));
                }
                terms.extend(reads_outputs.then(|| old.clone()));
                terms
                    .into_iter()
                    .reduce(|a, b| writer.combine(&a, &b))
                    .unwrap()
            }));
            writer.line(format!(
                "linalg.yield {yielded} : {}",
                join(old.iter().map(Lanes::ty))
            ));
        });
        let maps = join(all().map(|each| affine_map(reduced.len(), &each.indices)));
        let iterators = join(reduced.iter().map(|&each| {
            if each {
                "\"reduction\""
            } else {
                "\"parallel\""
            }
        }));
        let inputs = if inputs.is_empty() {
            String::new()
        } else {
            format!("ins{}", list(inputs))
        };
        let arguments = join(
            arguments
                .iter()
                .map(|each| format!("{each}: {}", each.ty())),
        );
        let attributes = format!("indexing_maps = [{maps}], iterator_types = [{iterators}]");
        format!(
            "linalg.generic {{{attributes}}} {inputs} outs{} {{\n^bb0({arguments}):\n{body}}}",
            list(outputs)
        )
    }

    /// An index that depends on the loops, and the size of the axis that it needs.
    fn access(&mut self, bounds: &[i64]) -> (String, i64) {
        let [a, b] = [(); 2].map(|()| self.below(bounds.len()));
        let (factor, offset) = (self.between(2, 3), self.between(1, 2));
        match self.below(12) {
            0 => (format!("d{a} + d{b}"), bounds[a] + bounds[b] - 1),
            1 => (format!("d{a} * 2 + d{b}"), 2 * bounds[a] + bounds[b] - 2),
            2 => (format!("d{a} + {offset}"), bounds[a] + offset),
            3 => (format!("{} - d{a}", bounds[a] - 1), bounds[a]),
            4 => (
                format!("d{a} floordiv {factor}"),
                (bounds[a] - 1) / factor + 1,
            ),
            5 => (format!("d{a} mod {factor}"), factor),
            6 => (offset.to_string(), offset + 1),
            _ => (format!("d{a}"), bounds[a]),
        }
    }

    /// An episode of one structured operation on memrefs.
    pub(super) fn structured(&mut self) {
        let element = self.element();
        if self.chance(25) {
            return self.named(element);
        }
        let rank = self.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4]);
        let bounds = self.shape(rank);
        let reduced = Vec::from_iter((0..rank).map(|_| self.chance(30)));
        let reduces = reduced.contains(&true);
        let operand = |writer: &mut Self, element, loops: Vec<usize>| {
            Operand::of(
                writer.view_of_shape(element, &picked(&bounds, &loops)),
                dims(loops),
            )
        };
        let mut inputs = Vec::new();
        // Some operand must give each loop its bound.
        if reduces {
            let loops = self.permutation(rank);
            inputs.push(operand(self, element, loops));
        }
        for _ in 0..self.between(0, 2) {
            // A float's bits would soon overflow, as another float's value.
            let ty = if self.chance(75) {
                element
            } else {
                self.element()
            };
            let accesses = (0..self.below(rank.min(3) + 1)).map(|_| self.access(&bounds));
            let (indices, shape): (Vec<_>, Vec<_>) = accesses.unzip();
            inputs.push(
                match shape.iter().product::<i64>() > 200 || shape.is_empty() && self.chance(50) {
                    true => Operand {
                        name: self.input(&[], ty).name,
                        ty: ty.to_string(),
                        element: ty,
                        indices: vec![],
                    },
                    false => Operand::of(self.view_of_shape(ty, &shape), indices),
                },
            );
        }
        let outputs = Vec::from_iter((0..self.pick(&[1, 1, 1, 2])).map(|_| {
            let mut loops = self.permutation(rank);
            loops.retain(|&each| !reduced[each]);
            operand(self, element, loops)
        }));
        let reads_outputs = reduces || self.chance(30);
        let generic = self.generic(&reduced, &inputs, &outputs, reads_outputs);
        self.line(generic);
    }

    fn named(&mut self, element: Element) {
        let bounds = self.shape(3);
        let (order, kept) = (self.permutation(3), self.subset(2));
        let others = format!(
            "dimensions = [{}]",
            join((0..3).filter(|axis| !kept.contains(axis)))
        );
        let add = if element.is_float() {
            "reduce { arith.addf }"
        } else {
            "reduce { arith.addi }"
        };
        let all = vec![0, 1, 2];
        let (name, loops, attribute) = match self.below(6) {
            0 => (
                "matmul",
                vec![vec![0, 1], vec![1, 2], vec![0, 2]],
                String::new(),
            ),
            1 => (
                "transpose",
                vec![all, order.clone()],
                format!("permutation = [{}]", join(order)),
            ),
            2 => ("broadcast", vec![kept, all], others),
            3 => (add, vec![all, kept], others),
            4 => ("copy", vec![all; 2], String::new()),
            _ => (
                self.pick(&["add", "sub", "mul"]),
                vec![all; 3],
                String::new(),
            ),
        };
        // Some of these want their operands' types to agree on which sizes are static.
        let sizes = self.numbers(&bounds);
        let operand = |loops: &Vec<usize>| {
            Operand::of(self.view(element, &picked(&sizes, loops), true), vec![])
        };
        let operands = Vec::from_iter(loops.iter().map(operand));
        let (inputs, output) = operands.split_at(operands.len() - 1);
        self.line(format!(
            "linalg.{name} ins{} outs{} {attribute}",
            list(inputs),
            list(output)
        ));
    }
}
