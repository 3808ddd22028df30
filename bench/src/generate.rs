//! Writes seeded LLVM IR modules of numeric code, for compile time and its growth.

use std::{
    collections::VecDeque,
    fmt::{Display, Write},
};

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ModuleShape {
    /// Many loops of 40 to 250 instructions: the usual input.
    Kernels,
    /// One straight-line block: a fully unrolled kernel.
    Block,
    /// One sum of products: a long FMA chain.
    Chain,
    /// A long run of if/else diamonds.
    Branches,
}

/// The size of the module that the headline figure is measured on.
pub const USUAL_SIZE: usize = 50_000;

/// A module of roughly `size` instructions. For a GPU, its functions are kernels.
pub fn module(shape: ModuleShape, size: usize, seed: u64, is_gpu: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let (mut text, mut written) = (String::new(), 0);
    while written < size {
        let (ty, flags) = match shape {
            ModuleShape::Kernels => (
                ["float", "double", "<4 x float>"][random.usize(..3)],
                ["", "contract ", "fast "][random.usize(..3)],
            ),
            _ => ("float", "fast "),
        };
        let mut writer = Writer {
            random: &mut random,
            ty,
            flags,
            pointer: if is_gpu { "ptr addrspace(1)" } else { "ptr" },
            lines: vec!["entry:".into()],
            live: VecDeque::new(),
            index: "%first".into(),
            span: size,
        };
        if is_gpu {
            let lane = writer.value("call i32 @llvm.amdgcn.workitem.id.x()");
            writer.index = writer.value(format!("zext i32 {lane} to i64"));
        }
        match shape {
            ModuleShape::Kernels => writer.kernel(),
            ModuleShape::Block => writer.block(size),
            ModuleShape::Chain => writer.chain(size),
            ModuleShape::Branches => writer.branches(size),
        }
        let convention = if is_gpu { "amdgpu_kernel " } else { "" };
        let (pointer, body) = (writer.pointer, writer.lines.join("\n"));
        let _ = writeln!(
            text,
            "define {convention}void @kernel{written}({pointer} %out, {pointer} %a, {pointer} %b, \
             i64 %first, i64 %n) {{\n{body}\n  ret void\n}}\n"
        );
        written += writer.lines.len();
    }
    text
}

/// Writes one function's body.
struct Writer<'a> {
    random: &'a mut Rng,
    ty: &'static str,
    flags: &'static str,
    pointer: &'static str,
    lines: Vec<String>,
    /// The values that nothing has used up yet, oldest first.
    live: VecDeque<String>,
    /// Loads read up to `span` elements past `index`.
    index: String,
    span: usize,
}

