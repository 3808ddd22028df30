"""Derives the coefficients of the CPUs' maths expansions. It needs mpmath.

    python3 tools/fit_maths.py | rustfmt > lowering/src/maths/coefficients.rs

Each polynomial minimizes the greatest weighted error on Chebyshev nodes, by Lawson's reweighted
least squares. Its terms are then rounded lowest first, and the others refitted after each.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

mp: Any = import_module("mpmath").mp
mp.prec = 400

Real = Any
NODES = 160
REWEIGHTINGS = 25


@dataclass
class Fit:
    """`function` on `interval`, where an error of one there is `weight` of the result."""

    name: str
    summary: str
    function: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    interval: tuple[float, float]
    single_terms: int
    double_terms: int
    single_end: float | None = None


def to_single(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def single_text(number: float) -> str:
    texts = (repr(float(f"{number:.{digits}g}")) for digits in range(1, 10))
    return next(text for text in texts if to_single(float(text)) == number)


def solve(fit: Fit, count: int, is_single: bool) -> tuple[list[float], float]:
    """The rounded terms, and the binary logarithm of their worst weighted error."""
    start, end = map(mp.mpf, fit.interval)
    end = mp.mpf(fit.single_end) if is_single and fit.single_end else end
    angles = [mp.pi * (2 * i + 1) / (4 * NODES) for i in range(NODES)]
    xs = [start + (end - start) * mp.sin(angle) ** 2 for angle in angles]
    ys = [fit.function(x) for x in xs]
    weights = [abs(fit.weight(x)) for x in xs]
    powers = [[x**k for x in xs] for k in range(2 * count)]

    def errors(terms: list[Real]) -> list[Real]:
        points = zip(xs, ys, weights, strict=True)
        return [abs(mp.polyval(terms[::-1], x) - y) * w for x, y, w in points]

    def least_squares(emphasis: list[Real], fixed: list[float]) -> list[Real]:
        scales = [e * w * w for e, w in zip(emphasis, weights, strict=True)]
        points = zip(xs, ys, scales, strict=True)
        rests = [(y - mp.polyval([0, *fixed[::-1]], x)) * s for x, y, s in points]
        moments = [mp.fdot(scales, row) for row in powers]
        free = range(len(fixed), count)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        return list(mp.lu_solve(gram, [mp.fdot(rests, powers[i]) for i in free]))

    emphasis = [mp.one] * NODES
    for _ in range(REWEIGHTINGS):
        found = errors(least_squares(emphasis, []))
        worst = max(found)
        emphasis = [e * error / worst for e, error in zip(emphasis, found, strict=True)]
    terms: list[float] = []
    while len(terms) < count:
        term = float(least_squares(emphasis, terms)[0])
        terms.append(to_single(term) if is_single else term)
    return terms, float(mp.log(max(errors(terms)), 2))


def odd(
    name: str, f: Callable[[Real], Real], text: str, end: float, *terms: int
) -> Fit:
    return Fit(
        name,
        f"`({text} - x) / x³` in `x²`, for `|x|` up to {end}",
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
        (0, end * end),
        terms[0],
        terms[1],
    )


def exp_tail(x: Real) -> Real:
    return (mp.expm1(x) - x) / x**2


def atanh_tail(z: Real) -> Real:
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def turn_sine(z: Real) -> Real:
    return mp.sin(2 * mp.pi * mp.sqrt(z)) / mp.sqrt(z)


FITS = [
    Fit(
        "EXP",
        "`(e^x - 1 - x) / x²`, for `|x|` up to `ln(2) / 2`",
        exp_tail,
        lambda x: x**2 / mp.exp(x),
        (-0.3467, 0.3467),
        5,
        10,
    ),
    Fit(
        "EXPM1",
        "The same, as closely as `e^x - 1` needs",
        exp_tail,
        lambda x: x**2 / mp.expm1(x),
        (-0.3467, 0.3467),
        6,
        11,
    ),
    Fit(
        "EXP2",
        "`(2^x - 1) / x`, for `|x|` up to 1/2",
        lambda x: (2**x - 1) / x,
        lambda x: x / 2**x,
        (-0.5, 0.5),
        6,
        11,
    ),
    odd("SINH", mp.sinh, "sinh(x)", 0.3467, 3, 5),
    Fit(
        "COSH",
        "`(cosh(x) - 1) / x²` in `x²`, for `|x|` up to `ln(2) / 2`",
        lambda z: (mp.cosh(mp.sqrt(z)) - 1) / z,
        lambda z: z,
        (0, 0.1203),
        3,
        6,
    ),
    odd("TANH", mp.tanh, "tanh(x)", 0.98, 7, 15),
    Fit(
        "ERF",
        "`erf(x) / x - 1` in `x²`, for `|x|` up to 7/8",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        (0, 0.875**2),
        7,
        12,
    ),
    Fit(
        "ERF_FAR",
        "`log2(4 erfc(7/8 + x))`, until `erf` rounds to one",
        lambda x: mp.log(4 * mp.erfc(0.875 + x), 2),
        lambda x: mp.erfc(0.875 + x),
        (0, 5.125),
        8,
        19,
        single_end=3.125,
    ),
    Fit(
        "LOG",
        "`(ln(1 + x) - x + x²/2) / x³`, for `1 + x` from `√½` to `√2`",
        lambda x: (mp.log1p(x) - x + x**2 / 2) / x**3,
        lambda x: x**3 / mp.log1p(x),
        (-0.2929, 0.4143),
        8,
        0,
    ),
    Fit(
        "ATANH",
        "`(2 atanh(x) - 2x) / x³` in `x²`, for `|x|` up to `3 - √8`",
        atanh_tail,
        lambda z: z / 2,
        (0, 0.02944),
        0,
        7,
    ),
    Fit(
        "ATANH_TAIL",
        "What is left of that after `2/3 + 2x²/5`, over `x⁴`",
        lambda z: (atanh_tail(z) - mp.mpf(2) / 3 - 2 * z / 5) / z**2,
        lambda z: z**3 / 2,
        (0, 0.02944),
        0,
        7,
    ),
    Fit(
        "WIDE_LOG2",
        "`log2((1 + x) / (1 - x)) / x` in `x²`, as closely as a power of singles needs",
        lambda z: (2 + z * atanh_tail(z)) / mp.ln2,
        lambda _: mp.ln2 / 2,
        (0, 0.02944),
        0,
        5,
    ),
    Fit(
        "WIDE_EXP2",
        "`(2^x - 1) / x`, as closely as a single needs",
        lambda x: (2**x - 1) / x,
        lambda x: x / 2**x,
        (-0.5, 0.5),
        0,
        6,
    ),
    Fit(
        "WIDE_SINE",
        "`sin(2πx) / x` in `x²`, to just past a quarter turn, as closely as a single needs",
        turn_sine,
        lambda z: 1 / turn_sine(z),
        (0, 0.253**2),
        0,
        5,
    ),
    Fit(
        "WIDE_ERFC",
        "`log2(erfc(a) e^(a²) / x)` for `x = 2 / (2 + a)`, as closely as a single needs",
        lambda x: mp.log(mp.erfc(2 / x - 2) * mp.exp((2 / x - 2) ** 2) / x, 2),
        lambda _: mp.ln2,
        (2 / 12.25, 1),
        0,
        11,
    ),
    odd("SIN", mp.sin, "sin(x)", 0.7854, 0, 7),
    Fit(
        "COS",
        "`(cos(x) - 1 + x²/2) / x⁴` in `x²`, for `|x|` up to `π / 4`",
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
        (0, 0.7854**2),
        0,
        6,
    ),
    odd("ATAN", mp.atan, "atan(x)", 0.5, 6, 13),
    odd("ASIN", mp.asin, "asin(x)", 0.5, 6, 13),
]


def print_series(fit: Fit) -> None:
    fields, notes = [], []
    for field, count in [("single", fit.single_terms), ("double", fit.double_terms)]:
        is_single = field == "single"
        terms, error = solve(fit, count, is_single) if count else ([], 0.0)
        texts = map(single_text if is_single else repr, terms)
        fields.append(f"{field}: &[{', '.join(texts)}]")
        notes += [f"2^{error:.1f}"] if count else []
    print(f"\n/// {fit.summary}.\n/// Error: {' and '.join(notes)}.")
    print(f"pub const {fit.name}: Series = Series {{ {', '.join(fields)} }};")


def print_turns(name: str, summary: str, unit: int) -> None:
    rest = 1 / (2 * mp.pi)
    rest -= mp.nint(rest * 2**unit) / 2**unit
    with mp.workprec(29):
        first = +rest
    second = float(rest - first)
    parts = [float(first), second, float(rest - first - second)]
    print(f"\n/// {summary}.\npub const {name}: [f64; 3] = {parts};")


def print_quarters() -> None:
    with mp.workprec(1300):
        rest, chunks = 2 / mp.pi, []
        for _ in range(23):
            whole = mp.floor(rest * 2**52)
            chunks.append(float(whole / 2**52))
            rest = rest * 2**52 - whole
    print("\n/// The bits of `2 / π`, 52 at a time, each as a fraction.")
    print(f"pub const QUARTERS: [f64; {len(chunks)}] = {chunks};")
    rest, parts = mp.pi / 2, []
    for _ in range(3):
        parts.append(float(rest))
        rest -= parts[-1]
    print(f"\n/// `π / 2` as a sum.\npub const QUARTER_TURN: [f64; 3] = {parts};")


def main() -> None:
    print("//! Written by `tools/fit_maths.py`, which says how. Lowest terms first.\n")
    print('#![allow(clippy::approx_constant, reason = "these are fitted")]\n')
    print("use super::term::Series;")
    for fit in FITS:
        print_series(fit)
    print_turns("TURNS", "`1 / 2π` as a sum, whose first term has 29 bits", 0)
    print_turns("HUGE_TURNS", "The same, less the nearest multiple of `2^-53`", 53)
    print_quarters()


if __name__ == "__main__":
    main()
