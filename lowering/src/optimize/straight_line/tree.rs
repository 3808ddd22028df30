//! Follows a seed's operands while they are alike, and decides whether vectors are safe and pay.

use dialects::Op;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Bundle, Positions, is_lane};
use crate::{
    analysis::{Effect, Flow, location, split_offset},
    cfg::Block,
    ir::{Function, Opcode, Value},
    optimize::{Context, lane_costs::LaneCosts},
};

/// These keep the work on a seed constant.
const DEEPEST: u32 = 64;
const MOST_NODES: usize = 256;
const FARTHEST_MOVE: usize = 1024;
const MOST_USES: usize = 16;
/// A tree that has lost so many instructions for each lane is followed no further.
const HOPELESS_LOSS: i64 = 3;
/// How many times more a block runs than the one around its loop.
const LOOP_WEIGHT: i64 = 8;

#[derive(Clone, Copy)]
pub(super) enum Seed {
    Stores,
    /// The last insertion into a vector.
    Vector(Value),
    /// Some terms of a reduction, whose vector saves so many instructions. It is only ever costed.
    Terms(Op, i64),
}

pub(super) enum Kind {
    /// The scalars stay, and are put into a vector.
    Gathered,
    /// Lanes of up to two vectors.
    Shuffled([Value; 2], SmallVec<[u32; 8]>),
    /// Loads of adjacent places, each with its number among them.
    Loads(SmallVec<[u32; 8]>),
    Stores,
    /// One operation, or an addition in some lanes and a subtraction in the others.
    Operations,
    Phis,
}

pub(super) struct Node {
    pub kind: Kind,
    pub members: Bundle,
    /// Other nodes, by index.
    pub operands: SmallVec<[usize; 3]>,
}

impl Node {
    /// Whether a vector takes the place of its members.
    pub fn replaces_members(&self) -> bool {
        !matches!(self.kind, Kind::Gathered | Kind::Shuffled(..))
    }
}

/// The root comes first.
pub(super) type Tree = Vec<Node>;

pub(super) struct Planner<'a> {
    function: &'a Function,
    flow: &'a Flow,
    costs: LaneCosts<'a>,
    lanes: u32,
    nodes: Tree,
    /// The node that replaces each scalar.
    homes: FxHashMap<Value, usize>,
    /// The instructions saved, each weighed by how often it runs.
    gain: i64,
}

impl<'a> Planner<'a> {
    pub fn new(function: &'a Function, flow: &'a Flow, context: &'a Context, lanes: u32) -> Self {
        Self {
            function,
            flow,
            costs: LaneCosts {
                function,
                target: context.target,
            },
            lanes,
            nodes: Tree::with_capacity(16),
            homes: FxHashMap::default(),
            gain: 0,
        }
    }

    pub fn plan(mut self, seed: Seed, bundle: &[Value], positions: &mut Positions) -> Option<Tree> {
        let function = self.function;
        let block = match seed {
            Seed::Stores | Seed::Terms(..) => function.block_of(bundle[0])?,
            Seed::Vector(vector) => {
                // An earlier tree may have taken over some of them.
                (super::lanes_of(function, vector)?[..] == *bundle).then_some(())?;
                function.block_of(vector)?
            }
        };
        self.add(bundle.into(), block, 0);
        self.gain += self.weight(block)
            * match seed {
                Seed::Stores => 0,
                Seed::Vector(_) => self.lanes.into(),
                Seed::Terms(_, saved) => saved,
            };
        if self.gain <= 0 || matches!(self.nodes[0].kind, Kind::Gathered) {
            return None;
        }
        if positions.is_empty() {
            let blocks = self.flow.order.blocks().iter();
            let values = blocks.flat_map(|&block| function.instructions(block));
            values
                .zip(1..)
                .for_each(|(value, position)| positions[value] = position);
        }
        let mut replaced = self.nodes.iter().filter(|node| node.replaces_members());
        let losses: i64 = replaced
            .clone()
            .map(|node| self.loss_to_other_users(node, seed, positions))
            .sum();
        let is_safe = self.gain > losses && replaced.all(|node| self.may_join(node, positions));
        is_safe.then_some(self.nodes)
    }

    fn weight(&self, block: Block) -> i64 {
        LOOP_WEIGHT.pow(self.flow.loops.depth(block).min(4))
    }

