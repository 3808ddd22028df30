//! One look at every operation: what is refused, what needs lowering, and what needs a mark.

use melior::ir::{BlockLike, TypeLike, ValueLike, operation::OperationLike};
use rustc_hash::FxHashMap;

use super::{GLOBAL, GROWS_STACK, NEEDS_LOWERING, USES_STACK, globals::Names};
use crate::{
    failure::{Reported, refusal, report},
    lower::{
        Options,
        build::{Builder, set_attribute},
        gpu,
        guards::GUARD,
        memref::{is_fixed, is_scope},
        table::Rule,
        types::{array, converted, fits_pointer, function_parts, is_memref, sizes},
    },
    ops::{
        NameTable, Parts,
        properties::{Operation, Properties},
        structure,
    },
    stack::{MAX_NESTING, check_nesting},
};

const SYMBOLS: [&str; 2] = ["func.func", "memref.global"];

#[derive(Default)]
pub struct Survey<'c> {
    /// The operations of the module that are replaced or dropped.
    pub symbols: Vec<Operation<'c>>,
    /// Those that stay, but hold operations to lower.
    mixed: Vec<Operation<'c>>,
    /// Whether it holds a dialect whose translation to LLVM IR is seldom needed.
    pub has_guests: bool,
    needs: Vec<(Operation<'c>, Need)>,
}

