//! A `run:` directive with its types: the bits that go in, and a judge of those that come out.

use anyhow::{Context, Result, bail, ensure};
use dialects::{Constant, Signedness, Type};
use lowering::interpret::{Argument, Datum, Lane};

use super::directives::{Lanes, Operand, Run};

/// A function's parameters and results, with aggregates split into their leaves.
pub struct Signature {
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
    /// How the caller widens each parameter.
    pub extensions: Vec<Option<Signedness>>,
}

pub struct Call<'a> {
    pub run: &'a Run,
    pub arguments: Vec<Argument>,
    results: Vec<Output>,
    buffers: Vec<Output>,
}

/// What one execution of a call gave.
pub struct Seen {
    pub results: Vec<Datum>,
    /// The bytes of each buffer.
    pub buffers: Vec<Vec<Lane>>,
}

/// A result or a buffer, and the choices for each of its lanes.
struct Output {
    name: String,
    ty: Type,
    lanes: Vec<Vec<Wanted>>,
}

#[derive(Clone, Copy)]
enum Wanted {
    Like(Lane),
    Nan,
    /// `?`, until the interpreter has run.
    Unknown,
}

impl<'a> Call<'a> {
    pub fn new(run: &'a Run, signature: &Signature) -> Result<Self> {
        let given = (run.arguments.len(), run.results.len());
        let wanted = (signature.parameters.len(), signature.results.len());
        ensure!(
            given == wanted,
            "the numbers of arguments and results are {wanted:?}, not {given:?}"
        );
        // Not the line number, so that editing a file changes no input.
        let text = format!("{}{}", run.function, run.ordinal);
        let seed = text
            .bytes()
            .fold(0, |seed: u64, byte| seed.wrapping_mul(31) ^ u64::from(byte));
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut arguments, mut buffers) = (Vec::new(), Vec::new());
        for (index, (operand, &ty)) in run.arguments.iter().zip(&signature.parameters).enumerate() {
            arguments.push(match operand {
                Operand::Value(lanes) => {
                    Argument::Value(Constant::from_iter(input(ty, lanes, &mut random)?))
                }
                Operand::Buffer {
                    element,
                    before,
                    after,
                } => {
                    let ty = element_type(element)?.vector(before.len() as u32);
                    let lanes = input(ty, before, &mut random)?;
                    let name = format!("the buffer in argument {index}");
                    buffers.push(match after {
                        Some(after) => Output::new(name, ty, after)?,
                        None => Output::unchanged(name, ty, &lanes),
                    });
                    Argument::Buffer(bytes(ty, lanes))
                }
            });
        }
        let results = run.results.iter().zip(&signature.results).enumerate();
        let results =
            results.map(|(i, (lanes, &ty))| Output::new(format!("result {i}"), ty, lanes));
        Ok(Self {
            run,
            arguments,
            results: results.collect::<Result<_>>()?,
            buffers,
        })
    }

    /// What was seen for each result, and then for each buffer.
    fn values(&self, seen: &Seen) -> Vec<Datum> {
        assert_eq!(seen.results.len(), self.results.len());
        let buffers = seen.buffers.iter().zip(&self.buffers);
        let buffers = buffers.map(|(bytes, output)| Datum::repack(bytes, 8, output.ty));
        seen.results.iter().cloned().chain(buffers).collect()
    }

    /// Gives each `?` the value that was seen.
    pub fn learn(&mut self, seen: &Seen) -> Result<()> {
        let values = self.values(seen);
        for (output, value) in self.results.iter_mut().chain(&mut self.buffers).zip(values) {
            for (choices, lane) in output.lanes.iter_mut().zip(value.lanes) {
                if let [wanted @ Wanted::Unknown] = &mut choices[..] {
                    let (run, name) = (self.run, &output.name);
                    let is_open = lane.undefined == output.ty.lane_mask();
                    ensure!(
                        !is_open,
                        "{run}: `?` in {name} would assert nothing: {lane:?}"
                    );
                    *wanted = Wanted::Like(lane);
                }
            }
        }
        Ok(())
    }

    pub fn check(&self, seen: &Seen) -> Result<()> {
        let outputs = self.results.iter().chain(&self.buffers);
        let mut pairs = outputs.zip(self.values(seen));
        pairs.try_for_each(|(output, value)| output.check(&value, self.run.ulps))
    }
}

impl Output {
    fn new(name: String, ty: Type, lanes: &Lanes) -> Result<Self> {
        let wanted = |word: &String| {
            Ok(match word.as_str() {
                "?" => Wanted::Unknown,
                "nan" if ty.is_float() => Wanted::Nan,
                "_" => Wanted::Like(Lane {
                    undefined: ty.lane_mask(),
                    ..Lane::default()
                }),
                _ => Wanted::Like(Lane::exactly(number(ty, word)?)),
            })
        };
        let lanes = spread(ty, lanes)?.map(|choices| choices.iter().map(wanted).collect());
        let lanes = lanes.collect::<Result<_>>()?;
        Ok(Self { name, ty, lanes })
    }

