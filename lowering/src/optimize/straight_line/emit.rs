//! Builds each vector of a tree just after the last of the scalars that it replaces.

use dialects::{Flags, Op, Type};
use smallvec::SmallVec;

use super::{
    Positions,
    tree::{Kind, Node, Seed, Tree, comes_after, last_of},
};
use crate::ir::{Access, Builder, Function, Opcode, Value};

pub(super) fn run(function: &mut Function, tree: &Tree, seed: Seed, positions: &mut Positions) {
    let first_new = function.value_count() as u32;
    let mut emitter = Emitter {
        tree,
        positions,
        vectors: vec![None; tree.len()],
    };
    if let Seed::Vector(old) = seed {
        let new = emitter.operand(function, 0, old);
        function.replace_uses(old, new);
    } else {
        emitter.replace(function, 0);
    }
    for (node, vector) in tree.iter().zip(emitter.vectors) {
        if let Some(vector) = vector.filter(|_| !matches!(node.kind, Kind::Stores)) {
            hand_over(function, node, vector, positions, first_new);
        }
    }
    let roots = match seed {
        Seed::Vector(ref old) => std::slice::from_ref(old),
        _ => &tree[0].members[..],
    };
    for &root in roots {
        let operands = SmallVec::<[Value; 3]>::from(function.operands(root));
        function.remove(root);
        operands
            .into_iter()
            .for_each(|operand| function.remove_if_dead(operand));
    }
    // Anything new is where the next older instruction is, as far as those can tell.
    for value in (first_new..function.value_count() as u32)
        .rev()
        .map(Value::from_u32)
    {
        let earlier = std::iter::successors(Some(value), |&each| function.previous(each));
        let mut known = earlier
            .map(|each| positions[each])
            .filter(|&position| position > 0);
        if function.block_of(value).is_some() {
            positions[value] = known.next().unwrap_or(0);
        }
    }
}

/// Gives the later users of a node's members their lanes of its vector.
fn hand_over(
    function: &mut Function,
    node: &Node,
    vector: Value,
    positions: &Positions,
    first_new: u32,
) {
    let last = last_of(&node.members, positions);
    for (lane, &member) in (0..).zip(&node.members) {
        let is_served = |&(user, _): &(Value, usize)| {
            user.as_u32() < first_new && comes_after(function, user, last, positions)
        };
        let uses = SmallVec::<[_; 4]>::from_iter(function.uses(member).filter(is_served));
        if !uses.is_empty() {
            let scalar = function.builder_after(vector).extract_lane(vector, lane);
            uses.into_iter()
                .for_each(|(user, index)| function.set_operand(user, index, scalar));
        }
    }
}

struct Emitter<'a> {
    tree: &'a Tree,
    positions: &'a Positions,
    /// For the nodes that replace their members.
    vectors: Vec<Option<Value>>,
}

impl Emitter<'_> {
    /// The vector of node number `index`, for something that goes before `anchor`.
    fn operand(&mut self, function: &mut Function, index: usize, anchor: Value) -> Value {
        let node = &self.tree[index];
        let b = &mut Builder::before(function, anchor);
        match &node.kind {
            Kind::Gathered => gather(b, &node.members),
            Kind::Shuffled(sources, picks) => b.shuffle(*sources, picks.iter().copied()),
            _ => self.vectors[index].unwrap_or_else(|| self.replace(function, index)),
        }
    }

    fn replace(&mut self, function: &mut Function, index: usize) -> Value {
        let node = &self.tree[index];
        let (members, last) = (&node.members, last_of(&node.members, self.positions));
        let lanes = members.len() as u32;
        if let Kind::Phis = node.kind {
            let block = function.block_of(last).expect("a phi is in a block");
            let phi = function.add_phi(block, function.ty(last).vector(lanes), &[]);
            self.vectors[index] = Some(phi);
            for (&operand, from) in node
                .operands
                .iter()
                .zip(function.cfg().predecessors(block).to_vec())
            {
                let input = self.operand(function, operand, function.terminator(from));
                function.push_operand(phi, input);
            }
            return phi;
        }
        // It exists before its operands do, since a phi among them may lead back to it.
        let ty = match node.kind {
            Kind::Stores => Type::VOID,
            _ => function.ty(last).vector(lanes),
        };
        let none = function.undefined(if ty == Type::VOID { Type::I1 } else { ty });
        let stand_in = function.builder_after(last).emit(Op::Freeze, ty, &[none]);
        self.vectors[index] = Some(stand_in);
        let operands = node
            .operands
            .iter()
            .map(|&operand| self.operand(function, operand, stand_in));
        let operands = SmallVec::<[Value; 3]>::from_iter(operands);
        let b = &mut Builder::before(function, stand_in);
        let vector = match &node.kind {
            Kind::Stores => {
                let (address, access) = joint_access(b, members, members[0]);
                b.store(address, operands[0], access)
            }
            Kind::Loads(places) => {
                let lowest = places
                    .iter()
                    .position(|&place| place == 0)
                    .expect("one is first");
                let (address, access) = joint_access(b, members, members[lowest]);
                let loaded = b.load(ty, address, access);
                match places.is_sorted() {
                    true => loaded,
                    false => b.shuffle([loaded, none], places.iter().copied()),
                }
            }
            _ => operate(b, members, ty, &operands),
        };
        function.replace_uses(stand_in, vector);
        function.remove(stand_in);
        self.vectors[index] = Some(vector);
        vector
    }
}

pub(super) fn gather(b: &mut Builder, scalars: &[Value]) -> Value {
    let ty = b.ty(scalars[0]).vector(scalars.len() as u32);
    if b.as_bits(scalars[0]).is_none() && scalars.iter().all(|&each| each == scalars[0]) {
        return b.emit(Op::Splat, ty, &scalars[..1]);
    }
    let constants = scalars.iter().map(|&each| b.as_bits(each));
    let mut vector = match constants.clone().any(|bits| bits.is_some()) {
        true => {
            let constants = constants.map(Option::unwrap_or_default).collect();
            b.constant(ty, constants)
        }
        false => b.undefined(ty),
    };
    for (lane, &scalar) in (0..).zip(scalars) {
        if b.as_bits(scalar).is_none() {
            vector = b.insert_lane(vector, scalar, lane);
        }
    }
    vector
}

/// The address of `lowest`, and what all the accesses say.
fn joint_access(function: &Function, accesses: &[Value], lowest: Value) -> (Value, Access) {
    let how = |access| function.opcode(access).access().expect("it is an access");
    let mut access = how(lowest);
    access.class = (accesses.iter()).fold(access.class, |all, &each| all.common(how(each).class));
    (function.operand(lowest, 0), access)
}

fn operate(b: &mut Builder, members: &[Value], ty: Type, operands: &[Value]) -> Value {
    let opcodes =
        SmallVec::<[Opcode; 8]>::from_iter(members.iter().map(|&member| b.opcode(member)));
    let flags = members
        .iter()
        .fold(Flags::all(), |all, &member| all & b.flags(member));
    let usual = b.emit_flagged(opcodes[0], ty, operands, flags);
    let Some(&other) = opcodes.iter().find(|&&each| each != opcodes[0]) else {
        return usual;
    };
    let other = b.emit_flagged(other, ty, operands, flags);
    let picks = (0..)
        .zip(&opcodes)
        .map(|(lane, &each)| lane + ty.lanes() * u32::from(each != opcodes[0]));
    b.shuffle([usual, other], picks)
}
