//! How each access fills or empties a vector.

use smallvec::SmallVec;

use super::{
    Obstacle,
    carried::Carried,
    dependence::{Family, Turn},
    nest::{Nest, Touch},
    roles::{Axes, Roles, Varies},
};
use crate::{
    analysis::Flow,
    cfg::{Block, Loop},
    ir::Function,
};

/// The most fields of a record that are read or written as whole vectors, and shuffled.
pub(super) const MOST_FIELDS: i64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transfer {
    /// One address serves all lanes, or there is only one lane.
    Scalar,
    Whole,
    Reversed,
    /// One field of consecutive records.
    Interleaved {
        fields: u32,
        field: u32,
    },
    /// Whole along the rows of a square tile.
    Transposed,
    /// A lane at a time.
    Apart,
    /// Through a vector of addresses: a gather, or a scatter.
    Gathered,
    /// A lane at a time, with the chain that is left in order.
    InOrder,
    /// A store to one place, which only the last iteration needs to make.
    Deferred,
}

/// What keeps an access from the lanes that would not have made it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shield {
    None,
    Mask,
    /// For a store to a place that every path writes: the other lanes write what is there.
    Blend,
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub transfer: Transfer,
    pub shield: Shield,
    /// The touch at whose place it happens: its own, but for the fields of a stored record.
    pub position: usize,
    /// Whether it waits for the chain that is left in order.
    pub is_late: bool,
}

impl Move {
    pub fn turn(&self) -> Turn {
        match self.transfer {
            Transfer::InOrder => Turn::InOrder,
            Transfer::Deferred => Turn::Last,
            _ if self.is_late => Turn::After(self.position),
            _ => Turn::At(self.position),
        }
    }
}

/// One place that a tile keeps in registers throughout an inner loop.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub within: Loop,
    /// A store to it.
    pub touch: usize,
}

pub(super) struct Transfers<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub nest: &'a Nest,
    pub roles: &'a Roles,
    pub axes: Axes,
}