    fn unchanged(name: String, ty: Type, lanes: &[u128]) -> Self {
        let same = |&bits| vec![Wanted::Like(Lane::exactly(bits))];
        let lanes = lanes.iter().map(same).collect();
        Self { name, ty, lanes }
    }

    fn check(&self, value: &Datum, ulps: u128) -> Result<()> {
        let ty = self.ty.scalar();
        assert_eq!(value.lanes.len(), self.lanes.len());
        for (index, (choices, &got)) in self.lanes.iter().zip(&value.lanes).enumerate() {
            let fits = |wanted: &Wanted| match *wanted {
                Wanted::Like(lane) => lane.permits(ty, got) || is_near(ty, lane, got, ulps),
                Wanted::Nan => got.defined().is_some_and(|bits| ty.format().is_nan(bits)),
                Wanted::Unknown => false,
            };
            if !choices.iter().any(fits) {
                let wanted = choices.iter().map(|wanted| match *wanted {
                    Wanted::Like(lane) => show(ty, lane),
                    Wanted::Nan => "a NaN".into(),
                    Wanted::Unknown => "`?`, which needs the interpreter".into(),
                });
                let (name, wanted) = (&self.name, wanted.collect::<Vec<_>>().join(" or "));
                bail!("lane {index} of {name} is {}, not {wanted}", show(ty, got));
            }
        }
        Ok(())
    }
}

/// Whether two finite floats of one sign are at most `ulps` apart.
fn is_near(ty: Type, a: Lane, b: Lane, ulps: u128) -> bool {
    let is_finite = |bits| ty.format().magnitude(bits) < ty.format().infinity();
    let both = a.defined().zip(b.defined()).filter(|_| ty.is_float());
    both.is_some_and(|(a, b)| is_finite(a) && is_finite(b) && a.abs_diff(b) <= ulps)
}

fn show(ty: Type, lane: Lane) -> String {
    match lane.defined() {
        Some(bits) if ty.is_float() => format!("{lane:?} ({:?})", ty.format().to_f64(bits)),
        Some(bits) => format!("{lane:?} ({})", ty.signed(bits)),
        None => format!("{lane:?}"),
    }
}

/// The words for each lane of `ty`. One alone stands for all.
fn spread(ty: Type, lanes: &Lanes) -> Result<impl Iterator<Item = &Vec<String>>> {
    let (given, count) = (lanes.len(), ty.lanes() as usize);
    ensure!(given == 1 || given == count, "{given} lanes for {ty}");
    Ok(lanes.iter().cycle().take(count))
}

fn input(ty: Type, lanes: &Lanes, random: &mut fastrand::Rng) -> Result<Vec<u128>> {
    let lanes = spread(ty, lanes)?.map(|choices| match &choices[..] {
        [word] if word == "?" && ty.is_float() => Ok(ty.format().round(8.0 * random.f64() - 4.0)),
        [word] if word == "?" => Ok(random.u128(..) & ty.lane_mask()),
        [word] if word == "_" => Ok(u128::from_le_bytes([0xa5; 16]) & ty.lane_mask()),
        [word] => number(ty, word),
        _ => bail!("an input has one value"),
    });
    lanes.collect()
}

fn number(ty: Type, word: &str) -> Result<u128> {
    let bits = if let Some(digits) = word.strip_prefix("0x") {
        u128::from_str_radix(digits, 16).ok()
    } else if ty.is_float() {
        word.parse().ok().map(|value| ty.format().round(value))
    } else if let Ok(negative @ ..0) = word.parse::<i128>() {
        Some(negative as u128 & ty.lane_mask()).filter(|&bits| ty.signed(bits) == negative)
    } else {
        word.parse().ok()
    };
    let bits = bits.filter(|&bits| bits <= ty.lane_mask());
    bits.with_context(|| format!("`{word}` is no {}", ty.scalar()))
}

fn element_type(name: &str) -> Result<Type> {
    let integers = [8, 16, 32, 64, 128].map(Type::int);
    let mut types = [Type::F16, Type::BF16, Type::F32, Type::F64]
        .into_iter()
        .chain(integers);
    let found = types.find(|ty| ty.to_string() == name);
    found.with_context(|| format!("a buffer cannot hold `{name}`"))
}

/// The lanes as they lie in memory.
pub fn bytes(ty: Type, lanes: impl IntoIterator<Item = u128>) -> Vec<u8> {
    let lanes: Vec<Lane> = lanes.into_iter().map(Lane::exactly).collect();
    let packed = Datum::repack(&lanes, ty.lane_bits(), Type::I8.vector(ty.bytes()));
    packed.lanes.iter().map(|byte| byte.bits as u8).collect()
}
