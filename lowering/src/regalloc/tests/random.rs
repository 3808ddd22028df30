//! Seeded random functions for the test machine.

use cranelift_entity::{EntityRef, SecondaryMap};
use fastrand::Rng;

use super::machine::*;
use crate::{
    cfg::{Block, Cfg, Dominators, Order},
    mir::{Bank, Constraint, Function, Operand, PhysReg, RegClass, Role, VReg, pseudo},
};

const CLASSES: [RegClass; 11] = [
    INTEGER, INTEGER, BASE, FLOAT, VECTOR, LOW_VECTOR, LANE, LANE, PAIR, TRIPLE, QUAD,
];

pub fn random_function(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let mut function = match seed % 3 {
        0 => divergent_flow(&mut rng),
        _ => arbitrary_flow(&mut rng, if seed % 16 == 1 { 120 } else { 8 }),
    };
    if rng.bool() {
        function.frame.reserved.push(PhysReg {
            bank: Bank(0),
            index: 5,
        });
    }
    let dominators = |cfg: &Cfg| Dominators::new(cfg, &Order::new(cfg));
    let mut generator = Generator {
        dominators: [
            &function.cfg,
            function.lane_cfg.as_ref().unwrap_or(&function.cfg),
        ]
        .map(dominators),
        function,
        defined: SecondaryMap::new(),
        block: Block::ENTRY,
        reach: [3, 10, 1000][rng.usize(..3)],
        has_calls: rng.bool(),
        rng,
    };
    generator.fill();
    generator.function
}

/// Any graph, often irreducible, with a block on every edge that would be critical.
fn arbitrary_flow(rng: &mut Rng, limit: usize) -> Function {
    let nodes = rng.usize(1..=limit);
    let (mut count, mut edges) = (nodes, Vec::new());
    for from in 0..nodes - 1 {
        let others = rng.usize(..3);
        if others == 0 {
            edges.push((from, from + 1));
            continue;
        }
        for to in std::iter::once(from + 1).chain(
            (0..others).map(|_| rng.usize(from.saturating_sub(6).max(1)..nodes.min(from + 6))),
        ) {
            edges.extend([(from, count), (count, to)]);
            count += 1;
        }
    }
    function(count, &edges)
}

/// A row of branches and loops. The program counter runs both arms of a branch, and a lane only one.
fn divergent_flow(rng: &mut Rng) -> Function {
    let (mut linear, mut lanes) = (Vec::new(), Vec::new());
    let mut at = 0;
    for _ in 0..rng.usize(1..5) {
        if rng.bool() {
            let [then, skip_then, flip, otherwise, skip_otherwise, join] =
                std::array::from_fn(|index| at + 1 + index);
            linear.extend([(at, then), (at, skip_then), (then, flip), (skip_then, flip)]);
            linear.extend([
                (flip, otherwise),
                (flip, skip_otherwise),
                (otherwise, join),
                (skip_otherwise, join),
            ]);
            lanes.extend([(at, then), (at, otherwise), (then, join), (otherwise, join)]);
            at = join;
        } else {
            let [header, latch, exit] = std::array::from_fn(|index| at + 1 + index);
            let edges = [
                (at, header),
                (header, latch),
                (header, exit),
                (latch, header),
            ];
            linear.extend(edges);
            lanes.extend(edges);
            at = exit;
        }
    }
    let mut function = function(at + 1, &linear);
    function.lane_cfg = Some(graph(at + 1, &lanes));
    function
}

struct Generator {
    function: Function,
    /// For the uniform banks and for the per-lane one.
    dominators: [Dominators; 2],
    defined: SecondaryMap<Block, Vec<VReg>>,
    block: Block,
    /// How far back uses look, which sets the pressure.
    reach: usize,
    has_calls: bool,
    rng: Rng,
}

impl Generator {
    fn fill(&mut self) {
        let layout = self.function.layout.clone();
        let mut phis = Vec::new();
        for &block in &layout {
            self.block = block;
            if block == Block::ENTRY {
                let parameters = self.convention(true);
                self.push(pseudo::ENTRY, parameters);
                for class in CLASSES {
                    let result = self.new_value(class);
                    self.push(
                        CONSTANT,
                        vec![def(result), Operand::Imm(result.index() as i64)],
                    );
                }
            }
            for _ in 0..[0, 2, 5, 24][self.rng.usize(..4)] {
                let class = self.class();
                let count = self.cfg(class).predecessors(block).len();
                if count > 0 {
                    let phi = self.new_value(class);
                    let operands =
                        std::iter::once(def(phi)).chain(std::iter::repeat_n(phi.into(), count));
                    phis.push((
                        block,
                        class,
                        push(&mut self.function, block.index(), pseudo::PHI, operands),
                    ));
                }
            }
            for _ in 0..self.rng.usize(..14) {
                self.instruction();
            }
            match self.function.cfg.successors(block).len() {
                0 => {
                    let results = self.convention(false);
                    self.push(RETURN, results);
                }
                1 => self.push(
                    pseudo::JUMP,
                    vec![self.function.cfg.successors(block)[0].into()],
                ),
                _ => {
                    let condition = self.pick(INTEGER);
                    self.push(BRANCH, vec![condition.into()]);
                }
            }
        }
        for (block, class, phi) in phis {
            for (column, from) in self
                .cfg(class)
                .predecessors(block)
                .to_vec()
                .into_iter()
                .enumerate()
            {
                self.block = from;
                self.function.operands_mut(phi)[1 + column] = self.pick(class).into();
            }
        }
    }