impl Transfers<'_> {
    /// For an innermost loop, whose branches become masks.
    pub fn of_innermost(&self, carried: &Carried) -> Result<Vec<Move>, Obstacle> {
        let shape = &self.nest.top().shape;
        let choose = |(index, touch): (usize, &Touch)| {
            let (mut transfer, mut position) = (self.along_lanes(touch), index);
            let shield = self.shield(touch);
            match transfer {
                _ if carried.serial.contains(&touch.value) => transfer = Transfer::InOrder,
                Transfer::Apart if let Some(found) = self.as_field(touch, index, carried) => {
                    (transfer, position) = found;
                }
                Transfer::Scalar if touch.is_store => transfer = Transfer::Deferred,
                _ => {}
            }
            if transfer == Transfer::Deferred && touch.stream.is_none() {
                return Err(Obstacle::UnknownAddress);
            }
            let can_shield = matches!(transfer, Transfer::Whole | Transfer::Reversed)
                || transfer == Transfer::Gathered && !shape.always_reaches(self.flow, touch.block);
            let chosen = Move {
                transfer,
                shield,
                position,
                is_late: carried.late.contains(&touch.value),
            };
            let is_certain =
                !carried.follows_chain(touch.value) || shape.always_reaches(self.flow, touch.block);
            (is_certain && (shield == Shield::None || can_shield))
                .then_some(chosen)
                .ok_or(Obstacle::Conditional)
        };
        self.nest.touches.iter().enumerate().map(choose).collect()
    }

    /// For a tile, which keeps its branches.
    pub fn of_tile(&self, lanes: u32, transposes: bool) -> Vec<Move> {
        let choose = |(position, touch): (usize, &Touch)| {
            let stream = self.nest.stream_of(touch);
            let row_step = stream.and_then(|stream| stream.constant_step(self.axes.rows?));
            let transfer = match self.along_lanes(touch) {
                _ if lanes == 1 => Transfer::Scalar,
                Transfer::Apart if transposes && row_step == Some(touch.bytes()) => {
                    Transfer::Transposed
                }
                other => other,
            };
            Move {
                transfer,
                shield: Shield::None,
                position,
                is_late: false,
            }
        };
        self.nest.touches.iter().enumerate().map(choose).collect()
    }

    fn along_lanes(&self, touch: &Touch) -> Transfer {
        let Some(stream) = self.nest.stream_of(touch) else {
            return match self.roles.varies(touch.value).contains(Varies::BY_LANE) {
                true => Transfer::Gathered,
                false => Transfer::Scalar,
            };
        };
        match stream.constant_step(self.axes.lanes) {
            Some(0) => Transfer::Scalar,
            Some(step) if step == touch.bytes() => Transfer::Whole,
            Some(step) if step == -touch.bytes() => Transfer::Reversed,
            _ => Transfer::Apart,
        }
    }

    /// A store must be one of a record's worth. A load may leave gaps.
    fn as_field(
        &self,
        touch: &Touch,
        index: usize,
        carried: &Carried,
    ) -> Option<(Transfer, usize)> {
        let step = self.nest.stream_of(touch)?.constant_step(self.axes.lanes)?;
        let (size, shape) = (touch.bytes(), &self.nest.top().shape);
        let is_peer = |other: &Touch| {
            (other.stream, other.is_store, other.ty) == (touch.stream, touch.is_store, touch.ty)
                && (other.offset - touch.offset) % size == 0
                && !carried.follows_chain(other.value)
                && shape.always_reaches(self.flow, other.block)
        };
        if step % size != 0 || !(2..=MOST_FIELDS).contains(&(step / size)) || !is_peer(touch) {
            return None;
        }
        let peers = (self.nest.touches.iter().enumerate()).filter(|(_, other)| is_peer(other));
        let lowest = peers.clone().map(|(_, other)| other.offset).min()?;
        let record = |other: &Touch| (other.offset - lowest) / step;
        let members = peers.filter(|(_, other)| record(other) == record(touch));
        let field = |other: &Touch| ((other.offset - lowest) % step / size) as u32;
        let fields = (step / size) as u32;
        let present = members
            .clone()
            .fold(0_u32, |set, (_, each)| set | 1 << field(each));
        let transfer = Transfer::Interleaved {
            fields,
            field: field(touch),
        };
        if !touch.is_store {
            return (4 * present.count_ones() >= fields).then_some((transfer, index));
        }
        let is_full = present.count_ones() == fields && members.clone().count() == fields as usize;
        Some((
            transfer,
            members.map(|(at, _)| at).max().filter(|_| is_full)?,
        ))
    }

    fn shield(&self, touch: &Touch) -> Shield {
        let (function, shape) = (self.function, &self.nest.top().shape);
        if shape.always_reaches(self.flow, touch.block) {
            return Shield::None;
        }
        let does_the_same = |block: Block| {
            let mut others = self
                .nest
                .touches
                .iter()
                .filter(|other| other.block == block);
            others.any(|other| other.is_at(touch) && (other.is_store || !touch.is_store))
        };
        // The blocks that some path leaves without having done so.
        let mut open = SmallVec::<[Block; 8]>::new();
        for &block in self.flow.loops.blocks(shape.id) {
            let mut sources = function.cfg().predecessors(block).iter();
            if (block == shape.header || sources.any(|from| open.contains(from)))
                && !does_the_same(block)
            {
                open.push(block);
            }
        }
        match (open.contains(&shape.latch), touch.is_store) {
            (true, _) => Shield::Mask,
            (false, true) => Shield::Blend,
            (false, false) => Shield::None,
        }
    }

    /// Each in the outermost loop that allows it. Only those that are `sharing` columns overlap a stored stream.
    pub fn held(&self, sharing: &[Family]) -> Vec<Held> {
        let (nest, loops) = (self.nest, &self.flow.loops);
        let mut held = Vec::<Held>::new();
        let levels = nest.levels.iter().rev().map(|level| &level.shape);
        for shape in levels.filter(|shape| !self.axes.contains(shape.id)) {
            let is_inside = |touch: &&Touch| loops.contains(shape.id, touch.block);
            let stores = nest.touches.iter().enumerate();
            for (index, store) in stores.filter(|(_, touch)| touch.is_store && is_inside(touch)) {
                let Some(stream) = store.stream else { continue };
                let family = sharing.iter().find(|family| family.contains(&stream));
                let is_kin = |other: &Touch| {
                    family
                        .zip(other.stream)
                        .is_some_and(|(family, each)| family.contains(&each))
                };
                let meets_others = nest
                    .touches
                    .iter()
                    .filter(is_inside)
                    .any(|other| is_kin(other) && !other.is_at(store));
                let moves_inside = (nest.streams[stream].steps.iter()).any(|&(id, _)| {
                    loops.contains(shape.id, loops.header(id)) && !self.axes.contains(id)
                });
                // A lifted loop runs once in each iteration of its old parent.
                let repeated = match self.axes.lift {
                    Some(over) if over == shape.id => &nest.level(self.axes.lanes).shape,
                    _ => shape,
                };
                let is_certain = |other: &Touch| {
                    other.is_at(store)
                        && loops.contains(repeated.id, other.block)
                        && repeated.always_reaches(self.flow, other.block)
                };
                if !moves_inside
                    && !meets_others
                    && nest.touches_in(stream).filter(is_inside).all(is_certain)
                    && !held.iter().any(|each| each.covers(self.flow, nest, store))
                {
                    held.push(Held {
                        within: shape.id,
                        touch: index,
                    });
                }
            }
        }
        held
    }
}

impl Held {
    pub fn covers(&self, flow: &Flow, nest: &Nest, touch: &Touch) -> bool {
        nest.touches[self.touch].is_at(touch) && flow.loops.contains(self.within, touch.block)
    }
}