    /// Gives the node for `members`, which are wanted in the block `used_in`.
    fn add(&mut self, members: Bundle, used_in: Block, depth: u32) -> usize {
        let (function, index) = (self.function, self.nodes.len());
        if let Some(&known) = self.homes.get(&members[0])
            && self.nodes[known].members == members
        {
            return known;
        }
        let is_hopeless = self.gain < -HOPELESS_LOSS * self.weight(used_in) * i64::from(self.lanes);
        let has_room = depth < DEEPEST && index < MOST_NODES && !is_hopeless;
        let alike = has_room.then(|| self.kind_of_alike(&members)).flatten();
        let Some((kind, block)) = alike.zip(function.block_of(members[0])) else {
            return self.add_leaf(members, used_in);
        };
        let lanes = i64::from(self.lanes);
        let saved = match &kind {
            Kind::Loads(places) if !places.is_sorted() => lanes - 2,
            Kind::Operations => {
                let cost = |member, lanes| {
                    function
                        .op(member)
                        .map_or(0, |op| i64::from(self.costs.op(op, member, lanes)))
                };
                let is_mixed = members
                    .iter()
                    .any(|&each| function.op(each) != function.op(members[0]));
                lanes * cost(members[0], 1) - cost(members[0], self.lanes) - 2 * i64::from(is_mixed)
            }
            Kind::Phis => 0,
            _ => lanes - 1,
        };
        self.gain += saved * self.weight(block);
        self.homes
            .extend(members.iter().map(|&member| (member, index)));
        let operands = self.operands(&kind, &members);
        let is_phi = matches!(kind, Kind::Phis);
        self.nodes.push(Node {
            kind,
            members,
            operands: SmallVec::new(),
        });
        for (column, bundle) in operands.into_iter().enumerate() {
            let used_in = if is_phi {
                function.cfg().predecessors(block)[column]
            } else {
                block
            };
            let operand = self.add(bundle, used_in, depth + 1);
            self.nodes[index].operands.push(operand);
        }
        index
    }

    fn add_leaf(&mut self, members: Bundle, used_in: Block) -> usize {
        let (function, loops) = (self.function, &self.flow.loops);
        let variables = members
            .iter()
            .filter(|&&each| function.as_constant(each).is_none());
        let (kind, cost) = match self.as_shuffle(&members) {
            // It saves the extractions.
            Some(shuffle) => (shuffle, 2 - i64::from(self.lanes)),
            None if members.iter().all(|&each| each == members[0]) => {
                (Kind::Gathered, variables.count().min(1) as i64)
            }
            None => (Kind::Gathered, variables.count() as i64 * 3 / 2),
        };
        // What a loop does not change is hoisted from it.
        let depth = members
            .iter()
            .filter_map(|&each| function.block_of(each))
            .map(|home| loops.depth(home))
            .max();
        let weight = self
            .weight(used_in)
            .min(LOOP_WEIGHT.pow(depth.unwrap_or(0).min(4)));
        self.gain -= cost * weight;
        self.nodes.push(Node {
            kind,
            members,
            operands: SmallVec::new(),
        });
        self.nodes.len() - 1
    }

    fn as_shuffle(&self, members: &[Value]) -> Option<Kind> {
        let function = self.function;
        let [first, _] = function.matches(members[0], Op::ExtractLane)?;
        let (mut sources, ty) = ([first; 2], function.ty(first));
        let mut pick = |member| {
            let [vector, lane] = function.matches(member, Op::ExtractLane)?;
            let lane = function
                .as_bits(lane)
                .filter(|&lane| lane < ty.lanes().into())? as u32;
            if sources[1] == first && function.ty(vector) == ty {
                sources[1] = vector;
            }
            Some(lane + ty.lanes() * sources.iter().position(|&each| each == vector)? as u32)
        };
        let picks = members
            .iter()
            .map(|&member| pick(member))
            .collect::<Option<_>>()?;
        Some(Kind::Shuffled(sources, picks))
    }