    fn instruction(&mut self) {
        let class = self.class();
        let (opcode, mut uses) = match self.rng.usize(..14) {
            0 if self.has_calls => {
                let mut uses = self.convention(false);
                if self.rng.bool() {
                    uses.push(self.pick(BASE).into());
                }
                let mut operands = self.convention(true);
                operands.extend(uses);
                return self.push(CALL, operands);
            }
            1 => (CONSTANT, vec![Operand::Imm(self.rng.i64(..))]),
            2 if self.rng.bool() => (pseudo::UNDEFINED, vec![]),
            3 if class == FLOAT => (pseudo::COPY, vec![self.pick(INTEGER).into()]),
            3 => (pseudo::COPY, vec![self.pick(class).into()]),
            4 | 5 if REGISTERS.class(class).size > 1 => return self.tuple(class),
            6 => (LOAD, vec![self.pick(BASE).into()]),
            7 => {
                let operands = vec![self.pick(class).into(), self.pick(BASE).into()];
                return self.push(STORE, operands);
            }
            8 => {
                let operands = vec![self.pick(class).into()];
                self.push(COMPARE, operands);
                (SELECT, vec![self.pick(class).into()])
            }
            _ => return self.compute(class),
        };
        uses.insert(0, def(self.new_value(class)));
        self.push(opcode, uses);
    }

    fn compute(&mut self, class: RegClass) {
        let mut uses = vec![Operand::from(self.pick(class))];
        for _ in 0..self.rng.usize(..3) {
            let other = self.class();
            uses.push(self.pick(other).into());
        }
        let result_count = self.rng.u8(1..=2);
        let (role, constraint) = match self.rng.usize(..5) {
            0 => (Role::EarlyDef, Constraint::Any),
            1 | 2 => (Role::Def, Constraint::Tied(result_count)),
            3 => (Role::Def, Constraint::Prefer(result_count)),
            _ => (Role::Def, Constraint::Any),
        };
        let mut operands = vec![constrained(self.new_value(class), role, constraint)];
        if result_count == 2 {
            operands.push(def(self.new_value(INTEGER)));
        }
        operands.extend(uses);
        self.push(COMPUTE, operands);
    }

    fn tuple(&mut self, class: RegClass) {
        let parts = match class {
            PAIR => &[LANE, LANE][..],
            TRIPLE => &[LANE, PAIR],
            _ => &[PAIR, LANE, LANE],
        };
        if self.rng.bool() {
            let mut operands: Vec<Operand> =
                parts.iter().map(|&part| self.pick(part).into()).collect();
            operands.insert(0, def(self.new_value(class)));
            self.push(pseudo::COLLECT, operands);
        } else {
            let tuple = self.pick(class);
            let mut operands: Vec<_> = parts
                .iter()
                .map(|&part| def(self.new_value(part)))
                .collect();
            operands.push(tuple.into());
            self.push(pseudo::SPLIT, operands);
        }
    }

    /// Some arguments or results, in their fixed registers.
    fn convention(&mut self, are_defined: bool) -> Vec<Operand> {
        let mut operands = Vec::new();
        for (class, index) in [
            (BASE, 0),
            (INTEGER, 1),
            (INTEGER, 2),
            (FLOAT, 0),
            (VECTOR, 1),
            (LOW_VECTOR, 5),
            (LANE, 52),
            (PAIR, 53),
        ] {
            if self.rng.bool() && self.has_lanes_for(class) {
                let vreg = if are_defined {
                    self.new_value(class)
                } else {
                    self.pick(class)
                };
                let operand = fixed(&self.function, vreg, index);
                operands.push(if are_defined {
                    operand.defined()
                } else {
                    operand
                });
            }
        }
        operands
    }

    fn is_per_lane(class: RegClass) -> bool {
        REGISTERS.class(class).bank == Bank(2)
    }

    fn cfg(&self, class: RegClass) -> &Cfg {
        let lane_cfg = self
            .function
            .lane_cfg
            .as_ref()
            .filter(|_| Self::is_per_lane(class));
        lane_cfg.unwrap_or(&self.function.cfg)
    }

    fn has_lanes_for(&self, class: RegClass) -> bool {
        self.block == Block::ENTRY || !self.cfg(class).predecessors(self.block).is_empty()
    }

    fn class(&mut self) -> RegClass {
        let class = CLASSES[self.rng.usize(..CLASSES.len())];
        if self.has_lanes_for(class) {
            class
        } else {
            INTEGER
        }
    }

    fn new_value(&mut self, class: RegClass) -> VReg {
        let vreg = self.function.new_vreg(class);
        self.defined[self.block].push(vreg);
        vreg
    }

    /// A value that dominates this point, of the class or of a wider one in its bank.
    fn pick(&mut self, class: RegClass) -> VReg {
        let dominators = &self.dominators[usize::from(Self::is_per_lane(class))];
        let blocks = std::iter::successors(Some(self.block), |&block| dominators.parent(block));
        let suits = |own| {
            own == class || matches!((class, own), (INTEGER, BASE) | (VECTOR | FLOAT, LOW_VECTOR))
        };
        let visible = blocks.flat_map(|block| self.defined[block].iter().rev().copied());
        let found: Vec<VReg> = visible
            .filter(|&vreg| suits(self.function.classes[vreg]))
            .take(self.reach)
            .collect();
        found[self.rng.usize(..found.len())]
    }

    fn push(&mut self, opcode: crate::mir::Opcode, operands: Vec<Operand>) {
        push(&mut self.function, self.block.index(), opcode, operands);
    }
}
