//! Tensors that are updated, fused, and passed through loops, branches and calls.
//!
//! All of an episode's tensors have one type, so that any may take the place of any other.

use super::{
    BIT, Element, Lanes, Number, Writer, dims, join, linalg::Operand, nested, picked, shaped,
    transfers::Source,
};

/// The type of an episode's tensors, and those that are in scope.
#[derive(Clone)]
struct Scope {
    element: Element,
    sizes: Vec<Number>,
    live: Vec<String>,
    nesting: usize,
    /// A callee has no pools.
    has_pools: bool,
}

impl Scope {
    fn ty(&self) -> String {
        self.type_of(&self.sizes)
    }

    fn type_of(&self, sizes: &[Number]) -> String {
        format!("tensor<{}>", shaped(sizes, self.element))
    }

    fn types(&self, count: usize) -> String {
        join(vec![self.ty(); count])
    }

    fn shape(&self) -> Vec<i64> {
        self.sizes.iter().map(|size| size.value).collect()
    }

    /// A tensor that has these of the axes, as an operand that their loops index.
    fn operand(&self, name: String, axes: &[usize]) -> Operand {
        Operand {
            name,
            ty: self.type_of(&picked(&self.sizes, axes)),
            element: self.element,
            indices: dims(axes.to_vec()),
        }
    }

    fn inner(&self, more: &[String]) -> Self {
        Self {
            live: [&self.live, more].concat(),
            nesting: self.nesting + 1,
            ..self.clone()
        }
    }
}

const BOTH: [usize; 2] = [0, 1];

impl Writer {
    pub(super) fn tensors(&mut self) {
        let shape = [self.between(1, 4), self.between(1, 5)];
        let mut scope = Scope {
            element: self.element(),
            sizes: self.numbers(&shape),
            live: vec![],
            nesting: 0,
            has_pools: true,
        };
        for _ in 0..2 {
            let view = self.view(scope.element, &scope.sizes, true);
            let tensor = format!(
                "bufferization.to_tensor {view} restrict : {} to {}",
                view.ty(),
                scope.ty()
            );
            scope.live.push(self.value(tensor));
        }
        self.steps(&mut scope, 7);
        if self.chance(8) {
            self.chain(&mut scope);
        }
        for tensor in [
            scope.live[scope.live.len() - 1].clone(),
            self.pick(&scope.live),
        ]
        .into_iter()
        .take(1 + self.below(2))
        {
            let view = self.view(scope.element, &scope.sizes, true);
            let types = format!("({}, {}) -> ()", scope.ty(), view.ty());
            self.line(format!("bufferization.materialize_in_destination {tensor} in restrict writable {view} : {types}"));
        }
    }

    fn steps(&mut self, scope: &mut Scope, most: i64) {
        for _ in 0..self.between(i64::from(scope.nesting == 0), most) {
            let made = match scope.nesting < 2 && self.chance(25) {
                true => self.flow(scope),
                false => vec![self.computed(scope)],
            };
            scope.live.extend(made);
        }
    }

    /// Many updates of one tensor, whose earlier states are seldom needed again.
    fn chain(&mut self, scope: &mut Scope) {
        for _ in 0..self.between(30, 60) {
            let last = scope.live[scope.live.len() - 1].clone();
            let mut near = Scope {
                live: vec![self.pick(&scope.live), last.clone()],
                nesting: 1,
                ..scope.clone()
            };
            let (ty, scalar) = (scope.ty(), self.scalar(&near));
            if self.chance(90) {
                near.live.remove(0);
            }
            let next = match self.below(12) {
                0..=1 => self.slice_update(&near, &last),
                2..=3 => {
                    let input = self.term(&near);
                    self.structured_value([false; 2], &[input], scope.operand(last, &BOTH), true)
                        .name
                }
                4 if self.chance(25) => self.flow(&near).remove(0),
                _ => {
                    let point = self.point(&scope.shape());
                    self.value(format!(
                        "tensor.insert {scalar} into {last}[{point}] : {ty}"
                    ))
                }
            };
            if self.chance(92) {
                scope.live.pop();
            }
            scope.live.push(next);
        }
    }

