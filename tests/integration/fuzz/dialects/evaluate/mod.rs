//! An evaluator for upstream's dialects, written from their documentation.
//!
//! It shares nothing with the compiler but MLIR's parser, and does everything in the plainest way:
//! one element at a time, with every index checked. Undefined behaviour is an error.

mod arith;
mod control;
mod linalg;
mod memory;
mod syntax;
mod tensor;
mod transfers;
mod values;
mod vector;

use std::{collections::HashMap, fmt};

use anyhow::{Context, Result, bail};
use melior::ir::Module;

use memory::Memory;
use syntax::{Block, Id, Op};
pub use values::{Array, Element, Value, View, points};

/// The documentation allows more than one result, so the program proves nothing.
#[derive(Debug)]
pub struct Unspecified(&'static str);

impl fmt::Display for Unspecified {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is unspecified", self.0)
    }
}

impl std::error::Error for Unspecified {}

/// The functions of a module, by name.
pub struct Functions<'m>(HashMap<String, Op<'m>>);

impl<'m> Functions<'m> {
    pub fn of(module: &'m Module) -> Self {
        let functions = Op::of_module(module).block(0).operations();
        Self(
            functions
                .map(|each| (each.symbol("sym_name"), each))
                .collect(),
        )
    }
}

pub struct Evaluator<'m> {
    functions: &'m Functions<'m>,
    pub memory: Memory,
    values: HashMap<Id, Value>,
    /// The counters of each `linalg` operation that is running.
    counters: Vec<Vec<i64>>,
}

impl<'m> Evaluator<'m> {
    pub fn new(functions: &'m Functions<'m>) -> Self {
        Self {
            functions,
            memory: Memory::default(),
            values: HashMap::new(),
            counters: Vec::new(),
        }
    }

    /// No function may call itself.
    pub fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let function = *self.functions.0.get(name).context("no such function")?;
        self.region(function, 0, arguments)
    }

    /// Runs a region, and returns the operands of the terminator that leaves it.
    fn region(&mut self, owner: Op, index: usize, mut arguments: Vec<Value>) -> Result<Vec<Value>> {
        let mut block = owner.block(index);
        loop {
            let exit = self.block(block, arguments)?;
            (block, arguments) = match exit.name() {
                "cf.br" => (exit.successor(0), self.operands(exit)),
                "cf.cond_br" => {
                    let mut groups = self.groups(exit);
                    let taken = usize::from(groups[0][0].integer()? == 0);
                    (exit.successor(taken), groups.swap_remove(1 + taken))
                }
                _ => return Ok(self.operands(exit)),
            };
        }
    }

    /// Runs all of a block but its terminator, which it returns.
    fn block<'b>(&mut self, block: Block<'b>, arguments: Vec<Value>) -> Result<Op<'b>> {
        self.values.extend(block.arguments().zip(arguments));
        for op in block.operations() {
            if op.is_last() {
                return Ok(op);
            }
            let results = self.operation(op, None).with_context(|| op.place())?;
            self.values.extend(op.results().zip(results));
        }
        bail!("the block is empty")
    }

    /// `mask` is that of a `vector.mask` around the operation.
    fn operation(&mut self, op: Op, mask: Option<&Array>) -> Result<Vec<Value>> {
        let (dialect, name) = op.name().split_once('.').context("it has no dialect")?;
        let operands = self.operands(op);
        let one = |value: Result<Value>| Ok(vec![value?]);
        match dialect {
            "arith" => one(arith::evaluate(op, name, &operands)),
            "func" => self.call(&op.symbol("callee"), operands),
            "scf" => self.scf(op, name, operands),
            "affine" => self.affine(op, name, operands),
            "memref" => self.memref(op, name, &operands),
            "tensor" | "bufferization" => self.tensor(op, name, &operands),
            "linalg" => self.linalg(op, name, operands),
            "vector" => self.vector(op, name, &operands, mask),
            _ => bail!("the evaluator lacks this dialect"),
        }
    }

    fn operands(&self, op: Op) -> Vec<Value> {
        op.operands().map(|id| self.values[&id].clone()).collect()
    }

    /// The operands, in the groups that the operation's definition names.
    fn groups(&self, op: Op) -> Vec<Vec<Value>> {
        let mut operands = self.operands(op).into_iter();
        let sizes = op.integers("operandSegmentSizes").into_iter();
        sizes
            .map(|size| operands.by_ref().take(size as usize).collect())
            .collect()
    }
}
