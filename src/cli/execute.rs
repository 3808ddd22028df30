//! `--run`: compiles the module into memory and calls one function, as `mlir-runner` does.

use std::ptr;

use melior::ir::OperationRef;
use rust_opt::{
    JitOptions,
    internal::{
        Reported, jit,
        native::{self, RustOptRunOptions},
        report,
    },
};

use crate::command::Command;

pub struct Execution {
    entry: String,
    /// As MLIR prints the type. `None` if the function gives nothing.
    result: Option<String>,
    libraries: String,
}

impl Execution {
    /// `None` without `--run`.
    pub fn parse(raw: &RustOptRunOptions) -> Result<Option<Self>, String> {
        // SAFETY: the command line's strings live as long as the process.
        let text = |string| unsafe { native::text(string) }.map(String::from);
        let [entry, result, libraries] = [raw.entry, raw.result, raw.libraries].map(text);
        if !raw.isAsked {
            return match entry.or(result).or(libraries) {
                Some(_) => Err("-e, --entry-point-result and --shared-libs need --run".into()),
                None => Ok(None),
            };
        }
        let result = match result.as_deref().unwrap_or("f32") {
            "void" => None,
            ty @ ("f32" | "i32" | "i64") => Some(ty.into()),
            other => {
                return Err(format!(
                    "cannot honour --entry-point-result={other}; choose f32, i32, i64 or void"
                ));
            }
        };
        Ok(Some(Self {
            entry: entry.unwrap_or("main".into()),
            result,
            libraries: libraries.unwrap_or_default(),
        }))
    }

    /// Gives the line that shows the function's result.
    pub fn run(&self, command: &Command, module: OperationRef) -> Result<Vec<u8>, Reported> {
        (self.check_entry(module)).map_err(|message| report(module, &message))?;
        let target = command.machine.resolve(Some(module));
        let request = jit::Request {
            target: target.map_err(|message| report(module, &message))?,
            entry: Some(&self.entry),
            is_flat: false,
        };
        let libraries = self.libraries.split(',').filter(|path| !path.is_empty());
        let options = JitOptions::new().bare_pointers(command.options.bare_pointers);
        let options = libraries.fold(options, JitOptions::shared_library);
        // SAFETY: running the module is what the user asked for.
        let loaded = unsafe { jit::load(module, &options, request) }.map_err(|_| Reported)?;
        let function = loaded.lookup_packed(&self.entry).expect("it was checked");
        let mut bits = 0u64;
        // SAFETY: as above, and the function takes nothing and gives at most eight bytes.
        let outcome = unsafe {
            native::rustOptStartProgram();
            function.call(&mut [(&raw mut bits).cast()])
        };
        drop(loaded);
        // SAFETY: null stands for every stream. The tool exits without flushing C's.
        unsafe { libc::fflush(ptr::null_mut()) };
        if let Err(failure) = outcome {
            crate::complain(&failure.to_string());
            return Err(Reported);
        }
        Ok(self.show(bits).into_bytes())
    }

    fn check_entry(&self, module: OperationRef) -> Result<(), String> {
        let (name, all) = (&self.entry, jit::signatures(module));
        let found = all.iter().find(|each| each.name == *name);
        let found =
            found.ok_or_else(|| format!("no function `{name}` is defined; name one with -e"))?;
        if !found.parameters.is_empty() || found.is_variadic {
            return Err(format!("`{name}` takes arguments, and --run passes none"));
        }
        // These are passed as the signless type is.
        let plain = |ty: &str| {
            ty.replace("index", "i64")
                .replace("si", "i")
                .replace("ui", "i")
        };
        let results = Vec::from_iter(found.results.iter().map(|each| plain(&each.ty)));
        if results == self.result.as_slice() {
            return Ok(());
        }
        let given = if results.is_empty() {
            "void".into()
        } else {
            results.join(", ")
        };
        let asked = self.result.as_deref().unwrap_or("void");
        Err(format!(
            "`{name}` gives {given}, and --entry-point-result is {asked}"
        ))
    }

    fn show(&self, bits: u64) -> String {
        match self.result.as_deref() {
            None => String::new(),
            Some("i32") => format!("{}\n", bits as i32),
            Some("i64") => format!("{}\n", bits as i64),
            Some(_) => scientific(f32::from_bits(bits as u32)) + "\n",
        }
    }
}

/// As LLVM's streams print a float.
fn scientific(number: f32) -> String {
    let text = format!("{:.6e}", f64::from(number));
    match text.split_once('e') {
        Some((digits, exponent)) => {
            let exponent: i32 = exponent.parse().expect("it was just printed");
            format!("{digits}e{exponent:+03}")
        }
        None if number.is_nan() => "nan".into(),
        None => text.to_uppercase(),
    }
}
