//! The chain of an innermost loop that is left in order, and the vectors that follow it.

use super::{
    CORNER, Emitter, Values,
    innermost::{Link, Masks},
};
use crate::ir::Value;

impl Emitter<'_> {
    /// Runs the serial instructions. Returns what each link carries round, and closes its phi.
    pub(super) fn close_links(&mut self, links: &[Link]) -> Values {
        let (plan, serial) = (self.plan, &self.plan.carried.serial);
        let steps = plan.nest.body.iter().copied();
        let steps = Vec::from_iter(steps.filter(|&v| serial.contains(&v) && !self.b.is_phi(v)));
        let mut nexts: Values = links.iter().map(|link| link.phi).collect();
        let is_serial = |link: &Link| serial.contains(&link.original);
        let mut handed_on = Values::new();
        for &value in &plan.carried.handed_on {
            let ty = self.across(self.b.ty(value));
            handed_on.push(self.b.undefined(ty));
        }
        for lane in (0..plan.tile.lanes).filter(|_| !serial.is_empty()) {
            for (link, &current) in links.iter().zip(&nexts).filter(|(link, _)| is_serial(link)) {
                self.define(link.original, CORNER, current);
            }
            for &step in steps.iter().filter(|&&step| plan.roles.needs(step)) {
                self.b.loc = self.b.loc(step);
                if let Some(touch) = plan.nest.touch(step) {
                    let data = touch
                        .is_store
                        .then(|| self.in_lane(self.b.operand(step, 1), lane));
                    let copy = self.access_lane(touch, lane, data);
                    self.define(step, CORNER, copy);
                    continue;
                }
                let operands = Values::from(self.b.operands(step)).into_iter();
                let operands: Values = operands.map(|each| self.in_lane(each, lane)).collect();
                let copy = self.apply(step, self.b.ty(step), &operands);
                self.define(step, CORNER, copy);
            }
            for (&value, vector) in plan.carried.handed_on.iter().zip(&mut handed_on) {
                let scalar = self.get(value, CORNER);
                *vector = self.b.insert_lane(*vector, scalar, lane);
            }
            for (link, next) in links
                .iter()
                .zip(&mut nexts)
                .filter(|(link, _)| is_serial(link))
            {
                *next = self.in_lane(link.next, lane);
            }
        }
        self.follow_chain(&handed_on);
        for (link, next) in links.iter().zip(&mut nexts) {
            if !is_serial(link) {
                *next = self.wide(link.next, CORNER);
            }
            self.b.push_operand(link.phi, *next);
        }
        nexts
    }

    /// Copies what only reads the chain, given the vectors that it handed on.
    fn follow_chain(&mut self, handed_on: &[Value]) {
        let (plan, shape) = (self.plan, self.top);
        for (&value, &vector) in plan.carried.handed_on.iter().zip(handed_on) {
            self.define(value, CORNER, vector);
        }
        for &value in plan
            .nest
            .body
            .iter()
            .filter(|value| plan.carried.late.contains(value))
        {
            self.b.loc = self.b.loc(value);
            if let Some(copy) = self.copy_in_lanes(&shape, &Masks::default(), None, value) {
                self.define(value, CORNER, copy);
            }
        }
    }

    pub(super) fn in_lane(&mut self, value: Value, lane: u32) -> Value {
        let copy = self.get(value, CORNER);
        match self.b.ty(copy).is_vector() {
            true => self.b.extract_lane(copy, lane),
            false => copy,
        }
    }
}
