//! A GPU kernel's launch file, whose format `kernels/gpu/README.md` gives.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use dialects::Type;
use emulator::{Fault, Gpu, Work};
use serde_json::Value;

pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub arguments: Vec<Argument>,
    tolerance: f64,
}

pub struct Argument {
    /// A scalar's type, or that of a buffer's elements.
    pub ty: Type,
    pub bytes: Vec<u8>,
    pub is_buffer: bool,
    pub is_output: bool,
}

/// The bytes of each argument after a launch.
pub type Outcome = Vec<Vec<u8>>;

/// What a launch took.
pub struct Cost {
    pub work: Work,
    pub vector_registers: u64,
    pub scratch_bytes: u64,
}

pub fn from_emulator(fault: Fault) -> anyhow::Error {
    anyhow!("the emulator says: {fault}")
}

impl Launch {
    /// Reads the file beside a kernel's source.
    pub fn beside(source: &Path) -> Result<Self> {
        let path = source.with_extension("json");
        let read = || Self::parse(&serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(file: &Value) -> Result<Self> {
        let arguments = file["args"].as_array().context("`args` must be a list")?;
        Ok(Self {
            grid: serde_json::from_value(file["grid"].clone())?,
            block: serde_json::from_value(file["block"].clone())?,
            arguments: ((0..).zip(arguments))
                .map(|(position, fields)| Argument::parse(position, fields))
                .collect::<Result<_>>()?,
            tolerance: file["tolerance"].as_f64().unwrap_or(0.0),
        })
    }

    /// Runs the one kernel of a code object that takes bare pointers.
    pub fn emulate(&self, hsaco: &Path, is_llvms: bool) -> Result<Outcome> {
        Ok(self.measure(hsaco, is_llvms)?.0)
    }

    pub fn measure(&self, hsaco: &Path, is_llvms: bool) -> Result<(Outcome, Cost)> {
        let mut gpu = Gpu::load(&fs::read(hsaco)?).map_err(from_emulator)?;
        gpu.conditions.excuses_llvm = is_llvms;
        let [kernel] = gpu.kernels() else {
            bail!("the code object must have one kernel");
        };
        let kernel = kernel.clone();
        let place = |each: &Argument| each.is_buffer.then(|| gpu.allocate(&each.bytes));
        let addresses: Vec<_> = self.arguments.iter().map(place).collect();
        let placed = || self.arguments.iter().zip(&addresses);
        let passed = placed().map(|(argument, address)| match address {
            Some(address) => address.to_le_bytes().to_vec(),
            None => argument.bytes.clone(),
        });
        gpu.launch(
            &kernel.name,
            self.grid,
            self.block,
            &passed.collect::<Vec<_>>(),
        )
        .map_err(from_emulator)?;
        let after = placed().map(|(argument, address)| match address {
            Some(address) => gpu.read(*address, argument.bytes.len()).map(Vec::from),
            None => Ok(argument.bytes.clone()),
        });
        let outcome = after.collect::<Result<_, _>>().map_err(from_emulator)?;
        let cost = Cost {
            work: gpu.work,
            vector_registers: kernel.vgpr_count,
            scratch_bytes: kernel.private_size,
        };
        Ok((outcome, cost))
    }

    pub fn compare(&self, expected: &Outcome, actual: &Outcome) -> Result<()> {
        for (position, argument) in self.arguments.iter().enumerate() {
            if !argument.is_output {
                let is_same = actual[position] == argument.bytes;
                ensure!(is_same, "argument {position} is no output, but changed");
                continue;
            }
            let has_changed = expected[position] != argument.bytes;
            ensure!(has_changed, "argument {position} would assert nothing");
            let [wanted, got] = [expected, actual].map(|all| argument.numbers(&all[position]));
            let largest = wanted.iter().fold(0.0, |most, each| each.1.abs().max(most));
            for (index, (wanted, got)) in wanted.iter().zip(got).enumerate() {
                ensure!(
                    wanted.0 == got.0 || (wanted.1 - got.1).abs() < self.tolerance * largest,
                    "element {index} of argument {position} is {got:x?}, not {wanted:x?}"
                );
            }
        }
        Ok(())
    }
}

impl Argument {
    fn parse(position: u64, fields: &Value) -> Result<Self> {
        let floats = [Type::F16, Type::F32, Type::F64];
        let mut types = floats.into_iter().chain([8, 16, 32, 64].map(Type::int));
        let ty = types.find(|ty| Some(ty.to_string().as_str()) == fields["type"].as_str());
        let ty = ty.with_context(|| format!("{} is no type", fields["type"]))?;
        let (length, value) = (fields["length"].as_u64(), &fields["value"]);
        let elements: Option<Vec<u128>> = match length {
            Some(length) => (0..length)
                .map(|index| element(ty, fields["fill"].as_str()?, position, index))
                .collect(),
            None if ty.is_float() => value.as_f64().map(|x| vec![ty.format().round(x)]),
            None => (value.as_i64().map(|n| n as u64).or(value.as_u64())).map(|n| vec![n.into()]),
        };
        let elements = elements.context("an argument needs a value, or a length and a fill")?;
        let bytes = |bits: u128| bits.to_le_bytes().into_iter().take(ty.bytes() as usize);
        Ok(Self {
            ty,
            bytes: elements.into_iter().flat_map(bytes).collect(),
            is_buffer: length.is_some(),
            is_output: fields["output"] == true,
        })
    }

    /// The bits and the value of each element in `bytes`.
    pub fn numbers(&self, bytes: &[u8]) -> Vec<(u128, f64)> {
        let number = |bytes: &[u8]| {
            let bits = (bytes.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte));
            match self.ty.is_float() {
                true => (bits, self.ty.format().to_f64(bits)),
                false => (bits, self.ty.signed(bits) as f64),
            }
        };
        bytes.chunks(self.ty.bytes() as usize).map(number).collect()
    }
}

fn element(ty: Type, fill: &str, position: u64, index: u64) -> Option<u128> {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let seed = ((position << 32) + index + 1).wrapping_mul(GOLDEN);
    let hash = (seed ^ seed >> 32).wrapping_mul(GOLDEN);
    let signed_unit = (hash >> 11) as f64 / (1_u64 << 52) as f64 - 1.0;
    let exactly = |number: i64| (number, number as f64);
    let (integer, float) = match fill {
        "zero" => exactly(0),
        "iota" => exactly(index as i64),
        "small" => exactly((hash >> 32) as i64 % 9 - 4),
        "random" => ((hash >> (64 - ty.bits())) as i64, signed_unit),
        "positive" => ((hash >> 32) as i64 % 1000 + 1, signed_unit + 1.5),
        _ => return None,
    };
    Some(match ty.is_float() {
        true => ty.format().round(float),
        false => integer as u128,
    })
}
