//! `ld2` to `ld4` and `st2` to `st4`: records in memory, and a register for each of their fields.
//!
//! The legal form has whole registers and trees of shuffles. Lanes are followed through those, so
//! their shape does not matter.

use std::iter::successors;

use dialects::{Constant, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Selector;
use crate::{
    aarch64::{registers::class, shape::Shape, table::op},
    analysis::split_offset,
    ir::{Function, Opcode, Value},
    mir::{Family, Operand, RegClass, VReg, pseudo},
    operands,
};

/// How many shuffles a lane is followed through.
const SEARCH_DEPTH: usize = 6;
/// For two, three and four fields: the loads, the stores, and their lists of registers.
const FORMS: [(Family, Family, RegClass); 3] = [
    (op::LD2, op::ST2, class::LIST2),
    (op::LD3, op::ST3, class::LIST3),
    (op::LD4, op::ST4, class::LIST4),
];

/// A value for each register of a list.
type List = SmallVec<[Value; 4]>;

#[derive(Default)]
pub(super) struct Records {
    /// For each shuffle that is a field: the first of its record's, and which field it is.
    fields: FxHashMap<Value, (Value, usize)>,
    /// For each such first one, which loads them all: the loads that it stands for.
    loads: FxHashMap<Value, List>,
    /// The registers that have been promised for the fields of those.
    promised: FxHashMap<(Value, usize), VReg>,
    /// For each store of a record's register. The last makes them all, and has the first and the fields.
    stores: FxHashMap<Value, Option<(Value, List)>>,
}

impl Records {
    pub fn find(function: &Function) -> Self {
        let mut records = Self::default();
        if !function.may_have(Op::Shuffle) {
            return records;
        }
        // The loads that could still be made here, and the stores that could.
        let (mut fresh, mut row) = (FxHashSet::default(), Vec::new());
        let mut leaders = FxHashMap::<List, Value>::default();
        for block in function.blocks() {
            for value in function.instructions(block) {
                let opcode = function.opcode(value);
                match opcode {
                    Opcode::Store(how) if how.is_plain() => row.push(value),
                    Opcode::Pure(Op::Shuffle)
                        if let Some((loads, field)) = as_field(function, value) =>
                    {
                        if !leaders.contains_key(&loads)
                            && loads.iter().all(|load| fresh.contains(load))
                        {
                            leaders.insert(loads.clone(), value);
                            records.loads.insert(value, loads.clone());
                        }
                        records
                            .fields
                            .extend(leaders.get(&loads).map(|&leader| (value, (leader, field))));
                    }
                    Opcode::Pure(_) => {}
                    _ => records.join_stores(function, &mut row),
                }
                if opcode.has_effect() {
                    fresh.clear();
                } else if matches!(opcode, Opcode::Load(_)) && function.ty(value).bits() == 128 {
                    fresh.insert(value);
                }
            }
            leaders.clear();
        }
        records
    }

    /// Empties `row`, whose stores have no other access between them.
    fn join_stores(&mut self, function: &Function, row: &mut Vec<Value>) {
        let mut rest = &row[..];
        while !rest.is_empty() {
            let mut counts = (2..=rest.len().min(4)).rev();
            let fields = counts.find_map(|count| stored_fields(function, &rest[..count]));
            let (own, others) = rest.split_at(fields.as_ref().map_or(1, List::len));
            if let Some(fields) = fields {
                self.stores.extend(own.iter().map(|&store| (store, None)));
                self.stores
                    .insert(own[own.len() - 1], Some((own[0], fields)));
            }
            rest = others;
        }
        row.clear();
    }
}

/// A lane, and each that shuffles took it from in turn.
fn lineage(function: &Function, vector: Value, lane: u32) -> impl Iterator<Item = (Value, u32)> {
    let back = |&(vector, lane): &(Value, u32)| {
        let [a, b, list] = function.matches(vector, Op::Shuffle)?;
        let (pick, lanes) = (
            function.as_constant(list)?.lane(lane as usize),
            function.ty(a).lanes(),
        );
        (pick != Constant::ANY_LANE)
            .then(|| ([a, b][pick as usize / lanes as usize], pick as u32 % lanes))
    };
    successors(Some((vector, lane)), back).take(SEARCH_DEPTH)
}

/// Whether these accesses are to one register's worth after another.
fn are_adjacent(function: &Function, accesses: &[Value]) -> bool {
    let place = |access| split_offset(function, function.operand(access, 0));
    let (base, start) = place(accesses[0]);
    (0..)
        .zip(accesses)
        .all(|(index, &access)| place(access) == (base, start.wrapping_add(16 * index)))
}

/// The loads of the records that `shuffle` has one field of, and which field.
fn as_field(function: &Function, shuffle: Value) -> Option<(List, usize)> {
    let lanes = Some(function.ty(shuffle))
        .filter(|ty| ty.bits() == 128)?
        .lanes();
    let (mut loads, mut elements) = (List::new(), SmallVec::<[u32; 16]>::new());
    for lane in 0..lanes {
        let (load, at) = lineage(function, shuffle, lane).last()?;
        matches!(function.opcode(load), Opcode::Load(how) if how.is_plain()).then_some(())?;
        if loads.last() != Some(&load) {
            loads.push(load);
        }
        elements.push((loads.len() as u32 - 1) * lanes + at);
    }
    let (fields, field) = (loads.len() as u32, elements[0]);
    let is_even = (0..)
        .zip(elements)
        .all(|(lane, at)| at == field + lane * fields);
    ((2..=4).contains(&fields) && field < fields && is_even && are_adjacent(function, &loads))
        .then_some((loads, field as usize))
}

/// The vectors whose lanes `stores` write in turn.
fn stored_fields(function: &Function, stores: &[Value]) -> Option<List> {
    let data = |store| function.operand(store, 1);
    let ty = function.ty(data(stores[0]));
    let is_shuffled = |&store: &Value| {
        function.op(data(store)) == Some(Op::Shuffle) && function.ty(data(store)) == ty
    };
    (ty.bits() == 128 && stores.iter().all(is_shuffled) && are_adjacent(function, stores))
        .then_some(())?;
    let (fields, lanes) = (stores.len() as u32, ty.lanes());
    let origins = |field: u32, lane: u32| {
        let at = lane * fields + field;
        lineage(function, data(stores[(at / lanes) as usize]), at % lanes)
    };
    let source = |field| {
        origins(field, 0).map(|(vector, _)| vector).find(|&vector| {
            let is_uniform = function.as_bits(vector).is_some();
            let has = |lane| {
                origins(field, lane).any(|(each, at)| each == vector && (at == lane || is_uniform))
            };
            (0..lanes).all(has)
        })
    };
    (0..fields).map(source).collect()
}

impl Selector<'_> {
    /// `None` unless `shuffle` is a field of loaded records.
    pub(super) fn load_field(&mut self, shuffle: Value) -> Option<VReg> {
        let &(leader, field) = self.state.records.fields.get(&shuffle)?;
        let result = self.field_register(leader, field);
        if shuffle != leader {
            self.reg(leader);
            return Some(result);
        }
        let loads = self.state.records.loads[&leader].clone();
        let (address, (family, _, class)) = (
            self.reg(self.function.operand(loads[0], 0)),
            FORMS[loads.len() - 2],
        );
        let list = self.machine.new_vreg(class);
        let row = family.row(Shape::of(self.ty(shuffle)));
        self.emit_spanning(
            row,
            operands![list, address],
            loads[0],
            16 * loads.len() as u32,
        );
        let parts = (0..loads.len())
            .map(|field| Operand::virt(self.field_register(leader, field)).defined());
        let parts = SmallVec::<[Operand; 4]>::from_iter(parts);
        self.emit(pseudo::SPLIT, parts.into_iter().chain([list.into()]));
        Some(result)
    }

    fn field_register(&mut self, leader: Value, field: usize) -> VReg {
        let promised = self.state.records.promised.entry((leader, field));
        *promised.or_insert_with(|| self.machine.new_vreg(class::LONG))
    }

    /// Returns whether `store` is one of those of some records.
    pub(super) fn store_fields(&mut self, store: Value) -> bool {
        let Some(task) = self.state.records.stores.get(&store).cloned() else {
            return false;
        };
        if let Some((first, fields)) = task {
            let (address, (_, family, class)) = (
                self.reg(self.function.operand(first, 0)),
                FORMS[fields.len() - 2],
            );
            let parts = SmallVec::<[Operand; 4]>::from_iter(
                fields.iter().map(|&field| self.reg(field).into()),
            );
            let list = self.build_in(class, pseudo::COLLECT, parts);
            let row = family.row(Shape::of(self.ty(fields[0])));
            self.emit_spanning(
                row,
                operands![list, address],
                first,
                16 * fields.len() as u32,
            );
        }
        true
    }
}
