//! The questions that shared code asks a target.

use dialects::{Type, rules::Costs};

use crate::{
    Result,
    emit::Assembler,
    ir::{self, Symbols},
    legalize::Legality,
    mir::{self, Inst, InstructionInfo, RegisterFile},
    optimize::Tuning,
    subtarget::Subtarget,
};

/// How users and LLVM name a target.
#[derive(Debug)]
pub struct Identity {
    pub name: &'static str,
    pub summary: &'static str,
    pub triple: &'static str,
    /// The ways to spell the first part of the triple.
    pub architectures: &'static [&'static str],
    pub cpu: &'static str,
    pub data_layout: &'static str,
    /// Whether it runs kernels, and only on the CPU that it names.
    pub is_gpu: bool,
}

impl Identity {
    pub(crate) fn serves(&self, triple: &str, cpu: Option<&str>) -> bool {
        let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
        let is_known = self.architectures.contains(&architecture);
        if !self.is_gpu {
            return is_known && is_usual_system(system);
        }
        // The newer spelling names a family or one chip, as `amdgpu9.42` does gfx942.
        let stem = (architecture.strip_prefix("amdgpu"))
            .map(|version| format!("gfx{}", version.replace('.', "")));
        cpu.or(stem.as_deref()) == Some(self.cpu)
            && stem
                .as_ref()
                .map_or(is_known, |stem| self.cpu.starts_with(stem))
    }
}

/// Whether the rest of a CPU's triple means ELF, with 64-bit pointers and the usual convention.
fn is_usual_system(rest: &str) -> bool {
    const SYSTEMS: [&str; 3] = ["linux", "freebsd", "netbsd"];
    const USUAL: &str = " unknown none pc elf eabi gnu gnueabi gnueabihf musl android ohos";
    let versionless = |part| str::trim_end_matches(part, |c: char| c.is_ascii_digit() || c == '.');
    let parts: Vec<&str> = rest.split('-').map(versionless).collect();
    // Anything may stand before a system, as its vendor.
    let system = parts.iter().position(|part| SYSTEMS.contains(part));
    let others = &parts[system.map_or(0, |index| index + 1)..];
    (others.iter()).all(|part| USUAL.split(' ').any(|usual| usual == *part))
}

/// A machine to compile for. The methods come in the order that the pipeline needs them.
pub trait Target: Tuning + Legality + Assembler + Sync {
    fn identity(&self) -> &Identity;

    /// For a CPU, which processor it is.
    fn subtarget(&self) -> Option<&Subtarget> {
        None
    }

    /// For a GPU, the same one with LLVM's feature `cumode` on or off.
    fn with_one_compute_unit(&self, _is_one: bool) -> Option<&'static dyn Target> {
        None
    }

    /// For a GPU, the feature that overrides each function's own, as LLVM spells it.
    fn chosen_feature(&self) -> Option<&'static str> {
        None
    }

    /// The size of C's `va_list`.
    fn variadic_list_bytes(&self) -> u32 {
        8
    }

    /// For the interpreter: a `va_list` whose arguments are all on the stack, from `address` on.
    fn variadic_list_for_stack(&self, address: u64) -> Vec<u8> {
        let mut list = address.to_le_bytes().to_vec();
        list.resize(self.variadic_list_bytes() as usize, 0);
        list
    }

    /// The alignment of an unnamed argument on the stack.
    fn variadic_alignment(&self, ty: Type) -> u32 {
        if ty.is_vector() { ty.bytes().max(8) } else { 8 }
    }

    /// Advances a `va_list` past an argument of 4 to 16 bytes, and gives that argument's address.
    /// By default the list is a pointer into doublewords.
    fn next_variadic(&self, b: &mut ir::Builder, list: ir::Value, ty: Type) -> ir::Value {
        let (access, size) = (ir::Access::default(), ty.bytes().max(8));
        let next = b.load(Type::I64, list, access);
        let address = b.align_up(next, self.variadic_alignment(ty));
        let after = b.offset(address, size.into());
        b.store(list, after, access);
        address
    }

    /// How many threads run in step.
    fn subgroup_size(&self) -> u32 {
        1
    }

    /// The instruction that an intrinsic stands for, by its name without prefix or types, or why
    /// this machine lacks it.
    fn intrinsic(&self, _name: &str) -> Option<std::result::Result<ir::Intrinsic, String>> {
        None
    }

    /// What float arithmetic costs, for the rewrite rules.
    fn costs(&self) -> &dyn Costs;

    /// Looks at the whole module once its functions are inlined, before each goes its own way.
    fn prepare_module(&self, _module: &mut ir::Module) -> Result<()> {
        Ok(())
    }

    /// Reshapes an optimized function before it is legalized. Returns whether it changed.
    fn prepare(&self, _function: &mut ir::Function) -> bool {
        false
    }

    /// Writes out legal operations that take a sequence, so that its parts can be merged and
    /// hoisted. Returns whether it did.
    fn expand(&self, _function: &mut ir::Function) -> bool {
        false
    }

    fn instructions(&self) -> &'static [InstructionInfo];

    fn registers(&self) -> &'static RegisterFile;

    /// Chooses instructions for a legal function, through [`crate::select::select`].
    fn select(&self, function: &mut ir::Function, symbols: &Symbols) -> Result<mir::Function>;

    /// How many instructions can start in one cycle.
    fn issue_width(&self) -> u8 {
        self.subtarget().map_or(1, |cpu| cpu.core.issue_width)
    }

    /// Whether instructions start in program order, so that only the scheduler can hide latency.
    fn is_in_order(&self) -> bool {
        self.subtarget().is_some_and(|cpu| cpu.core.is_in_order)
    }

    /// Whether an out-of-order core sees so few instructions ahead, for its latencies, that the
    /// scheduler should interleave the chains of a long loop.
    fn has_short_window(&self) -> bool {
        self.subtarget()
            .is_some_and(|cpu| cpu.core.has_short_window)
    }

    /// Where using fewer registers lets more waves run: the choices that a function has, the most
    /// waves first.
    fn occupancies(&self, _function: &mir::Function) -> Vec<mir::Occupancy> {
        Vec::new()
    }

    /// Reverses the condition of a branch whose last operand is its target, if that can be done.
    fn invert_branch(&self, function: &mut mir::Function, branch: &mut Inst) -> bool;

    /// Where the prologue finds or puts the return address, if that register is allocated too.
    fn return_address_register(&self) -> Option<mir::PhysReg> {
        None
    }

    /// Lays out the frame, and replaces every pseudo-instruction and slot in allocated code.
    fn finish(&self, function: &mut mir::Function, symbols: &Symbols) -> Result<()>;
}

/// Each step of the pipeline is given only its own questions.
impl dyn Target + '_ {
    /// What addresses and loops cost, for the optimizer.
    pub fn tuning(&self) -> &dyn Tuning {
        self
    }

    /// What `select` accepts.
    pub fn legality(&self) -> &dyn Legality {
        self
    }

    pub fn assembler(&self) -> &dyn Assembler {
        self
    }
}