    /// Most often the newest, so that chains form.
    fn tensor(&mut self, scope: &Scope) -> String {
        match self.chance(55) {
            true => scope.live[scope.live.len() - 1].clone(),
            false => self.pick(&scope.live),
        }
    }

    fn empty(&mut self, scope: &Scope, axes: &[usize]) -> Operand {
        let like = self.tensor(scope);
        let dynamic = axes.iter().filter(|&&axis| !scope.sizes[axis].is_static);
        let sizes = join(dynamic.map(|&axis| {
            let axis = self.index(axis as i64);
            self.value(format!("tensor.dim {like}, {axis} : {}", scope.ty()))
        }));
        let mut empty = scope.operand(String::new(), axes);
        empty.name = self.value(format!("tensor.empty({sizes}) : {}", empty.ty));
        empty
    }

    fn scalar(&mut self, scope: &Scope) -> Lanes {
        let operation = match self.chance(50) {
            true => format!(
                "arith.constant {} : {}",
                self.literal(scope.element),
                scope.element
            ),
            false => format!(
                "tensor.extract {}[{}] : {}",
                self.tensor(scope),
                self.point(&scope.shape()),
                scope.ty()
            ),
        };
        self.lanes(&[], scope.element, operation)
    }

    fn filled(&mut self, scope: &Scope, axes: &[usize]) -> Operand {
        let (scalar, empty) = (self.scalar(scope), self.empty(scope, axes));
        let Operand { name, ty, .. } = &empty;
        let name = self.value(format!(
            "linalg.fill ins({scalar} : {}) outs({name} : {ty}) -> {ty}",
            scalar.ty()
        ));
        Operand { name, ..empty }
    }

    fn structured_value(
        &mut self,
        reduced: [bool; 2],
        inputs: &[Operand],
        output: Operand,
        reads_output: bool,
    ) -> Operand {
        let generic = self.generic(
            &reduced,
            inputs,
            std::slice::from_ref(&output),
            reads_output,
        );
        Operand {
            name: self.value(format!("{generic} -> {}", output.ty)),
            ..output
        }
    }

    /// An operand for an element-wise operation: a tensor as it is, or one made from it.
    fn term(&mut self, scope: &Scope) -> Operand {
        let whole = scope.operand(self.tensor(scope), &BOTH);
        match self.below(10) {
            0 => {
                let transposed = self.empty(scope, &[1, 0]);
                self.structured_value([false; 2], &[whole], transposed, false)
            }
            1 => {
                let kept = self.below(2);
                let start = self.filled(scope, &[kept]);
                self.structured_value([kept == 1, kept == 0], &[whole], start, true)
            }
            2 => {
                let axes = self.subset(2);
                self.filled(scope, &axes)
            }
            3 => {
                let last = scope.sizes[1].value - 1;
                let index =
                    self.pick(&[format!("{last} - d1"), "d1 floordiv 2".into(), "0".into()]);
                Operand {
                    indices: vec!["d0".into(), index],
                    ..whole
                }
            }
            _ => whole,
        }
    }