    /// If they are different instructions of one block, which one vector instruction can replace.
    fn kind_of_alike(&self, members: &[Value]) -> Option<Kind> {
        let (function, first) = (self.function, members[0]);
        let (block, opcode) = (function.block_of(first)?, function.opcode(first));
        let types = |value| {
            function
                .operands(value)
                .iter()
                .map(|&each| function.ty(each))
                .chain([function.ty(value)])
        };
        let has_like_operands = |member| {
            let [own, other] = [member, first].map(|each| function.operands(each));
            let mut pairs = own.iter().zip(other);
            own.len() == other.len() && pairs.all(|(&a, &b)| function.ty(a) == function.ty(b))
        };
        let is_same = |&member: &Value| is_same_work(opcode, function.opcode(member));
        members.iter().all(is_same).then_some(())?;
        let is_alike = |(index, &member): (usize, &Value)| {
            function.block_of(member) == Some(block)
                && function.ty(member) == function.ty(first)
                && has_like_operands(member)
                && !self.homes.contains_key(&member)
                && !members[..index].contains(&member)
        };
        members.iter().enumerate().all(is_alike).then_some(())?;
        let fits = |ty: dialects::Type| is_lane(ty) || ty == dialects::Type::I1;
        match opcode {
            Opcode::Store(_) => Some(Kind::Stores),
            Opcode::Phi => is_lane(function.ty(first)).then_some(Kind::Phis),
            Opcode::Pure(Op::PtrAdd | Op::IntToPtr) => None,
            Opcode::Pure(op) => ((op.info().lanewise || op == Op::Bitcast)
                && types(first).all(fits))
            .then_some(Kind::Operations),
            Opcode::Load(_) if is_lane(function.ty(first)) => {
                self.places_of(members).map(Kind::Loads)
            }
            _ => None,
        }
    }

    /// Each load's number among adjacent places, if they are that.
    fn places_of(&self, loads: &[Value]) -> Option<SmallVec<[u32; 8]>> {
        let function = self.function;
        let addresses = loads
            .iter()
            .map(|&load| split_offset(function, function.operand(load, 0)));
        let addresses = SmallVec::<[_; 8]>::from_iter(addresses);
        let (base, lowest) = *addresses.iter().min()?;
        let size = i64::from(function.ty(loads[0]).bytes());
        let place = |&(other, offset): &(Value, i64)| {
            let gap = offset.wrapping_sub(lowest);
            (other == base && gap % size == 0 && (0..size * i64::from(self.lanes)).contains(&gap))
                .then_some((gap / size) as u32)
        };
        let places: SmallVec<[u32; 8]> = addresses.iter().map(place).collect::<Option<_>>()?;
        (0..self.lanes)
            .all(|each| places.contains(&each))
            .then_some(places)
    }

    /// The operands, column by column. Those that commute are ordered like the lane's before.
    fn operands(&self, kind: &Kind, members: &[Value]) -> SmallVec<[Bundle; 3]> {
        let function = self.function;
        let columns = match kind {
            Kind::Loads(_) => 0..0,
            Kind::Stores => 1..2,
            _ => 0..function.operands(members[0]).len(),
        };
        let column = |index| {
            Bundle::from_iter(
                members
                    .iter()
                    .map(|&member| function.operand(member, index)),
            )
        };
        let mut bundles = SmallVec::<[Bundle; 3]>::from_iter(columns.map(column));
        let commutes = |&lane: &usize| {
            function
                .op(members[lane])
                .is_some_and(|op| op.info().commutative)
        };
        for lane in (1..members.len()).filter(commutes) {
            let ([x, y], [a, b]) = (
                [0, 1].map(|at| bundles[at][lane - 1]),
                [0, 1].map(|at| bundles[at][lane]),
            );
            if self.likeness(x, b, 2) + self.likeness(y, a, 2)
                > self.likeness(x, a, 2) + self.likeness(y, b, 2)
            {
                (bundles[0][lane], bundles[1][lane]) = (b, a);
            }
        }
        bundles
    }

    /// How well `b` would follow `a` in a vector.
    fn likeness(&self, a: Value, b: Value, depth: u32) -> u32 {
        let function = self.function;
        let base = |load| split_offset(function, function.operand(load, 0)).0;
        match (function.opcode(a), function.opcode(b)) {
            _ if a == b => 3,
            (Opcode::Constant(_), Opcode::Constant(_)) => 2,
            (Opcode::Load(_), Opcode::Load(_)) => 1 + 2 * u32::from(base(a) == base(b)),
            (Opcode::Pure(one), Opcode::Pure(other)) if one == other && depth > 0 => {
                1 + self.likeness(function.operand(a, 0), function.operand(b, 0), depth - 1)
            }
            (one, other) => (one == other).into(),
        }
    }

