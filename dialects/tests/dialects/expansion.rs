//! Each expansion gives the bits of the operation that it stands for.

use dialects::{Constant, Flags, Graph, Op, example::Example, expand};

use crate::values::{Inputs, agrees, counterexample, draw};

fn expanded(text: &str) -> (Example, usize, usize) {
    let mut g = Example::parse(text);
    let root = g.results()[0];
    let plain = expand(&mut g, root).unwrap();
    for value in root + 1..g.nodes().len() {
        assert_eq!(
            expand(&mut g.clone(), value),
            None,
            "{text} expands to more than plain ops"
        );
    }
    (g, root, plain)
}

#[test]
fn expansions_keep_every_bit() {
    for ty in ["f16", "bf16", "f32", "2xf64"] {
        for op in [
            "fmullegacy",
            "fmalegacy",
            "fract",
            "fmed3",
            "fmed3.nnan",
            "fmad",
        ] {
            let operands = match op {
                "fract" => "x",
                "fmullegacy" => "x, y",
                _ => "x, y, z",
            };
            let (g, root, plain) = expanded(&format!("{op}:{ty}({operands})"));
            assert_eq!(
                counterexample((&g, root), (&g, plain), Flags::NONE, 300),
                None,
                "{g}"
            );
        }
    }
    for text in [
        "mulwide_signed:i128(a:i64, b:i64)",
        "mulwide_unsigned:2xi16(a:2xi8, b:2xi8)",
    ] {
        let (g, root, plain) = expanded(text);
        assert_eq!(
            counterexample((&g, root), (&g, plain), Flags::NONE, 100),
            None,
            "{g}"
        );
    }
    for text in ["rcp:f32(x)", "rsq:f32(x)"] {
        let (g, root, plain) = expanded(text);
        assert_eq!(
            counterexample((&g, root), (&g, plain), Flags::CONTRACT, 50),
            None,
            "{g}"
        );
    }
}

#[test]
fn scaling_rounds_once() {
    let mut random = fastrand::Rng::with_seed(2);
    for types in [
        "f16(x, n:i8)",
        "bf16(x, n:i32)",
        "f32(x, n:i64)",
        "f64(x, n:i32)",
    ] {
        let (g, root, plain) = expanded(&format!("ldexp:{types}"));
        assert_eq!(g.op(root), Some(Op::Ldexp));
        let (format, int) = (g.ty(root).format(), g.ty(g.operand(root, 1)));
        for _ in 0..1000 {
            let mut inputs = draw(&g, &[], &mut random);
            // Most results are aimed at the subnormals, where a second rounding would show.
            let exponent = format
                .to_f64(inputs["x"].lane(0))
                .abs()
                .log2()
                .clamp(-2e3, 2e3) as i32;
            let aim = format.min_exponent()
                - exponent
                - random.i32(..).rem_euclid(format.fraction_bits() as i32 + 3);
            let n = if random.u8(..4) > 0 {
                aim
            } else {
                random.i32(..) >> random.u32(..32)
            };
            inputs.insert("n".into(), Constant::Splat(n as u128 & int.lane_mask()));
            assert!(
                agrees((&g, root), (&g, plain), &inputs, false),
                "{g} for {inputs:x?}"
            );
        }
    }
}

#[test]
fn every_class_test() {
    let edges = [
        0, 1, 0x3ff, 0x400, 0x7bff, 0x7c00, 0x7c01, 0x7dff, 0x7e00, 0x7fff,
    ];
    for mask in 0..1024 {
        let (g, root, plain) = expanded(&format!("isclass_{mask}(x)"));
        for bits in edges.into_iter().flat_map(|bits| [bits, bits | 0x8000]) {
            let inputs = Inputs::from([("x".into(), Constant::Splat(bits))]);
            assert!(
                agrees((&g, root), (&g, plain), &inputs, false),
                "{g} for {bits:x}"
            );
        }
    }
}
