//! Keeps each tuple beside the one instruction that makes it or takes it.
//!
//! The optimizer shares, hoists and sinks the steps that build a tuple or take it apart, like any
//! arithmetic. Once they are back, only words pass between blocks, and only words can escape a loop.

use dialects::Op;
use smallvec::{SmallVec, smallvec};

use crate::ir::{Builder, Function, Opcode, Position, Value, is_tuple};

pub fn confine(function: &mut Function) {
    for value in function.values() {
        if function.op(value) == Some(Op::InsertLane) || function.block_of(value).is_none() {
            continue;
        }
        if is_tuple(function.ty(value)) {
            gather_words(function, value);
        }
        for index in 0..function.operands(value).len() {
            let operand = function.operand(value, index);
            if is_tuple(function.ty(operand)) && function.op(operand) == Some(Op::InsertLane) {
                let copy = rebuild(&mut Builder::before(function, value), operand);
                function.set_operand(value, index, copy);
                function.remove_if_dead(operand);
            }
        }
    }
}

fn gather_words(function: &mut Function, tuple: Value) {
    for word in function.users(tuple).collect::<SmallVec<[Value; 4]>>() {
        if function.block_of(word) != function.block_of(tuple) {
            let next = function.next(tuple).expect("a block ends in a terminator");
            function.place(word, Position::Before(next));
        }
    }
}

fn rebuild(builder: &mut Builder, chain: Value) -> Value {
    let ty = builder.ty(chain);
    let empty = builder.undefined(ty);
    let words = (0..).zip(words_of(builder, chain));
    words.fold(empty, |tuple, (lane, word)| match word {
        Some(word) => builder.insert_lane(tuple, word, lane),
        None => tuple,
    })
}

/// What a chain of insertions puts in each place of its tuple.
pub fn words_of(function: &Function, mut chain: Value) -> SmallVec<[Option<Value>; 4]> {
    let mut words: SmallVec<[_; 4]> = smallvec![None; function.ty(chain).lanes() as usize];
    while let Some([rest, word, index]) = function.matches(chain, Op::InsertLane) {
        let index = function.as_bits(index).expect("the index is constant");
        words[index as usize].get_or_insert(word);
        chain = rest;
    }
    let start = function.opcode(chain);
    assert_eq!(
        start,
        Opcode::Undefined,
        "a tuple is built from words alone"
    );
    words
}