impl Writer<'_> {
    fn kernel(&mut self) {
        let first = std::mem::replace(&mut self.index, "%i".into());
        self.span = 64;
        self.statement("br label %loop");
        self.label("loop");
        self.statement(format!("%i = phi i64 [{first}, %entry], [%next, %loop]"));
        self.live = (0..self.random.usize(3..9)).map(|_| self.load()).collect();
        for _ in 0..self.random.usize(5..65) {
            self.step();
        }
        self.store_live();
        self.statement("%next = add nsw i64 %i, 64");
        self.statement("%more = icmp slt i64 %next, %n");
        self.statement("br i1 %more, label %loop, label %done");
        self.label("done");
    }

    fn block(&mut self, size: usize) {
        self.live = (0..40).map(|_| self.load()).collect();
        while self.lines.len() < size {
            self.step();
        }
        self.store_live();
    }

    fn chain(&mut self, size: usize) {
        let product = |this: &mut Self| {
            let (a, b) = (this.load(), this.load());
            this.binary("fmul", &a, &b)
        };
        let mut total = product(self);
        while self.lines.len() < size {
            let term = product(self);
            total = self.binary("fadd", &total, &term);
        }
        let total = self.with_constant("fadd", &total);
        self.store(&total, 0);
    }

    fn branches(&mut self, size: usize) {
        let (ty, mut value) = (self.ty, self.load());
        while self.lines.len() < size {
            let (k, limit) = (self.lines.len(), self.constant());
            let less = self.value(format!("fcmp olt {ty} {value}, {limit}"));
            self.statement(format!("br i1 {less}, label %then{k}, label %else{k}"));
            self.label(format!("then{k}"));
            let factor = self.load();
            let taken = self.binary("fmul", &value, &factor);
            self.store(&taken, k);
            self.statement(format!("br label %join{k}"));
            self.label(format!("else{k}"));
            let other = self.with_constant("fadd", &value);
            self.statement(format!("br label %join{k}"));
            self.label(format!("join{k}"));
            value = self.value(format!("phi {ty} [{taken}, %then{k}], [{other}, %else{k}]"));
        }
        self.store(&value, 0);
    }

    /// Uses up the oldest live value, so that nothing is dead.
    fn step(&mut self) {
        let ty = self.ty;
        let a = self.live.pop_front().expect("each step leaves a value");
        let [b, c] = [(); 2].map(|()| self.live[self.random.usize(..self.live.len())].clone());
        let operations = ["fadd", "fsub", "fmul"];
        let new = match self.random.u32(..100) {
            ..30 => {
                let factor = self.load();
                let product = self.binary("fmul", &a, &factor);
                self.binary("fadd", &product, &b)
            }
            30..50 => {
                let product = self.binary("fmul", &a, &b);
                let operation = operations[self.random.usize(..2)];
                self.binary(operation, &product, &c)
            }
            50..65 => {
                let product = self.with_constant("fmul", &a);
                self.binary("fadd", &product, &b)
            }
            65..75 => {
                let suffix = match ty {
                    "float" => "f32",
                    "double" => "f64",
                    _ => "v4f32",
                };
                let a = self.value(format!("fneg {ty} {a}"));
                self.value(format!(
                    "call {ty} @llvm.fma.{suffix}({ty} {a}, {ty} {b}, {ty} {c})"
                ))
            }
            75..85 => {
                let mask = if self.is_vector() { "<4 x i1>" } else { "i1" };
                let less = self.value(format!("fcmp olt {ty} {a}, {b}"));
                self.value(format!("select {mask} {less}, {ty} {c}, {ty} {a}"))
            }
            _ => {
                let operation = operations[self.random.usize(..3)];
                self.binary(operation, &a, &b)
            }
        };
        self.live.push_back(new);
    }

    fn is_vector(&self) -> bool {
        self.ty.starts_with('<')
    }

    fn label(&mut self, name: impl Display) {
        self.lines.push(format!("{name}:"));
    }

    fn statement(&mut self, text: impl Display) {
        self.lines.push(format!("  {text}"));
    }

    fn value(&mut self, text: impl Display) -> String {
        let name = format!("%v{}", self.lines.len());
        self.statement(format!("{name} = {text}"));
        name
    }

    fn binary(&mut self, operation: &str, a: &str, b: &str) -> String {
        self.value(format!("{operation} {}{} {a}, {b}", self.flags, self.ty))
    }

    fn with_constant(&mut self, operation: &str, a: &str) -> String {
        let constant = self.constant();
        self.binary(operation, a, &constant)
    }

    fn constant(&mut self) -> String {
        let number = f64::from(self.random.u32(3..200)) / 8.0;
        if self.is_vector() {
            format!("splat (float {number:.3})")
        } else {
            format!("{number:.3}")
        }
    }

    /// A pointer operand, with its type.
    fn address(&mut self, base: &str, offset: usize) -> String {
        let (ty, pointer) = (self.ty, self.pointer);
        let at = self.value(format!("add nsw i64 {}, {offset}", self.index));
        let address = self.value(format!(
            "getelementptr inbounds {ty}, {pointer} {base}, i64 {at}"
        ));
        format!("{pointer} {address}")
    }

    fn load(&mut self) -> String {
        let base = if self.random.bool() { "%a" } else { "%b" };
        let offset = self.random.usize(..self.span);
        let address = self.address(base, offset);
        self.value(format!("load {}, {address}, align 4", self.ty))
    }

    fn store(&mut self, value: &str, offset: usize) {
        let address = self.address("%out", offset);
        self.statement(format!("store {} {value}, {address}, align 4", self.ty));
    }

    fn store_live(&mut self) {
        for (offset, value) in std::mem::take(&mut self.live).iter().enumerate() {
            self.store(value, offset);
        }
    }
}