/// What an operation asks of its surroundings.
#[derive(Clone, Copy)]
enum Need {
    /// A global for the string in this property, if it has one.
    Text(&'static str),
    Stack,
    /// Room for a descriptor, if it gives an unranked memref.
    Descriptor,
    /// To be at the start of its function. Equal queries then merge, and no store comes first.
    Start,
    /// On a GPU, declarations of `malloc` and `free`, which the user links in.
    Heap,
    PartialResults,
    DynamicLocal,
    /// Descriptors, since nothing says how the callee takes memrefs.
    NoBarePointers,
}

fn need(name: &str) -> Option<Need> {
    Some(match name {
        "cf.assert" => Need::Text("msg"),
        "vector.print" => Need::Text("stringLiteral"),
        "memref.alloca" => Need::Stack,
        "memref.cast" | "memref.reshape" | "func.call" => Need::Descriptor,
        "memref.alloc" | "memref.dealloc" | "memref.realloc" => Need::Heap,
        "gpu.all_reduce" => Need::PartialResults,
        "gpu.dynamic_shared_memory" => Need::DynamicLocal,
        "func.call_indirect" => Need::NoBarePointers,
        _ if gpu::is_query(name) => Need::Start,
        _ => return None,
    })
}

/// Whether the module must change before the back end can read it.
pub fn has_work(module: Operation) -> bool {
    let rules = NameTable::new();
    let is_left = |operation| !is_finished(operation, rules.get(operation, Rule::named));
    structure::nested(module).any(|(operation, _)| is_left(operation))
}

/// Whether a module for a CPU may hold operations of this name.
pub fn is_lowered(name: &str) -> bool {
    SYMBOLS.contains(&name)
        || !matches!(
            Rule::named(name),
            Rule::Refused | Rule::Gpu(_) | Rule::Translated
        )
}

fn is_finished(operation: Operation, rule: Rule) -> bool {
    match rule {
        Rule::Native | Rule::Branch(_) | Rule::Translated => true,
        Rule::Own(_) => {
            let ty = operation.output().r#type();
            !ty.is_vector() || sizes(ty).len() == 1
        }
        _ => false,
    }
}

fn is_symbol(operation: Operation) -> bool {
    let name = structure::name(operation);
    SYMBOLS.contains(&name) || name == "gpu.func" || is_schedule(operation)
}

/// Whether it is a script for the `transform` dialect, or a module that holds nothing else.
fn is_schedule(operation: Operation) -> bool {
    let is_script = |operation| structure::name(operation).starts_with("transform.");
    is_script(operation)
        || structure::name(operation) == "builtin.module"
            && structure::children(operation).all(is_script)
}

fn is_accepted(operation: Operation, rule: Rule, options: &Options) -> bool {
    match rule {
        Rule::Refused => false,
        Rule::Gpu(_) => options.wave_size.is_some(),
        // A launch takes its arguments as `gpu-to-llvm` leaves them.
        Rule::Translated if structure::name(operation) == "gpu.launch_func" => {
            let mut types = operation.operands().map(|operand| operand.r#type());
            options.builds_llvm && !types.any(|ty| ty.is_index() || is_memref(ty))
        }
        Rule::Translated => options.builds_llvm,
        _ => true,
    }
}

impl<'c> Survey<'c> {
    pub fn of(module: Operation<'c>, options: &Options) -> Result<Self, Reported> {
        let (mut survey, table) = (Self::default(), NameTable::new());
        let classify = |operation| table.get(operation, |name| (Rule::named(name), need(name)));
        let refuse = |operation| report(operation, &refusal(structure::name(operation)));
        for symbol in structure::children(module) {
            let is_replaced = is_symbol(symbol);
            let is_fine = match classify(symbol).0 {
                _ if structure::name(symbol) == "gpu.func" => options.wave_size.is_some(),
                rule @ (Rule::Native | Rule::Translated) => is_accepted(symbol, rule, options),
                _ => is_replaced,
            };
            if !is_fine {
                return Err(refuse(symbol));
            }
            survey.has_guests |= matches!(classify(symbol).0, Rule::Translated);
            let (mut is_mixed, is_code) = (symbol.has_attribute(GUARD), !is_schedule(symbol));
            for (operation, depth) in structure::nested(symbol).take_while(|_| is_code) {
                let (rule, need) = classify(operation);
                if !is_accepted(operation, rule, options) {
                    return Err(refuse(operation));
                } else if depth >= MAX_NESTING {
                    check_nesting(module)?;
                }
                survey.has_guests |= matches!(rule, Rule::Translated);
                is_mixed |= !is_finished(operation, rule);
                survey.needs.extend(need.map(|need| (operation, need)));
            }
            match is_replaced {
                true => survey.symbols.push(symbol),
                false => survey.mixed.extend(is_mixed.then_some(symbol)),
            }
        }
        Ok(survey)
    }

    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty() && self.mixed.is_empty()
    }

    /// Meets the needs, once every function is an `llvm.func`.
    pub fn mark(self, options: &Options, names: &mut Names<'c>) -> Result<(), Reported> {
        for symbol in self.mixed {
            set_attribute(symbol, NEEDS_LOWERING, Builder::before(symbol).unit());
        }
        let (mut texts, is_on_gpu) = (FxHashMap::default(), options.wave_size.is_some());
        for (operation, need) in self.needs {
            let b = Builder::before(operation);
            let global = match need {
                // A GPU's assertions print nothing.
                Need::Text("msg") if is_on_gpu => None,
                Need::Text(property) => operation.text(property).map(|text| {
                    *texts
                        .entry(text)
                        .or_insert_with(|| names.text(operation, text))
                }),
                Need::PartialResults => {
                    let ty = converted(operation.output().r#type())
                        .map_err(|message| report(operation, &message))?;
                    let count = options.wave_size.map_or(0, gpu::partial_results);
                    Some(names.local(operation, array(ty, count), None, true))
                }
                Need::DynamicLocal => {
                    Some(names.local(operation, array(b.integer(8), 0), None, false))
                }
                Need::Heap => {
                    if is_on_gpu {
                        names.declare(operation, "malloc", b.integer(64), Some(b.pointer(0)));
                        names.declare(operation, "free", b.pointer(0), None);
                    }
                    None
                }
                Need::Stack => {
                    mark_stack(operation, !is_fixed(operation, is_on_gpu));
                    None
                }
                Need::Descriptor => {
                    if operation
                        .results()
                        .any(|result| result.r#type().is_unranked_mem_ref())
                    {
                        mark_stack(operation, false);
                    }
                    None
                }
                Need::Start => {
                    move_to_start(operation);
                    None
                }
                Need::NoBarePointers => {
                    let types = function_parts(operation.input(0).r#type()).concat();
                    if options.bare_pointers && types.into_iter().any(fits_pointer) {
                        return Err(report(
                            operation,
                            "an indirect call cannot pass bare pointers",
                        ));
                    }
                    None
                }
            };
            if let Some(global) = global {
                set_attribute(operation, GLOBAL, global);
            }
        }
        Ok(())
    }
}

fn mark_stack(user: Operation, grows: bool) {
    let unit = Builder::before(user).unit();
    let is_inside = |&owner: &Operation| structure::name(owner) != "llvm.func";
    let owners = || structure::ancestors(user).skip(1).take_while(is_inside);
    for owner in owners().take_while(|owner| !owner.has_attribute(USES_STACK)) {
        set_attribute(owner, USES_STACK, unit);
    }
    if let Some(scope) = owners()
        .take_while(|_| grows)
        .find(|&owner| is_scope(structure::name(owner)))
    {
        set_attribute(scope, GROWS_STACK, unit);
    }
}

fn move_to_start(operation: Operation) {
    let first = structure::enclosing_function(operation)
        .and_then(|function| function.entry_of(0)?.first_operation());
    if let Some(first) = first.filter(|&first| first != operation) {
        // SAFETY: both are alive, and the operation has no operands.
        unsafe { mlir_sys::mlirOperationMoveBefore(operation.to_raw(), first.to_raw()) };
    }
}
