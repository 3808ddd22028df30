//! The walk over one function, and the operations that need no more than a line or two.

use std::{ops::Range, rc::Rc, sync::Arc};

use dialects::{Constant, Flags, Op, Type};
use lowering::{
    Error, SourceLoc,
    cfg::Block,
    ir::{Builder, Function, Inlining, Opcode, Passing, Position, Signature, Value},
};
use melior::ir::{AttributeLike, ValueLike, operation::OperationLike};
use smallvec::SmallVec;

use super::{
    LocationList, Surroundings,
    addresses::AddressMap,
    aggregates::Aggregates,
    alias_classes::Scopes,
    calls::Callees,
    constants::{Leaf, visit_constant},
    control::{Blocks, block_address},
    hardening,
    host::SsaHost,
    kernels::{check_for_gpu, is_kernel},
    kinds::Kind,
    name_of, operations,
    processors::Processors,
    signatures::signature,
    spaces::NarrowTwins,
    symbols::Address,
    waves::Inputs,
};
use crate::{
    failure::{Reading, refusal},
    langref::stated,
    layout::shapes::{NOT_A_LEAF, TypeShape, TypeShapes},
    lower::{self, host::Leaves},
    ops::{
        self, NameTable, Parts, Reader,
        properties::{Operand, Operation, Properties, function_type, llvm_number},
    },
};

/// Room for this many more than its operations suggest spares most functions a reallocation.
const SPARE_INSTRUCTIONS: usize = 48;

/// What outlives one function: caches, and tables that are emptied and reused.
pub struct Caches<'w> {
    pub shapes: TypeShapes<'w>,
    pub callees: Callees,
    pub reader: Reader,
    pub kinds: NameTable<Kind>,
    /// What each loop annotation asks for.
    pub loop_flags: AddressMap<dialects::Flags>,
    processors: Processors,
    /// The SSA value of each MLIR value that is a scalar or a vector.
    values: AddressMap<Value>,
}

/// Reads some of the module's functions.
pub fn read_functions<'c>(
    module: &Surroundings<'c>,
    range: Range<usize>,
    locations: &mut LocationList<'c>,
) -> Result<Vec<Function>, Error> {
    let mut caches = Caches {
        loop_flags: AddressMap::default(),
        shapes: TypeShapes::new(&module.layout),
        callees: Callees::default(),
        reader: Reader::new(),
        kinds: NameTable::default(),
        processors: Processors::default(),
        values: AddressMap::default(),
    };
    let mut lowering = lower::Caches::default();
    let read = |&Address {
                    symbol,
                    declaration,
                    ..
                }: &Address<'c>| {
        let loc = module.symbols.symbols[symbol].loc;
        let ty = function_type(declaration, "function_type").expect("a function has a type");
        let signature = match module.is_gpu && is_kernel(declaration) {
            true if ty.result.is_some() || ty.is_variadic => {
                Err("a kernel has no result, and a fixed number of arguments".into())
            }
            // Its arguments are laid out with its first block.
            true => Ok(Signature::default()),
            false => signature(&mut caches.shapes, &ty, ty.parameters.len(), &[declaration]),
        };
        let signature = signature.map_err(|message| Error::new(loc, message))?;
        let mut function = Function::new(symbol, Arc::new(signature));
        // SAFETY: the operation is alive.
        let operations = unsafe { crate::native::rustOptCountChildren(declaration.to_raw()) };
        function.reserve(SPARE_INSTRUCTIONS + 3 * operations / 2);
        let processor = caches.processors.of(declaration, module.target);
        function.attributes.subtarget = processor.map_err(|message| Error::new(loc, message))?;
        let protections = hardening::of_function(declaration, module.protections, module.target);
        function.attributes.protections =
            protections.map_err(|message| Error::new(loc, message))?;
        function.attributes.denormals = ops::denormals(declaration);
        function.attributes.inlining = inlining(declaration);
        let has = |name| stated::find(declaration, name).is_some();
        function.attributes.shuns_jump_tables = has("no-jump-tables");
        // Under the JIT's checks, endless recursion must end in an error, not become a loop.
        function.attributes.shuns_tail_calls =
            has("disable-tail-calls") || declaration.has_attribute(lower::guards::GUARD);
        // libc's own definitions would call themselves.
        let name = declaration.text("sym_name").unwrap_or_default();
        function.attributes.shuns_builtins = name.starts_with(b"mem")
            || [
                "no-builtins",
                "no-builtin-memset",
                "no-builtin-memcpy",
                "no-builtin-memmove",
                "no-builtin-memcmp",
                "no-builtin-bcmp",
                "no-builtin-strlen",
            ]
            .into_iter()
            .any(has);
        function.attributes.aliases = module.aliases.clone();

        // Emptying takes time for the whole table, which one large function must not cost the rest.
        caches.values.clear();
        caches
            .values
            .shrink_to(4 * operations.max(SPARE_INSTRUCTIONS));
        caches.values.reserve(operations);
        let mut walker = Walker {
            builder: Builder::new(&mut function, Position::End(Block::ENTRY), loc),
            module,
            caches: &mut caches,
            aggregates: Aggregates::default(),
            blocks: Blocks::default(),
            launch: Inputs::default(),
            narrow_twins: NarrowTwins::default(),
            scopes: Scopes::default(),
        };
        let walked = walker.walk(declaration, locations, &mut lowering);
        walked.map_err(|message| Error::new(walker.builder.loc, message))?;
        Ok(function)
    };
    module.symbols.functions[range].iter().map(read).collect()
}