    fn computed(&mut self, scope: &Scope) -> String {
        let (ty, tensor, shape) = (scope.ty(), self.tensor(scope), scope.shape());
        let known = Vec::from_iter(shape.iter().copied().map(Number::known));
        let operation = match self.below(18) {
            0..=5 => {
                let inputs = Vec::from_iter((0..self.between(0, 3)).map(|_| self.term(scope)));
                let is_fresh = self.chance(60);
                let output = if is_fresh {
                    self.empty(scope, &BOTH)
                } else {
                    scope.operand(tensor, &BOTH)
                };
                let reads_output = !is_fresh && self.chance(50);
                return self
                    .structured_value([false; 2], &inputs, output, reads_output)
                    .name;
            }
            6..=7 => format!(
                "arith.{} {tensor}, {} : {ty}",
                self.operator(scope.element),
                self.tensor(scope)
            ),
            8 => {
                let (name, other, output) = (
                    self.pick(&["add", "mul"]),
                    self.tensor(scope),
                    self.tensor(scope),
                );
                format!(
                    "linalg.{name} ins({tensor}, {other} : {ty}, {ty}) outs({output} : {ty}) -> {ty}"
                )
            }
            9 => format!(
                "tensor.insert {} into {tensor}[{}] : {ty}",
                self.scalar(scope),
                self.point(&shape)
            ),
            10..=11 => return self.slice_update(scope, &tensor),
            12 => {
                let literals =
                    Vec::from_iter((0..shape[0] * shape[1]).map(|_| self.literal(scope.element)));
                let elements = if self.chance(50) {
                    literals[0].clone()
                } else {
                    nested(&shape, &literals)
                };
                let constant = self.value(format!(
                    "arith.constant dense<{elements}> : {}",
                    scope.type_of(&known)
                ));
                format!("tensor.cast {constant} : {} to {ty}", scope.type_of(&known))
            }
            13 => {
                let condition = self.condition();
                format!(
                    "arith.select {condition}, {tensor}, {} : {ty}",
                    self.tensor(scope)
                )
            }
            14 => {
                let flat = scope.type_of(&[scope.sizes[0] * scope.sizes[1]]);
                let row = self.value(format!(
                    "tensor.collapse_shape {tensor} [[0, 1]] : {ty} into {flat}"
                ));
                format!(
                    "tensor.expand_shape {row} [[0, 1]] output_shape [{}] : {flat} into {ty}",
                    self.mixed(&scope.sizes)
                )
            }
            15 if scope.has_pools => {
                let source = Source {
                    name: tensor,
                    ty,
                    element: scope.element,
                    shape,
                };
                let read = self.transfer_read(&source);
                self.observe(&read);
                self.transfer_write(&source)
            }
            _ => return self.window(scope, &tensor),
        };
        self.value(operation)
    }

    /// Works on a slice, and puts it back in the same place or another.
    fn slice_update(&mut self, scope: &Scope, tensor: &str) -> String {
        let part = Vec::from_iter(scope.shape().into_iter().map(|size| self.between(1, size)));
        let part = self.numbers(&part);
        let place = |writer: &mut Self| {
            let cuts = BOTH.map(|axis| writer.cut(scope.sizes[axis].value, part[axis], true));
            writer.cut_lists(&cuts)
        };
        let (from, ty, part_type) = (place(self), scope.ty(), scope.type_of(&part));
        let slice = self.value(format!(
            "tensor.extract_slice {tensor}{from} : {ty} to {part_type}"
        ));
        let mut inner = Scope {
            sizes: part.clone(),
            live: vec![slice],
            ..scope.inner(&[])
        };
        self.steps(&mut inner, 2 - scope.nesting.min(2) as i64);
        let to = if self.chance(65) { from } else { place(self) };
        let target = if self.chance(75) {
            tensor.into()
        } else {
            self.tensor(scope)
        };
        let slice = self.tensor(&inner);
        self.value(format!(
            "tensor.insert_slice {slice} into {target}{to} : {part_type} into {ty}"
        ))
    }

    /// A slice of a larger tensor, which padding or concatenation makes.
    fn window(&mut self, scope: &Scope, tensor: &str) -> String {
        let (ty, mut sizes) = (scope.ty(), scope.sizes.clone());
        let larger = if self.chance(50) {
            let axis = self.below(2);
            sizes[axis] = sizes[axis] + sizes[axis];
            format!(
                "tensor.concat dim({axis}) {tensor}, {} : ({ty}, {ty}) -> {}",
                self.tensor(scope),
                scope.type_of(&sizes)
            )
        } else {
            let [low, high] = [(); 2].map(|()| BOTH.map(|_| Number::known(self.between(0, 2))));
            sizes = BOTH.map(|axis| low[axis] + sizes[axis] + high[axis]).into();
            let (value, i, j) = (self.scalar(scope), self.name(), self.name());
            let body = format!(
                "^bb0({i}: index, {j}: index):\ntensor.yield {value} : {}",
                scope.element
            );
            format!(
                "tensor.pad {tensor} low[{}] high[{}] {{\n{body}\n}} : {ty} to {}",
                join(low),
                join(high),
                scope.type_of(&sizes)
            )
        };
        let larger = self.value(larger);
        let cuts = BOTH.map(|axis| {
            let may_stride = self.chance(30);
            self.cut(sizes[axis].value, scope.sizes[axis], may_stride)
        });
        let lists = self.cut_lists(&cuts);
        self.value(format!(
            "tensor.extract_slice {larger}{lists} : {} to {ty}",
            scope.type_of(&sizes)
        ))
    }

