//! Replaces one call with a copy of its callee.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use dialects::Type;
use smallvec::SmallVec;

use crate::{
    analysis::InlinedScopes,
    cfg::{Block, Order},
    ir::{Access, Builder, Function, Opcode, Passing, Position, Slot, StackSlot, Value, space},
};

/// What follows the call is left unreachable if the callee never returns.
pub(super) fn inline_call(caller: &mut Function, call: Value, callee: &Function, runs_once: bool) {
    let results: SmallVec<[(usize, Value); 2]> = caller.call_results(call).collect();
    let head = caller.block_of(call).expect("a call is in a block");
    let tail = caller.add_block();
    let last = results.last().map_or(call, |&(_, result)| result);
    caller.move_tail(caller.next(last).expect("a terminator follows"), tail);

    (caller.attributes.protections).inherit(callee.attributes.protections);
    caller.attributes.shuns_jump_tables |= callee.attributes.shuns_jump_tables;
    caller.attributes.shuns_builtins |= callee.attributes.shuns_builtins;
    caller.attributes.asks_object_sizes |= callee.attributes.asks_object_sizes;
    let keeps_caller =
        matches!(caller.opcode(call), Opcode::Call(id) if caller.calls[id].marks.keeps_caller);
    let first_copied_call = caller.calls.len();
    let arguments = pass_arguments(caller, call, callee);
    let scopes = match runs_once {
        true => InlinedScopes::new(caller, callee),
        false => InlinedScopes::default(),
    };
    let mut splice = Splice {
        scopes,
        caller,
        callee,
        values: SecondaryMap::new(),
        slots: SecondaryMap::new(),
    };
    let returns = splice.copy_body(head, &arguments);
    for site in caller.calls.values_mut().skip(first_copied_call) {
        site.marks.keeps_caller |= keeps_caller;
    }
    if callee
        .values()
        .any(|value| matches!(callee.opcode(value), Opcode::Allocate(_)))
    {
        // A return would have freed what the callee allocated.
        let token = Builder::before(caller, call).emit(Opcode::SaveStack, Type::I64, &[]);
        let first = caller.first(tail).expect("the tail has a terminator");
        Builder::before(caller, first).emit(Opcode::RestoreStack, Type::VOID, &[token]);
    }
    let loc = caller.loc(call);
    for &(block, _) in &returns {
        Builder::new(caller, Position::End(block), loc).jump(tail);
    }
    for (index, result) in results {
        let returned: SmallVec<[Value; 4]> = returns.iter().map(|(_, all)| all[index]).collect();
        let phi = caller.add_phi(tail, caller.ty(result), &returned);
        caller.replace_uses(result, phi);
        caller.remove(result);
    }
    caller.remove(call);
}

/// The call's arguments, with a fresh copy of whatever is passed as one.
fn pass_arguments(caller: &mut Function, call: Value, callee: &Function) -> Vec<Value> {
    let mut arguments = caller.operands(call).to_vec();
    for (argument, parameter) in arguments.iter_mut().zip(&callee.signature.parameters) {
        if let Passing::Copy { size, align_log2 } = parameter.passing {
            let size = u64::from(size);
            let slot = caller.slots.push(StackSlot { size, align_log2 });
            let copy = caller.floating(Opcode::Slot(slot), parameter.ty);
            let operands = [copy, *argument, caller.bits(Type::I64, size.into())];
            // Only a GPU has narrow pointers, and a copy there is in private memory.
            let space = if parameter.ty == Type::I32 {
                space::PRIVATE
            } else {
                space::FLAT
            };
            let opcode = Opcode::MemoryCopy(Access {
                space,
                ..Access::default()
            });
            Builder::before(caller, call).emit(opcode, Type::VOID, &operands);
            *argument = copy;
        }
    }
    arguments
}

struct Splice<'a> {
    scopes: InlinedScopes,
    caller: &'a mut Function,
    callee: &'a Function,
    values: SecondaryMap<Value, PackedOption<Value>>,
    slots: SecondaryMap<Slot, PackedOption<Slot>>,
}

impl Splice<'_> {
    /// Continues `head` with the callee. Returns the unfinished blocks that return, with results.
    fn copy_body(&mut self, head: Block, arguments: &[Value]) -> Vec<(Block, Vec<Value>)> {
        let callee = self.callee;
        let order = Order::new(callee.cfg());
        let mut blocks = SecondaryMap::with_default(head);
        for &block in &order.blocks()[1..] {
            blocks[block] = self.caller.add_block();
        }
        let mut returns = Vec::new();
        for &block in order.blocks() {
            for value in callee.instructions(block) {
                self.values[value] = match callee.opcode(value) {
                    Opcode::Parameter(index) => arguments[index as usize].into(),
                    Opcode::Return => {
                        returns.push((blocks[block], self.operands(value).to_vec()));
                        continue;
                    }
                    _ => self.copy(value, blocks[block]).into(),
                };
            }
        }
        for &block in order.blocks() {
            for &to in callee.cfg().successors(block) {
                self.caller.add_edge(blocks[block], blocks[to]);
                for phi in callee.phis(to) {
                    let (copy, incoming) = (self.value(phi), callee.incoming(phi, block));
                    let incoming = self.value(incoming);
                    self.caller.push_operand(copy, incoming);
                }
            }
        }
        returns
    }

    fn copy(&mut self, value: Value, block: Block) -> Value {
        let callee = self.callee;
        let opcode = match callee.opcode(value) {
            Opcode::Call(id) => Opcode::Call(self.caller.calls.push(callee.calls[id].clone())),
            Opcode::Switch(id) => {
                Opcode::Switch(self.caller.switches.push(callee.switches[id].clone()))
            }
            _ => self.scopes.opcode(callee, value),
        };
        let operands = match opcode {
            Opcode::Phi => SmallVec::new(),
            _ => self.operands(value),
        };
        let mut builder = Builder::new(self.caller, Position::End(block), callee.loc(value));
        builder.emit_flagged(opcode, callee.ty(value), &operands, callee.flags(value))
    }

    fn operands(&mut self, value: Value) -> SmallVec<[Value; 4]> {
        let operands = self.callee.operands(value).iter();
        operands.map(|&operand| self.value(operand)).collect()
    }

    /// The caller's value for one of the callee's. Floating ones are made on demand.
    fn value(&mut self, value: Value) -> Value {
        if let Some(copy) = self.values[value].expand() {
            return copy;
        }
        let ty = self.callee.ty(value);
        let copy = match (self.callee.opcode(value), self.callee.as_constant(value)) {
            (_, Some(constant)) => self.caller.constant(ty, constant.clone()),
            (Opcode::Slot(slot), _) => {
                let known = self.slots[slot].expand();
                let own = known.unwrap_or_else(|| self.caller.slots.push(self.callee.slots[slot]));
                self.slots[slot] = own.into();
                self.caller.floating(Opcode::Slot(own), ty)
            }
            (opcode, _) => self.caller.floating(opcode, ty),
        };
        self.values[value] = copy.into();
        copy
    }
}
