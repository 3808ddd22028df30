//! Loads and stores of a cell's lanes, in each of the ways that `transfers` chooses from.

use dialects::{Op, Type};

use super::{CORNER, Cell, Emitter, Values, project};
use crate::{
    ir::{Access, Opcode, TypeClass, Value},
    optimize::loops::vectorize::{
        nest::Touch,
        transfers::{Shield, Transfer},
    },
};

impl Emitter<'_> {
    /// What touch number `index` reads in a cell. `mask` has the lanes that reach it.
    pub(super) fn load(&mut self, index: usize, cell: Cell, mask: Option<Value>) -> Value {
        let (touch, how) = (&self.plan.nest.touches[index], self.plan.moves[index]);
        let (access, ty, lanes) = (self.access(touch), self.across(touch.ty), self.lanes());
        let mask = mask.filter(|_| how.shield == Shield::Mask);
        match how.transfer {
            Transfer::Scalar | Transfer::Deferred => {
                let address = self.place(touch, cell, 0);
                self.b.load(touch.ty, address, access)
            }
            Transfer::Whole | Transfer::Reversed => {
                let address = self.lowest_lane(index, cell);
                let loaded = match mask {
                    None => self.b.load(ty, address, access),
                    Some(mask) => {
                        let operands = [address, self.oriented(index, mask), self.b.bits(ty, 0)];
                        self.b.emit(Opcode::MaskedLoad(access), ty, &operands)
                    }
                };
                self.oriented(index, loaded)
            }
            // With an odd number of fields, no two vectors have this one in the same lane.
            Transfer::Interleaved { fields, field } if fields % 2 == 1 => {
                let (address, access) = self.first_record(touch, field);
                let places = || (0..lanes).map(|lane| lane * fields + field);
                let blended = (0..fields).fold(self.b.undefined(ty), |blended, part| {
                    let further = u64::from(part * ty.bytes());
                    let address = self.b.offset(address, further as i64);
                    let loaded = self.b.load(ty, address, access.at_offset(further));
                    let has_field = |lane| places().any(|at| at == part * lanes + lane);
                    let picks = (0..lanes).map(|lane| lane + lanes * u32::from(has_field(lane)));
                    self.b.shuffle([blended, loaded], picks)
                });
                let none = self.b.undefined(ty);
                self.b
                    .shuffle([blended, none], places().map(|at| at % lanes))
            }
            Transfer::Interleaved { fields, field } => {
                let (address, access) = self.first_record(touch, field);
                let records = self.b.load(ty.vector(lanes * fields), address, access);
                let none = self.b.undefined(ty.vector(lanes * fields));
                self.b.shuffle(
                    [records, none],
                    (0..lanes).map(|lane| lane * fields + field),
                )
            }
            Transfer::Apart => (0..lanes).fold(self.b.undefined(ty), |vector, lane| {
                let address = self.lane(touch, cell, lane);
                let scalar = self.b.load(touch.ty, address, access);
                self.b.insert_lane(vector, scalar, lane)
            }),
            Transfer::Gathered => {
                let addresses = self.wide(self.b.operand(touch.value, 0), cell);
                let mask = mask.unwrap_or_else(|| self.b.bits(Type::I1.vector(lanes), 1));
                let operands = [addresses, mask, self.b.bits(ty, 0)];
                self.b.emit(Opcode::Gather(access), ty, &operands)
            }
            Transfer::Transposed => unreachable!("that takes all rows at once"),
            Transfer::InOrder => unreachable!("that takes one lane at a time"),
        }
    }

    /// Makes the store that is touch number `index` write `data` in a cell.
    pub(super) fn store(&mut self, index: usize, cell: Cell, data: Value, mask: Option<Value>) {
        let (touch, how) = (&self.plan.nest.touches[index], self.plan.moves[index]);
        let access = self.access(touch);
        match (how.transfer, how.shield, mask) {
            (Transfer::Scalar | Transfer::Deferred, ..) => {
                let address = self.place(touch, cell, 0);
                self.b.store(address, data, access);
            }
            (Transfer::Gathered, ..) => {
                let addresses = self.wide(self.b.operand(touch.value, 0), cell);
                let all = Type::I1.vector(self.lanes());
                let mask = mask.unwrap_or_else(|| self.b.bits(all, 1));
                self.b.emit(
                    Opcode::Scatter(access),
                    Type::VOID,
                    &[addresses, data, mask],
                );
            }
            (Transfer::Apart, ..) => {
                for lane in 0..self.lanes() {
                    let address = self.lane(touch, cell, lane);
                    let scalar = self.b.extract_lane(data, lane);
                    self.b.store(address, scalar, access);
                }
            }
            (_, Shield::Mask, Some(mask)) => {
                let address = self.lowest_lane(index, cell);
                let [data, mask] = [data, mask].map(|vector| self.oriented(index, vector));
                (self.b).emit(
                    Opcode::MaskedStore(access),
                    Type::VOID,
                    &[address, data, mask],
                );
            }
            (_, _, Some(mask)) => {
                let old = self.load(index, cell, None);
                let blended = self.b.select(mask, data, old);
                self.store(index, cell, blended, None);
            }
            _ => {
                let (address, data) = (self.lowest_lane(index, cell), self.oriented(index, data));
                self.b.store(address, data, access);
            }
        }
    }

    /// Makes an access for one lane. A store writes `data`.
    pub(super) fn access_lane(&mut self, touch: &Touch, lane: u32, data: Option<Value>) -> Value {
        let address = match touch.stream {
            Some(_) => self.lane(touch, CORNER, lane),
            None => self.in_lane(self.b.operand(touch.value, 0), lane),
        };
        let access = self.access(touch);
        match data {
            Some(data) => self.b.store(address, data, access),
            None => self.b.load(touch.ty, address, access),
        }
    }

    /// Writes the records whose last stored field is touch number `index`.
    pub(super) fn store_records(&mut self, index: usize) {
        let (plan, lanes) = (self.plan, self.lanes());
        let mut members = Vec::new();
        for (touch, how) in plan.nest.touches.iter().zip(&plan.moves) {
            if let (Transfer::Interleaved { field, .. }, true) =
                (how.transfer, how.position == index)
            {
                members.push((field, touch));
            }
        }
        members.sort_by_key(|&(field, _)| field);
        let data = members
            .iter()
            .map(|(_, touch)| self.b.operand(touch.value, 1));
        let data = Values::from_iter(data).into_iter();
        let mut parts: Values = data.map(|field| self.wide(field, CORNER)).collect();
        let ty = self.across(members[0].1.ty);
        let filler = self.b.undefined(ty);
        parts.resize(members.len().next_power_of_two(), filler);
        while let [low, high, _, ..] = parts[..] {
            let ty = self.b.ty(low);
            parts.drain(..2);
            parts.push(
                self.b
                    .emit(Op::Concat, ty.vector(2 * ty.lanes()), &[low, high]),
            );
        }
        let fields = members.len() as u32;
        let order = (0..lanes * fields).map(|at| at % fields * lanes + at / fields);
        let records = self.b.shuffle([parts[0], parts[1]], order);
        let (address, access) = self.first_record(members[0].1, 0);
        self.b.store(address, records, access);
    }

    /// What touch number `index` reads in each row of a column.
    pub(super) fn load_rows(&mut self, index: usize, column: u32) -> Values {
        let touch = &self.plan.nest.touches[index];
        if self.plan.moves[index].transfer != Transfer::Transposed {
            let rows = 0..self.plan.tile.rows;
            return rows
                .map(|row| self.load(index, [row, column], None))
                .collect();
        }
        let (access, ty) = (self.access(touch), self.across(touch.ty));
        let along_rows = (0..self.lanes()).map(|lane| {
            let address = self.lane(touch, [0, column], lane);
            self.b.load(ty, address, access)
        });
        let along_rows = along_rows.collect();
        self.transposed(along_rows)
    }

    /// Makes it write a value in each row of a column.
    pub(super) fn store_transposed(&mut self, index: usize, column: u32, rows: Values) {
        let touch = &self.plan.nest.touches[index];
        for (lane, data) in (0..).zip(self.transposed(rows)) {
            let (address, access) = (self.lane(touch, [0, column], lane), self.access(touch));
            self.b.store(address, data, access);
        }
    }

    /// Exchanges the corners of blocks of one lane, then of two, and so on.
    fn transposed(&mut self, mut rows: Values) -> Values {
        let lanes = self.lanes();
        for run in (0..lanes.ilog2()).map(|log| 1 << log) {
            for upper in (0..lanes).filter(|row| row & run == 0) {
                let places = [upper, upper + run].map(|row| row as usize);
                let pair = places.map(|row| rows[row]);
                for (place, shift) in places.into_iter().zip([0, run]) {
                    let source = |lane: u32| (lane & !run) + shift + (lane & run) / run * lanes;
                    rows[place] = self.b.shuffle(pair, (0..lanes).map(source));
                }
            }
        }
        rows
    }

    fn lanes(&self) -> u32 {
        self.plan.tile.lanes
    }

    /// A vector may hold fields of several types, and so has none. It keeps the scopes that its whole
    /// stream has.
    fn access(&self, touch: &Touch) -> Access {
        let (access, nest) = (self.b.opcode(touch.value).access(), &self.plan.nest);
        let peers = nest
            .touches
            .iter()
            .filter(|other| other.stream == touch.stream);
        let mut class = peers.fold(touch.class, |all, peer| all.common(peer.class));
        class.ty = TypeClass::ANY;
        Access {
            class,
            ..access.expect("a touch is an access")
        }
    }

    /// Where the first lane of a cell has a stream, plus `offset`.
    fn address(&mut self, stream: usize, cell: Cell, offset: i64) -> Value {
        let path = &self.plan.nest.streams[stream];
        let moving = self
            .plan
            .axes
            .iter()
            .filter(|&(id, _)| path.step(id).is_some());
        let cell = project(cell, moving.map(|(_, axis)| axis).collect());
        let key = (stream, cell, self.b.block());
        let sum = self.addresses.get(&key).copied().unwrap_or_else(|| {
            let mut sum = self.bounds.bases[stream];
            for &(id, _) in path.steps.iter().rev() {
                let (count, step) = (self.iteration(id, cell), self.bounds.step(stream, id));
                let travel = self.b.binary(Op::Mul, count, step);
                sum = self.b.binary(Op::PtrAdd, sum, travel);
            }
            sum
        });
        self.addresses.insert(key, sum);
        self.b.offset(sum, offset)
    }

    /// The first lane's address, plus `bytes`.
    fn place(&mut self, touch: &Touch, cell: Cell, bytes: i64) -> Value {
        match touch.stream {
            Some(stream) => self.address(stream, cell, touch.offset + bytes),
            None => self.get(self.b.operand(touch.value, 0), cell),
        }
    }

    fn lane(&mut self, touch: &Touch, cell: Cell, lane: u32) -> Value {
        let (stream, id) = (touch.stream.expect("it moves evenly"), self.plan.axes.lanes);
        if let Some(step) = self.plan.nest.streams[stream].constant_step(id) {
            return self.place(touch, cell, step * i64::from(lane));
        }
        let first = self.place(touch, cell, 0);
        let further = (self.b).binary_int(Op::Mul, self.bounds.step(stream, id), lane.into());
        self.b.binary(Op::PtrAdd, first, further)
    }

    fn lowest_lane(&mut self, index: usize, cell: Cell) -> Value {
        let is_reversed = self.plan.moves[index].transfer == Transfer::Reversed;
        let lane = if is_reversed { self.lanes() - 1 } else { 0 };
        self.lane(&self.plan.nest.touches[index], cell, lane)
    }

    /// Between the order of iterations and that of memory.
    fn oriented(&mut self, index: usize, vector: Value) -> Value {
        if self.plan.moves[index].transfer != Transfer::Reversed {
            return vector;
        }
        let ty = self.b.ty(vector);
        let none = self.b.undefined(ty);
        self.b.shuffle([vector, none], (0..ty.lanes()).rev())
    }

    fn first_record(&mut self, touch: &Touch, field: u32) -> (Value, Access) {
        let back = i64::from(field) * touch.bytes();
        let access = self.access(touch).at_offset(back as u64);
        (self.place(touch, CORNER, -back), access)
    }
}