    fn condition(&mut self) -> String {
        let truth = self.between(0, 1);
        self.integer(truth, BIT)
    }

    fn several(&mut self, scope: &Scope, count: usize) -> Vec<String> {
        (0..count).map(|_| self.tensor(scope)).collect()
    }

    /// A few steps, and then a terminator that starts with `exit` and passes `count` tensors.
    fn tensor_region(&mut self, mut scope: Scope, count: usize, exit: &str) -> String {
        self.aside(|writer| {
            writer.steps(&mut scope, 3);
            let passed = join(writer.several(&scope, count));
            writer.line(format!("{exit}{passed} : {}", scope.types(count)));
        })
    }

    /// Computes each row from the same row of two tensors, as tiling does.
    fn row_by_row(&mut self, scope: &Scope) -> String {
        let (ty, [row, carried]) = (scope.ty(), [(); 2].map(|()| self.name()));
        let (source, initial) = (self.tensor(scope), self.tensor(scope));
        let mut inner = Scope {
            sizes: vec![Number::known(1), scope.sizes[1]],
            live: vec![],
            nesting: 2,
            ..scope.clone()
        };
        let (part, is_parallel) = (inner.ty(), self.chance(50));
        let place = format!("[{row}, 0] [{}] [1, 1]", self.mixed(&inner.sizes));
        let body = self.aside(|writer| {
            for whole in [&source, &carried] {
                inner.live.push(writer.value(format!(
                    "tensor.extract_slice {whole}{place} : {ty} to {part}"
                )));
            }
            // Iterations that may run at once must not write to the pools.
            inner.has_pools &= !is_parallel;
            writer.steps(&mut inner, 3);
            let insertion = format!(
                "insert_slice {} into {carried}{place} : {part} into {ty}",
                writer.tensor(&inner)
            );
            if is_parallel {
                return writer.line(format!(
                    "scf.forall.in_parallel {{\ntensor.parallel_{insertion}\n}}"
                ));
            }
            let updated = writer.value(format!("tensor.{insertion}"));
            writer.line(format!("scf.yield {updated} : {ty}"));
        });
        let [zero, one, rows] = [0, 1, scope.sizes[0].value].map(|each| self.index(each));
        let head = match is_parallel {
            true => format!("scf.forall ({row}) in ({rows}) shared_outs"),
            false => format!("scf.for {row} = {zero} to {rows} step {one} iter_args"),
        };
        self.value(format!(
            "{head}({carried} = {initial}) -> {ty} {{\n{body}}}"
        ))
    }

