//! Random modules, written as an unoptimizing front end would: every variable is a slot.

use std::sync::Arc;

use dialects::{Op, Type};
use fastrand::Rng;

use crate::{
    SourceLoc,
    cfg::{Block, Order},
    ir::{
        Access, Alias, Builder, Function, Global, Linkage, Module, Opcode, Parameter, Passing,
        Position, Signature, StackSlot, SymbolId, SymbolKind, Value,
    },
    tests::symbol,
};

pub(super) const BUFFER_BYTES: usize = 2048;
/// The size of the slot that is accessed as many types, and of the constant table.
pub(super) const RECORD_BYTES: i64 = 32;
pub(super) const VECTOR: Type = Type::I32.vector(4);
const VARIABLE_TYPES: [Type; 7] = {
    use Type as T;
    [T::I1, T::I8, T::I32, T::I32, T::I64, T::I64, VECTOR]
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Expressions,
    Branches,
    Loops,
}

pub(super) fn main_symbol() -> SymbolId {
    SymbolId::from_u32(0)
}

pub(super) fn helper_symbol() -> SymbolId {
    SymbolId::from_u32(1)
}

pub(super) fn table_symbol() -> SymbolId {
    SymbolId::from_u32(2)
}

/// A global that is written, and an alias of it.
pub(super) fn shared_symbols() -> [SymbolId; 2] {
    [3, 4].map(SymbolId::from_u32)
}

/// A number of `width` bits that is often at or next to a point where something wraps.
pub(super) fn edge_case(rng: &mut Rng, width: u32) -> u128 {
    let near: u128 = match rng.u8(..8) {
        0..3 => 0,
        3 => 1 << (width - 1),
        4 => 1 << rng.u32(..width),
        5 => rng.u128(..u128::from(width)),
        6 => 1 << [7, 8, 31, 32][rng.usize(..4)],
        _ => rng.u128(..),
    };
    near.wrapping_add_signed([0, 0, 1, -1, 2, -3][rng.usize(..6)]) & Type::int(width).lane_mask()
}

pub(super) fn generate(rng: &mut Rng, style: Style) -> Module {
    let mut module = Module::default();
    for (name, kind, linkage) in [
        ("main", SymbolKind::Function, Linkage::External),
        ("helper", SymbolKind::Function, Linkage::Local),
        ("table", SymbolKind::Data, Linkage::Local),
        ("shared", SymbolKind::Data, Linkage::Local),
        ("alias", SymbolKind::Data, Linkage::Local),
    ] {
        module.symbols.push(symbol(name, kind, linkage));
    }
    module.globals.push(Global {
        symbol: table_symbol(),
        size: RECORD_BYTES as u64,
        bytes: (0..24).map(|_| rng.u8(..)).collect(),
        addresses: Vec::new(),
    });
    let ([shared, alias], size) = (shared_symbols(), RECORD_BYTES as u64);
    module.symbols[shared].is_constant = false;
    module.symbols[alias].is_constant = false;
    module.globals.push(Global {
        symbol: shared,
        ..module.globals[0].clone()
    });
    module.aliases.push(Alias {
        symbol: alias,
        target: shared,
        offset: 0,
        size,
    });
    let mut main = signature();
    main.parameters[1].no_alias = rng.bool();
    let mut helper = signature();
    helper.parameters.push(Parameter {
        passing: Passing::Copy {
            size: RECORD_BYTES as u32,
            align_log2: 0,
        },
        ..Parameter::new(Type::I64)
    });
    let helper = Arc::new(helper);
    module.functions = vec![
        function(
            rng,
            style,
            main_symbol(),
            Arc::new(main),
            Some(helper.clone()),
        ),
        function(rng, style, helper_symbol(), helper, None),
    ];
    module
}

fn signature() -> Signature {
    Signature {
        parameters: vec![Parameter::new(Type::I64); 6],
        results: VARIABLE_TYPES.map(Parameter::new).to_vec(),
        named_parameters: None,
    }
}