/// What a function or a call says about it.
pub fn inlining(function: Operation) -> Inlining {
    if function.has("no_inline") {
        Inlining::Never
    } else if function.has("always_inline") {
        Inlining::Always
    } else if function.has("cold") || stated::find(function, "cold").is_some() {
        Inlining::IfSmaller
    } else if function.has("inline_hint") {
        Inlining::Suggested
    } else {
        Inlining::IfProfitable
    }
}

/// Builds one function. Each of the other files adds the methods for its operations.
pub struct Walker<'f, 'w, 'c> {
    pub builder: Builder<'f>,
    pub module: &'w Surroundings<'c>,
    pub caches: &'f mut Caches<'w>,
    pub aggregates: Aggregates,
    pub blocks: Blocks,
    pub launch: Inputs,
    pub narrow_twins: NarrowTwins,
    pub scopes: Scopes<'c>,
}

impl<'c> Walker<'_, '_, 'c> {
    fn walk(
        &mut self,
        function: Operation<'c>,
        locations: &mut LocationList<'c>,
        lowering: &mut lower::Caches<'c>,
    ) -> Reading<()> {
        if self.is_on_gpu() {
            check_for_gpu(function, self.module.target)?;
            let mut parameters = self.builder.signature.parameters.iter();
            if parameters
                .any(|each| matches!(each.passing, Passing::Copy { .. }) && each.ty.bits() > 32)
            {
                return Err("on a GPU, a `byval` pointer must be in address space 5".into());
            }
        }
        self.open_entry(function)?;
        if function.has_attribute(lower::NEEDS_LOWERING) {
            let target = self.module.target;
            let wave_size = self.is_on_gpu().then(|| target.subgroup_size());
            let host = &mut SsaHost::new(self, locations, function);
            lower::lower_body(function, host, lowering, wave_size)?;
        } else {
            self.read_blocks(function, locations)?;
        }
        self.builder.limit_alias_scopes(&self.scopes.declarations);
        // A frame on a GPU never grows.
        if self.is_on_gpu() {
            self.builder.give_slots_to_allocations();
        }
        Ok(())
    }