    /// Passes tensors through a loop, a branch or a call.
    fn flow(&mut self, scope: &Scope) -> Vec<String> {
        let count = 1 + self.below(3);
        let (types, initial) = (scope.types(count), self.several(scope, count));
        let [first, second] = [(); 2].map(|()| Vec::from_iter((0..count).map(|_| self.name())));
        let bound = join(
            first
                .iter()
                .zip(&initial)
                .map(|(name, value)| format!("{name} = {value}")),
        );
        let declared =
            |names: &[String]| join(names.iter().map(|name| format!("{name}: {}", scope.ty())));
        let trips = self.between(0, 3);
        let [zero, one, trips] = [0, 1, trips].map(|each| self.index(each));
        let [counter, later] = [(); 2].map(|()| self.name());
        let operation = match self.below(11) {
            8 => {
                let inputs = [self.term(scope), self.term(scope)];
                let outputs =
                    Vec::from_iter(initial.into_iter().map(|each| scope.operand(each, &BOTH)));
                let reads_outputs = self.chance(50);
                format!(
                    "{} -> ({types})",
                    self.generic(&[false; 2], &inputs, &outputs, reads_outputs)
                )
            }
            9 => {
                let [case, default] =
                    [(); 2].map(|()| self.tensor_region(scope.inner(&[]), count, "scf.yield "));
                format!(
                    "scf.index_switch {trips} -> {types}\ncase 1 {{\n{case}}}\ndefault {{\n{default}}}"
                )
            }
            10 => return vec![self.row_by_row(scope)],
            0..=1 => {
                let body = self.tensor_region(scope.inner(&first), count, "scf.yield ");
                format!(
                    "scf.for {counter} = {zero} to {trips} step {one} iter_args({bound}) -> ({types}) {{\n{body}}}"
                )
            }
            2..=3 => {
                let [then, otherwise] =
                    [(); 2].map(|()| self.tensor_region(scope.inner(&[]), count, "scf.yield "));
                format!(
                    "scf.if {} -> ({types}) {{\n{then}}} else {{\n{otherwise}}}",
                    self.condition()
                )
            }
            4 => {
                let (goes_on, next) = (self.name(), self.name());
                let test = self.tensor_region(
                    scope.inner(&first),
                    count,
                    &format!("scf.condition({goes_on}) "),
                );
                let body = self.tensor_region(scope.inner(&second), count, "scf.yield ");
                // The counter goes last in each list.
                let with_counter = |region: String, name: &str| {
                    let (passed, types) = region.rsplit_once(" : ").unwrap();
                    format!("{passed}, {name} : {}, index\n", types.trim_end())
                };
                format!(
                    "scf.while ({bound}, {counter} = {zero}) : ({types}, index) -> ({types}, index) {{\n\
                     {goes_on} = arith.cmpi slt, {counter}, {trips} : index\n{}}} do {{\n\
                     ^bb0({}, {later}: index):\n{next} = arith.addi {later}, {one} : index\n{}}}",
                    with_counter(test, &counter),
                    declared(&second),
                    with_counter(body, &next),
                )
            }
            5 => {
                let (goes_on, next) = (self.name(), self.name());
                let body = self.tensor_region(
                    scope.inner(&first),
                    count,
                    &format!("cf.br ^head({next}, "),
                );
                let (passed, _) = body.rsplit_once(" : ").unwrap();
                let (head, exit) = (
                    format!("^head({counter}: index, {})", declared(&first)),
                    join(&first),
                );
                format!(
                    "scf.execute_region -> ({types}) {{\ncf.br ^head({zero}, {} : index, {types})\n\
                     {head}:\n{goes_on} = arith.cmpi slt, {counter}, {trips} : index\n\
                     cf.cond_br {goes_on}, ^body, ^exit\n\
                     ^body:\n{next} = arith.addi {counter}, {one} : index\n{passed} : index, {types})\n\
                     ^exit:\nscf.yield {exit} : {types}\n}}",
                    join(initial),
                )
            }
            _ => {
                let callee = format!("@p{}_{}", self.seed, self.names);
                let own = Scope {
                    live: first.clone(),
                    has_pools: false,
                    ..scope.inner(&[])
                };
                let body = self.tensor_region(own, count, "return ");
                let parameters = join(first.iter().map(|name| {
                    let promise = if self.chance(35) {
                        " {bufferization.writable = true}"
                    } else {
                        ""
                    };
                    format!("{name}: {}{promise}", scope.ty())
                }));
                self.callees += &format!(
                    "func.func private {callee}(%zero: i64, {parameters}) -> ({types}) {{\n{body}}}\n"
                );
                format!(
                    "func.call {callee}(%zero, {}) : (i64, {types}) -> ({types})",
                    join(initial)
                )
            }
        };
        let results = count + usize::from(operation.starts_with("scf.while"));
        self.values(results, operation)[..count].into()
    }
}
