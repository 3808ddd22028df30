//! The `gpu` dialect, rewritten to the dialects that CPUs use too, and to `rocdl`.
//!
//! It runs ahead of all other lowering. Upstream's version calls a device library for sizes and
//! for maths, and this one needs none.

mod functions;
mod ids;
pub mod modules;
mod reductions;
mod shuffles;

use melior::ir::{OperationRef, Type, ValueLike, operation::OperationLike, r#type::IntegerType};

use super::{build::Builder, expand::rewrite};
use crate::{
    ops::structure,
    walk::properties::{Operand, Properties},
};

/// Builds in place of one operation, for waves of `size` lanes.
#[derive(Clone, Copy)]
struct Wave<'c> {
    b: Builder<'c>,
    size: u32,
    /// The operation's place among those that are rewritten.
    number: usize,
}

type Expansion = for<'c> fn(Wave<'c>) -> Option<()>;

fn expansion(name: &str) -> Option<Expansion> {
    Some(match name {
        "gpu.func" => functions::function,
        "gpu.return" => functions::return_from_function,
        "gpu.dynamic_shared_memory" => functions::dynamic_shared_memory,
        "gpu.barrier" | "amdgpu.lds_barrier" => barrier,
        "gpu.shuffle" => shuffles::shuffle,
        "gpu.rotate" => shuffles::rotate,
        "gpu.subgroup_broadcast" => shuffles::broadcast,
        "gpu.subgroup_reduce" => reductions::subgroup_reduce,
        "gpu.all_reduce" => reductions::all_reduce,
        "memref.alloca" => functions::hoist_allocation,
        "cf.assert" => trap_unless,
        _ if ids::is_query(name) => ids::query,
        _ => return None,
    })
}

/// Whether [`run`] deals with operations of this name.
pub fn is_lowered(name: &str) -> bool {
    name == "gpu.yield" || expansion(name).is_some()
}

/// Rewrites `operations`, in which each comes before its contents.
pub fn run(operations: &[OperationRef], size: u32) {
    // The ends of reductions are gone before their turn, so names are read first.
    let planned = |&operation| Some((operation, expansion(structure::name(operation))?));
    let plan: Vec<_> = operations.iter().filter_map(planned).collect();
    for &function in operations
        .iter()
        .filter(|&&each| structure::name(each) == "func.func")
    {
        functions::mark_kernel(function);
    }
    for (number, (operation, expansion)) in plan.into_iter().enumerate() {
        rewrite(operation, |b| expansion(Wave { b, size, number }));
    }
}

fn barrier(w: Wave) -> Option<()> {
    w.barrier();
    w.b.replace(&[]);
    Some(())
}

/// There is nothing to print the message with.
fn trap_unless(Wave { b, .. }: Wave) -> Option<()> {
    let choice = b.create_with_regions("scf.if", &[b.root.input(0)], &[], &[], &[&[], &[]]);
    for (region, names) in [&["scf.yield"][..], &["llvm.intr.trap", "scf.yield"]]
        .into_iter()
        .enumerate()
    {
        b.fill(choice, region, |_| {
            for name in names {
                b.create(name, &[], &[], &[]);
            }
        });
    }
    b.replace(&[]);
    Some(())
}

/// LLVM wants the stack in the private address space.
pub fn allocate_privately(b: Builder) -> Option<()> {
    let (flat, private) = (b.root.output().r#type(), b.parse_type("!llvm.ptr<5>"));
    (flat != private).then(|| {
        let operands: Vec<_> = b.root.operands().collect();
        let place = b.copy(b.root, &operands, &[private]).output();
        b.replace(&[b.value("llvm.addrspacecast", &[place], flat)]);
    })
}

/// The numbers of `arith.cmpi`'s predicates.
const EQ: u8 = 0;
const NE: u8 = 1;
const ULT: u8 = 6;

impl<'c> Wave<'c> {
    /// A name for a symbol that the operation needs.
    fn fresh_name(self, purpose: &str) -> String {
        format!("__rust_opt.{}.{purpose}", self.number)
    }

    fn int_type(self, bits: u32) -> Type<'c> {
        IntegerType::new(self.b.context, bits).into()
    }

    /// An `i32`.
    fn word(self, number: i64) -> Operand<'c> {
        self.b.bits(self.int_type(32), (number as u32).into())
    }

    fn barrier(self) {
        self.b.create("rocdl.barrier", &[], &[], &[]);
    }

    fn to_index(self, word: Operand<'c>) -> Operand<'c> {
        (self.b).value("arith.index_castui", &[word], Type::index(self.b.context))
    }
}