    fn read_blocks(
        &mut self,
        function: Operation<'c>,
        locations: &mut LocationList<'c>,
    ) -> Reading<()> {
        let function_loc: SourceLoc = self.builder.loc;
        for (source, block) in self.open_blocks(function)? {
            (self.builder.position, self.builder.loc) = (Position::End(block), function_loc);
            for operation in operations(source) {
                self.builder.loc = locations.add(operation);
                let kind = self.caches.kinds.get(operation, Kind::of_operation);
                stated::check_carried(operation)?;
                self.operation(operation, kind)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn operation(&mut self, operation: Operation<'c>, kind: Kind) -> Reading<()> {
        match kind {
            Kind::Pure(op) => self.pure(operation, op),
            Kind::Identity => {
                let leaves = self.leaves(operation.input(0));
                self.define_leaves(operation.output(), leaves)
            }
            Kind::DeclareScope => {
                self.scopes.declarations.push(self.builder.block());
                Ok(())
            }
            Kind::Dropped if operation.result_count() == 0 => Ok(()),
            Kind::Dropped | Kind::Undefined => self.fill(operation, |b, ty| b.undefined(ty)),
            Kind::Zero => self.fill(operation, |b, ty| b.bits(ty, 0)),
            Kind::True => self.fill(operation, |b, ty| b.bits(ty, 1)),
            Kind::Constant => self.constant(operation),
            Kind::AddressOf(property) => {
                let ty = self.result_type(operation)?;
                let address = self.address_of(operation.text(property).unwrap_or_default(), ty)?;
                self.give(operation, address)
            }
            Kind::BlockAddress => {
                let (ty, tag) = (
                    self.result_type(operation)?,
                    llvm_number(operation, "block_addr"),
                );
                let address = self.builder.bits(ty, block_address(tag.unwrap_or(0)));
                self.give(operation, address)
            }
            Kind::InsertValue => self.insert_value(operation),
            Kind::ExtractValue => self.extract_value(operation),
            Kind::Control(kind) => self.control(operation, kind),
            Kind::Memory(kind) => self.memory(operation, kind),
            Kind::Lanes(kind) => self.lanes(operation, kind),
            Kind::Arithmetic(kind) => self.arithmetic(operation, kind),
            Kind::Wave(kind) => self.wave(operation, kind),
            Kind::Call => self.call(operation),
            Kind::CallIntrinsic => self.call_intrinsic(operation, "intrin"),
            Kind::Machine => self.machine_intrinsic(operation, &name_of(operation)),
            Kind::Unsupported => Err(refusal(&name_of(operation))),
        }
    }

    #[inline]
    fn pure(&mut self, operation: Operation<'c>, mut op: Op) -> Reading<()> {
        let shape = self.shape(operation.output())?;
        if shape.is_aggregate() {
            return match op {
                Op::Select | Op::Freeze => self.pure_on_aggregate(operation, op),
                _ => self.pure_on_wide(operation, op),
            };
        }
        let ty = shape.leaf()?;
        let mut operands = SmallVec::<[Value; 3]>::new();
        for index in 0..op.info().arity {
            match self.leaf(operation.input(index)) {
                Some(operand) => operands.push(operand),
                None => return self.pure_on_wide(operation, op),
            }
        }
        match op {
            Op::ICmp(_) if self.builder.ty(operands[0]).is_vector() != ty.is_vector() => {
                return Err("pointers to buffers cannot be compared".into());
            }
            Op::ICmp(_) | Op::FCmp(_) | Op::IsClass(_) | Op::MulWide(_) => {
                let read = self.caches.reader.op(operation);
                op = read.ok_or("the operation's condition must be a constant")?;
            }
            Op::Bitcast if self.builder.ty(operands[0]) == ty => {
                return self.give(operation, operands[0]);
            }
            Op::ExtractLane | Op::InsertLane => {
                let lane = operands.last_mut().expect("the lane comes last");
                *lane = self.resize(*lane, Type::I64, Op::ZExt);
            }
            Op::Ldexp => operands[1] = self.exponent(operands[1], ty),
            _ => {}
        }
        let flags = self.flags(operation);
        let value = self.builder.emit_flagged(op, ty, &operands, flags);
        self.give(operation, value)
    }

    fn constant(&mut self, operation: Operation<'c>) -> Reading<()> {
        let attribute = operation.property("value").expect("a constant has a value");
        let shape = self.shape(operation.output())?;
        if shape.is_aggregate() {
            shape.leaves()?;
        } else if attribute.is_integer() || attribute.is_float() {
            let ty = shape.leaf()?;
            let constant =
                ops::constant(attribute, ty).ok_or("the constant does not fit its type")?;
            let value = self.builder.constant(ty, constant);
            return self.give(operation, value);
        }
        let mut parts = SmallVec::<[_; 1]>::new();
        visit_constant(attribute, &shape, 0, &mut |ty, _, leaf| {
            parts.push((ty, leaf))
        })?;
        let leaves = parts.into_iter().map(|(ty, leaf)| match leaf {
            Leaf::Bits(bits) => Ok(self.builder.constant(ty, bits)),
            Leaf::Address(name) => self.address_of(name, ty),
        });
        let leaves = leaves.collect::<Reading<Leaves>>()?;
        self.define_leaves(operation.output(), leaves)
    }

    /// Gives each leaf of the result the value that `make` has for its type.
    fn fill(
        &mut self,
        operation: Operation<'c>,
        make: impl Fn(&mut Builder, Type) -> Value,
    ) -> Reading<()> {
        let types = self.shape(operation.output())?.leaves()?;
        let leaves = types.iter().map(|&(ty, _)| make(&mut self.builder, ty));
        let leaves = leaves.collect();
        self.define_leaves(operation.output(), leaves)
    }

    pub fn address_of(&mut self, name: &[u8], ty: Type) -> Reading<Value> {
        let Address { symbol, offset, .. } = self.module.symbols.address(name)?;
        let start = self.builder.floating(Opcode::Symbol(symbol), ty);
        Ok(self.builder.offset(start, offset))
    }

    #[inline]
    pub fn shape(&mut self, value: Operand) -> Reading<Rc<TypeShape>> {
        self.caches.shapes.of(value.r#type())
    }

    #[inline]
    pub fn result_type(&mut self, operation: Operation) -> Reading<Type> {
        self.shape(operation.output())?.leaf()
    }

    #[inline]
    pub fn flags(&mut self, operation: Operation) -> Flags {
        self.caches.reader.flags(operation)
    }

    /// The SSA value of a scalar or a vector.
    #[inline]
    pub fn value(&self, value: Operand) -> Reading<Value> {
        (self.leaf(value)).ok_or_else(|| NOT_A_LEAF.into())
    }

    #[inline]
    pub fn leaf(&self, value: Operand) -> Option<Value> {
        self.caches.values.get(&key(value)).copied()
    }

    /// The first operands, which are scalars or vectors.
    #[inline]
    pub fn inputs<const N: usize>(&self, operation: Operation) -> Reading<[Value; N]> {
        let mut values = [Value::from_u32(0); N];
        for (index, value) in values.iter_mut().enumerate() {
            let operand = operation.operand_at(index);
            *value = self.value(operand.ok_or("the intrinsic needs more operands")?)?;
        }
        Ok(values)
    }

    /// A constant that an operation has as a property, and a call of its intrinsic as an operand.
    pub fn immediate(&self, operation: Operation, property: &str, index: usize) -> Reading<i64> {
        let operand = || {
            let value = self.value(operation.operand_at(index)?).ok()?;
            self.builder.as_signed(value)
        };
        (operation.number(property).or_else(operand))
            .ok_or_else(|| format!("operand {index} of the intrinsic must be a constant"))
    }

    #[inline]
    pub fn define(&mut self, source: Operand, value: Value) {
        self.caches.values.insert(key(source), value);
    }

    /// Makes `value` the result of `operation`.
    #[inline]
    pub fn give(&mut self, operation: Operation, value: Value) -> Reading<()> {
        self.define(operation.output(), value);
        Ok(())
    }

    /// As [`Builder::resize`], but a constant stays one.
    pub fn resize(&mut self, value: Value, ty: Type, extension: Op) -> Value {
        let from = self.builder.ty(value);
        match self.builder.as_bits(value) {
            _ if from == ty => value,
            Some(bits) if extension == Op::SExt => self.builder.bits(ty, from.signed(bits) as u128),
            Some(bits) => self.builder.bits(ty, bits),
            None => self.builder.resize(value, ty, extension),
        }
    }

    /// `value` with as many lanes as `like`.
    pub fn broadcast(&mut self, value: Value, like: Type) -> Value {
        let from = self.builder.ty(value);
        let ty = like.with_element(from.element());
        match self.builder.as_bits(value) {
            _ if from == ty => value,
            Some(bits) => self.builder.constant(ty, Constant::Splat(bits)),
            None => self.builder.emit(Op::Splat, ty, &[value]),
        }
    }
}

#[inline]
pub fn key(value: Operand) -> usize {
    value.to_raw().ptr as usize
}