fn function(
    rng: &mut Rng,
    style: Style,
    symbol: SymbolId,
    signature: Arc<Signature>,
    helper: Option<Arc<Signature>>,
) -> Function {
    let mut function = Function::new(symbol, signature.clone());
    let aliases = FromIterator::from_iter([shared_symbols()[1]]);
    function.attributes.aliases = Some(Arc::new(aliases));
    let entry = Position::End(Block::ENTRY);
    let mut b = Builder::new(&mut function, entry, SourceLoc::default());
    let parameters: Vec<Value> = (0..signature.parameters.len() as u32)
        .map(|index| b.emit(Opcode::Parameter(index), Type::I64, &[]))
        .collect();
    let mut writer = Writer {
        record: parameters[0],
        b,
        rng,
        style,
        helper,
        parameters,
        variables: Vec::new(),
        counters: Vec::new(),
        recent: Vec::new(),
        loop_exits: Vec::new(),
    };
    writer.declare_variables();
    for _ in 0..writer.rng.u32(1..5) {
        writer.statement(if writer.helper.is_some() { 3 } else { 1 });
    }
    writer.return_variables();
    function.remove_unreachable_blocks(&Order::new(function.cfg()));
    function
}

/// One function being written.
pub(super) struct Writer<'a> {
    pub b: Builder<'a>,
    pub rng: &'a mut Rng,
    pub style: Style,
    /// The signature of the function that this one may call.
    pub helper: Option<Arc<Signature>>,
    pub parameters: Vec<Value>,
    /// Each variable's address and type.
    pub variables: Vec<(Value, Type)>,
    pub record: Value,
    /// For each enclosing loop, a small `i64` that follows its counter.
    pub counters: Vec<Value>,
    /// Values that dominate the current position, for expressions to share.
    pub recent: Vec<Value>,
    /// For each enclosing loop, where `continue` and `break` go.
    pub loop_exits: Vec<[Block; 2]>,
}

impl Writer<'_> {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    pub fn slot(&mut self, size: u64) -> Value {
        let slot = self.b.slots.push(StackSlot {
            size,
            align_log2: 4,
        });
        self.b.floating(Opcode::Slot(slot), Type::I64)
    }

    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.b.load(ty, address, Access::default())
    }

    pub fn store(&mut self, address: Value, value: Value) {
        self.b.store(address, value, Access::default());
    }

    pub fn move_bytes(&mut self, opcode: fn(Access) -> Opcode, to: Value, from: Value, bytes: i64) {
        let bytes = self.b.int(Type::I64, bytes);
        (self.b).emit(opcode(Access::default()), Type::VOID, &[to, from, bytes]);
    }

    fn declare_variables(&mut self) {
        for ty in VARIABLE_TYPES {
            let (address, source) = (self.slot(ty.bytes().into()), self.rng.usize(4..6));
            let value = match ty {
                VECTOR => self.load(ty, self.parameters[0]),
                _ => self.b.resize(self.parameters[source], ty, Op::ZExt),
            };
            self.store(address, value);
            self.variables.push((address, ty));
        }
        self.record = self.parameters.get(6).copied().unwrap_or_else(|| {
            let record = self.slot(RECORD_BYTES as u64);
            self.move_bytes(Opcode::MemoryCopy, record, self.parameters[1], RECORD_BYTES);
            record
        });
    }

    pub fn return_variables(&mut self) {
        if self.style == Style::Branches {
            self.move_bytes(
                Opcode::MemoryCopy,
                self.parameters[0],
                self.record,
                RECORD_BYTES,
            );
        }
        let results: Vec<Value> = (self.variables.clone().into_iter())
            .map(|(address, ty)| self.load(ty, address))
            .collect();
        self.b.terminate(Opcode::Return, &results, &[]);
    }
}
