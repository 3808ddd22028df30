//! Functions that mix every kind of step, for the tests that run machine code.

use dialects::Type;

use super::program::{Program, generate, signature};
use crate::{
    SourceLoc,
    cfg::Block,
    ir::{
        Builder, CallSite, Callee, Function, Linkage, MemoryEffect, Module, Opcode, Position,
        SymbolId, SymbolKind, Value,
    },
    tests::{Case, symbol},
};

pub fn case(seed: u64) -> Case {
    // Without libm, whose last bits differ from one machine to another.
    let (function, buffer) = generate(seed, false, |program| {
        program.has_libatomic = true;
        program.mixed_steps();
    });
    let mut module = Module::default();
    let entry = symbol("entry", SymbolKind::Function, Linkage::External);
    let entry = module.symbols.push(entry);
    for site in function.calls.values() {
        // Weak, so that it is not inlined.
        let name = format!("reverse{seed}_{}", module.symbols.len());
        let callee = symbol(&name, SymbolKind::Function, Linkage::Weak);
        let callee = module.symbols.push(callee);
        module.functions.push(reverser(callee, site));
    }
    module.functions.push(function);
    Case {
        module,
        entry,
        arguments: vec![buffer],
    }
}

/// The function for `site` to call, which returns its last parameters in reverse.
pub fn reverser(symbol: SymbolId, site: &CallSite) -> Function {
    let mut function = Function::new(symbol, site.signature.clone());
    let mut build = Builder::new(&mut function, Position::End(Block::ENTRY), SourceLoc(1));
    let mut values: Vec<Value> = ((0..).zip(&site.signature.parameters))
        .map(|(index, parameter)| build.emit(Opcode::Parameter(index), parameter.ty, &[]))
        .collect();
    values.reverse();
    build.terminate(Opcode::Return, &values[..site.signature.results.len()], &[]);
    function
}

impl Program<'_> {
    fn mixed_steps(&mut self) {
        self.unobserved = Some(Vec::new());
        let mut ty = self.usual_type();
        for _ in 0..self.pick(&[1, 3, 6, 12]) {
            self.any_step(ty);
            ty = match self.results.last() {
                Some(&last) if self.rng.u32(..5) > 0 => self.build.ty(last),
                _ => self.usual_type(),
            };
        }
        let late = self.unobserved.take().into_iter().flatten();
        for value in late.chain(self.results.last().copied()) {
            self.observe(value);
        }
    }

    /// Any type, but often one that fills a register, where selection has most patterns.
    fn usual_type(&mut self) -> Type {
        use Type as T;
        let scalar = self.pick(&[T::I8, T::I16, T::I32, T::I64, T::F32, T::F64]);
        match self.rng.u32(..4) {
            0 => scalar,
            1 => scalar.vector(128 / scalar.bits()),
            _ => self.any_type(),
        }
    }

    fn any_step(&mut self, ty: Type) {
        match self.rng.u32(..32) {
            0..5 => self.conversion_step(ty),
            5..7 => self.select_step(ty),
            7 => self.bitcast_step(ty),
            8 => self.control_step(ty),
            9 => self.call_step(ty),
            10 if self.rng.bool() => self.bulk_step(),
            10 => self.atomic_step(),
            11..15 if ty.is_vector() => self.lane_step(ty),
            15 | 16 if ty.is_vector() => self.reduction_step(ty),
            17 if ty.is_vector() => self.masked_step(ty),
            _ if ty.is_float() => self.float_step(ty),
            18 => self.division_step(ty),
            _ => self.integer_step(ty),
        }
    }

    /// Calls a [`reverser`], whose symbol follows those of the earlier calls.
    pub fn call_step(&mut self, ty: Type) {
        let mut types = vec![ty];
        for _ in 0..self.pick(&[0, 2, 2, 12]) {
            types.push(self.usual_type());
        }
        let arguments: Vec<Value> = types.iter().map(|&ty| self.value(ty)).collect();
        let count = self.rng.usize(1..=types.len());
        let results: Vec<Type> = types.iter().rev().take(count).copied().collect();
        let site = CallSite {
            callee: Callee::Symbol(SymbolId::from_u32(1 + self.build.calls.len() as u32)),
            signature: signature(&types, &results),
            memory: MemoryEffect::None,
            marks: Default::default(),
        };
        for result in self.build.call(site, &arguments) {
            self.observe(result);
        }
    }
}
