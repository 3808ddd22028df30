//! Scalar replacement of aggregates (SROA) and mem2reg: turns stack slots into SSA values.
//!
//! A slot qualifies if it is only loaded, stored, copied and filled, at constant offsets. Accesses
//! that overlap form a piece, and each piece becomes one variable. An access to part of a piece
//! extracts or inserts its bits.

mod block_moves;
mod pieces;
mod uses;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use dialects::{Flags, Type};

use super::reaching::Reaching;
use crate::{
    analysis::Flow,
    cfg::Block,
    ir::{Builder, Function, Opcode, StackSlot, Value},
};
use pieces::Piece;

/// Returns whether anything changed.
pub(super) fn promote(function: &mut Function, flow: &Flow) -> bool {
    if function.slots.values().all(|slot| slot.size == 0) {
        return false;
    }
    let mut slots = uses::find(function);
    let expanded = block_moves::expand(function, &slots);
    if expanded {
        slots = uses::find(function);
    }
    let mut promotion = Promotion::default();
    for slot in slots.iter().filter(|slot| slot.block_moves.is_empty()) {
        let Some(pieces) = pieces::split(&slot.accesses) else {
            continue;
        };
        for (piece, accesses) in pieces {
            for access in accesses {
                let within = (access.offset - piece.offset) as u32;
                promotion.places[access.value] = Some((promotion.variables.len() as u32, within));
            }
            promotion.variables.push(Variable::new(piece));
        }
        function.slots[slot.slot] = StackSlot {
            size: 0,
            align_log2: 0,
        };
    }
    let promoted = !promotion.variables.is_empty();
    if promoted {
        promotion.rewrite_accesses(function, flow);
        promotion.connect_blocks(function, flow);
    }
    expanded || promoted
}

#[derive(Default)]
struct Promotion {
    variables: Vec<Variable>,
    /// For each access, its variable and its offset in that.
    places: SecondaryMap<Value, Option<(u32, u32)>>,
    /// Stand-ins for a variable's value on entry to a block, in dominator order.
    placeholders: Vec<Value>,
}

struct Variable {
    piece: Piece,
    /// The value at the end of each block that writes it.
    definitions: Vec<(Block, Value)>,
    /// The placeholder of each block that reads it before writing it.
    reads: Vec<(Block, Value)>,
}

impl Variable {
    fn new(piece: Piece) -> Self {
        Self {
            piece,
            definitions: Vec::new(),
            reads: Vec::new(),
        }
    }

    fn read(&mut self, b: &mut Builder, placeholders: &mut Vec<Value>) -> Value {
        let block = b.block();
        let known = [self.definitions.last(), self.reads.last()];
        if let Some(&(_, value)) = known.into_iter().flatten().find(|&&(at, _)| at == block) {
            return value;
        }
        let loc = b.loc;
        let placeholder = b.create(Opcode::Undefined, self.piece.ty, &[], Flags::NONE, loc);
        self.reads.push((block, placeholder));
        placeholders.push(placeholder);
        placeholder
    }

    fn write(&mut self, block: Block, value: Value) {
        self.definitions.pop_if(|&mut (at, _)| at == block);
        self.definitions.push((block, value));
    }
}

impl Promotion {
    /// Replaces the accesses, following each variable within each block.
    fn rewrite_accesses(&mut self, function: &mut Function, flow: &Flow) {
        for &block in flow.dominators.preorder() {
            let mut next = function.first(block);
            while let Some(access) = next {
                next = function.next(access);
                let Some((index, offset)) = self.places[access] else {
                    continue;
                };
                let variable = &mut self.variables[index as usize];
                let (address, ty) = (function.operand(access, 0), function.ty(access));
                let b = &mut Builder::before(function, access);
                if ty == Type::VOID {
                    let stored = b.operand(access, 1);
                    let piece = variable.piece;
                    let whole = piece.insert(b, stored, offset, |b| {
                        variable.read(b, &mut self.placeholders)
                    });
                    variable.write(block, whole);
                } else {
                    let whole = variable.read(b, &mut self.placeholders);
                    let loaded = variable.piece.extract(b, whole, ty, offset);
                    function.replace_uses(access, loaded);
                }
                function.remove(access);
                function.remove_if_dead(address);
            }
        }
    }

    /// Replaces each placeholder with the definition or phi that reaches its block.
    fn connect_blocks(&self, function: &mut Function, flow: &Flow) {
        let mut reaching = Reaching::new(function, &flow.dominators);
        let mut meanings = SecondaryMap::<Value, PackedOption<Value>>::new();
        for variable in self.variables.iter().filter(|v| !v.reads.is_empty()) {
            let blocks = variable.reads.iter().map(|&(block, _)| block);
            let ty = variable.piece.ty;
            let values = reaching.resolve(function, ty, &variable.definitions, blocks);
            for (&(_, placeholder), value) in variable.reads.iter().zip(values) {
                meanings[placeholder] = value.into();
            }
        }
        for &placeholder in &self.placeholders {
            // One that stands for another comes after it, so a single step reaches a real value.
            let meaning = meanings[placeholder].expect("each read was resolved");
            let value = meanings[meaning].expand().unwrap_or(meaning);
            meanings[placeholder] = value.into();
            function.replace_uses(placeholder, value);
            function.remove(placeholder);
        }
    }
}