    /// A member that something else reads must be extracted, or must stay if that comes first.
    fn loss_to_other_users(&self, node: &Node, seed: Seed, positions: &Positions) -> i64 {
        let (function, last) = (self.function, last_of(&node.members, positions));
        let block = function.block_of(last).expect("a member is in a block");
        let is_gathered = |member: &Value| {
            let leaves = self.nodes.iter().filter(|each| !each.replaces_members());
            leaves
                .flat_map(|leaf| &leaf.members)
                .any(|each| each == member)
        };
        let loss = |member: &Value| {
            let is_seed = |user| {
                let reader = match seed {
                    Seed::Stores => return false,
                    Seed::Vector(_) => Op::InsertLane,
                    Seed::Terms(op, _) => op,
                };
                // The first of a chain of fused products is a plain one.
                let is_product =
                    matches!(reader, Op::Fma | Op::FMulAdd) && function.op(user) == Some(Op::FMul);
                self.homes[member] == 0 && (function.op(user) == Some(reader) || is_product)
            };
            let users = function.users(*member).take(MOST_USES);
            let others = users.filter(|&user| !self.homes.contains_key(&user) && !is_seed(user));
            let losses = others.map(|user| {
                if comes_after(function, user, last, positions) {
                    1
                } else {
                    4
                }
            });
            losses
                .chain((function.use_count(*member) > 1 && is_gathered(member)).then_some(4))
                .max()
                .unwrap_or(0)
        };
        node.members.iter().map(loss).sum::<i64>() * self.weight(block)
    }

    /// Whether each access may move down to the last of them.
    fn may_join(&self, node: &Node, positions: &Positions) -> bool {
        let (function, members) = (self.function, &node.members);
        let is_store = match node.kind {
            Kind::Stores => true,
            Kind::Loads(_) => false,
            _ => return true,
        };
        let mut next = members
            .iter()
            .copied()
            .min_by_key(|&member| positions[member]);
        // The seed's stores move down too, and a load that ends up above them does not pass them.
        let (root, end) = (&self.nodes[0], |members| {
            positions[last_of(members, positions)]
        });
        let stays_above =
            !is_store && matches!(root.kind, Kind::Stores) && end(&root.members) > end(members);
        let mut moving = SmallVec::<[_; 8]>::new();
        for _ in 0..FARTHEST_MOVE {
            let Some(value) = next else { break };
            next = function.next(value);
            let meets = || {
                moving
                    .iter()
                    .any(|place| location(function, value).may_overlap(place))
            };
            match Effect::of(function, value) {
                _ if members.contains(&value) => moving.push(location(function, value)),
                Effect::None => {}
                Effect::Store if stays_above && root.members.contains(&value) => {}
                Effect::Load | Effect::ReadsAll if !is_store => {}
                Effect::Load | Effect::Store if !meets() => {}
                _ => return false,
            }
            if moving.len() == members.len() {
                return true;
            }
        }
        false
    }
}

fn is_same_work(a: Opcode, b: Opcode) -> bool {
    match (a, b) {
        (Opcode::Load(x), Opcode::Load(y)) | (Opcode::Store(x), Opcode::Store(y)) => {
            x.is_plain() && y.is_plain() && x.space == y.space
        }
        (Opcode::Pure(Op::FAdd | Op::FSub), Opcode::Pure(Op::FAdd | Op::FSub))
        | (Opcode::Pure(Op::Add | Op::Sub), Opcode::Pure(Op::Add | Op::Sub)) => true,
        _ => a == b,
    }
}

pub(super) fn last_of(members: &[Value], positions: &Positions) -> Value {
    let last = members
        .iter()
        .copied()
        .max_by_key(|&member| positions[member]);
    last.expect("a bundle has members")
}

/// Whether `user`, of something in the block of `anchor`, can read what is built just after that.
pub(super) fn comes_after(
    function: &Function,
    user: Value,
    anchor: Value,
    positions: &Positions,
) -> bool {
    function.block_of(user) != function.block_of(anchor)
        || function.is_phi(user)
        || positions[user] > positions[anchor]
}
