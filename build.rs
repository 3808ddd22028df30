//! Builds `native/`: ODS classes with mlir-tblgen, objects with cc, and bindings with bindgen.
//!
//! One C++ file takes many seconds, so each object is kept under a hash of all that went into it,
//! in a folder that every profile shares. `RUST_OPT_OBJECT_CACHE` names another folder.

use std::{
    collections::BTreeSet,
    env,
    error::Error,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::{self, Command},
    thread,
};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed=native");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let builders = env::var("DEP_RUST_OPT_DIALECTS_BUILDERS")?;
    println!("cargo::rustc-env=RUST_OPT_BUILDERS={builders}");
    // Relocating MLIR's 300,000 pointers would cost the tool milliseconds at each start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    gather_start_up_code()?;
    link_cpp_library_statically(&out)?;
    generate_dialects(&out)?;
    compile(&out)?;
    generate_bindings(&out)
}

/// The script suits rustc's default linkers. Others, such as mold, cannot read it.
fn gather_start_up_code() -> Result<()> {
    let names_linker = env::var_os("RUSTC_LINKER").is_some()
        || env::var("CARGO_ENCODED_RUSTFLAGS")?.contains("link");
    if !names_linker {
        let script = fs::canonicalize("native/start-up.ld")?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

/// Binding the shared one to each of MLIR's classes would cost the tool a fifth of its start.
fn link_cpp_library_statically(out: &Path) -> Result<()> {
    let mut ask = cc::Build::new().cpp(true).try_get_compiler()?.to_command();
    let answer = ask.arg("-print-file-name=libstdc++.a").output()?.stdout;
    let archive = Path::new(str::from_utf8(&answer)?.trim());
    if archive.is_absolute() {
        // `mlir-sys` asks for the library by name, and this folder is searched before the system's.
        let folder = out.join("static");
        fs::create_dir_all(&folder)?;
        fs::copy(archive, folder.join("libstdc++.a"))?;
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
    Ok(())
}

/// MLIR identifies a trait by the compiler's spelling of its name, and GCC's is not Clang's.
fn mlir_was_built_by_clang() -> Result<bool> {
    let archive = fs::read(Path::new(toolchain::LIB).join("libMLIRUBDialect.a"))?;
    Ok(String::from_utf8_lossy(&archive).contains("[DesiredTypeName = "))
}

fn run(command: &mut Command) -> Result<()> {
    match command.status()?.success() {
        true => Ok(()),
        false => Err(format!("{} failed", command.get_program().display()).into()),
    }
}

fn generate_dialects(out: &Path) -> Result<()> {
    let td = PathBuf::from(env::var("DEP_RUST_OPT_DIALECTS_TD")?);
    println!("cargo::rerun-if-changed={}", td.display());
    for dialect in ["Rarith", "Amdgcn"] {
        for part in ["dialect-decls", "dialect-defs", "op-decls", "op-defs"] {
            // A relative name keeps the checkout's path out of the output, and so out of the hash.
            run(Command::new(Path::new(toolchain::BIN).join("mlir-tblgen"))
                .current_dir(&td)
                .arg(format!("{dialect}.td"))
                .arg(format!("--gen-{part}"))
                .arg(format!("--dialect={}", dialect.to_lowercase()))
                .args(["-I", toolchain::INCLUDE, "-o"])
                .arg(out.join(format!("{dialect}-{part}.inc"))))?;
        }
    }
    Ok(())
}

fn compile(out: &Path) -> Result<()> {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(1).debug(false);
    build.define("NDEBUG", None).flag("-fno-exceptions");
    build.force_frame_pointer(false).warnings(false);
    build.include(out).flag("-isystem").flag(toolchain::INCLUDE);
    if mlir_was_built_by_clang()? {
        let clang = Path::new(toolchain::BIN).join("clang++");
        if !clang.exists() {
            let fix = "Install Clang 22 (on Debian: apt-get install clang-22)";
            let clang = clang.display();
            return Err(
                format!("this MLIR was built by Clang, and {clang} is missing. {fix}").into(),
            );
        }
        build.compiler(clang);
    }
    let compiler = build.try_get_compiler()?;
    let command = format!("{:?} {:?}", compiler.path(), compiler.args());
    let settings = toolchain::VERSION.to_owned() + &command.replace(&*out.to_string_lossy(), "");

    let cache = object_cache(out)?;
    let (mut objects, mut missing) = (Vec::new(), Vec::new());
    for source in native_files("cpp")? {
        let mut hasher = DefaultHasher::new();
        settings.hash(&mut hasher);
        hash_with_includes(&source, out, &mut BTreeSet::new(), &mut hasher)?;
        let stem = source.file_stem().unwrap_or_default().display();
        let object = cache.join(format!("{stem}-{:016x}.o", hasher.finish()));
        if !object.exists() {
            missing.push((source, object.clone()));
        }
        objects.push(object);
    }
    thread::scope(|scope| {
        let start = |(source, object)| {
            let build = build.clone();
            scope.spawn(move || compile_into_cache(build, source, object))
        };
        let jobs: Vec<_> = missing.into_iter().map(start).collect();
        let mut results = jobs.into_iter().map(|job| job.join());
        results.try_for_each(|result| result.expect("cc does not panic"))
    })?;
    Ok(build.objects(objects).try_compile("rust_opt_native")?)
}

fn compile_into_cache(mut build: cc::Build, source: PathBuf, object: PathBuf) -> Result<()> {
    let compiled = build.file(source).try_compile_intermediates()?;
    // Another build may be reading the cache, so the object appears all at once.
    let partial = object.with_extension(process::id().to_string());
    fs::copy(&compiled[0], &partial)?;
    Ok(fs::rename(partial, object)?)
}

fn object_cache(out: &Path) -> Result<PathBuf> {
    // `out` is `<target>/<profile>/build/<package>/out`.
    let target = out.ancestors().nth(4).unwrap_or(out);
    let cache = env::var_os("RUST_OPT_OBJECT_CACHE");
    let cache = cache.map_or_else(|| target.join("native-objects"), PathBuf::from);
    fs::create_dir_all(&cache)?;
    Ok(cache)
}

/// Hashes `file`, and each file of ours that it includes.
fn hash_with_includes(
    file: &Path,
    out: &Path,
    seen: &mut BTreeSet<PathBuf>,
    hasher: &mut DefaultHasher,
) -> Result<()> {
    let text = fs::read_to_string(file)?;
    text.hash(hasher);
    let includes = text.lines().filter_map(|l| l.strip_prefix("#include \""));
    for name in includes.filter_map(|rest| rest.split('"').next()) {
        for path in [Path::new("native").join(name), out.join(name)] {
            if path.exists() && seen.insert(path.clone()) {
                hash_with_includes(&path, out, seen, hasher)?;
            }
        }
    }
    Ok(())
}

/// Binds the `.h` files, which are C. The `.hpp` files are for C++ alone.
fn generate_bindings(out: &Path) -> Result<()> {
    let headers = native_files("h")?;
    bindgen::builder()
        .headers(headers.iter().map(|header| header.to_string_lossy()))
        .clang_arg(format!("-I{}", toolchain::INCLUDE))
        .allowlist_item("[rR]ustOpt.*")
        .allowlist_recursively(false)
        .prepend_enum_name(false)
        .layout_tests(false)
        .formatter(bindgen::Formatter::None)
        .generate()?
        .write_to_file(out.join("native.rs"))?;
    Ok(())
}

fn native_files(extension: &str) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for entry in fs::read_dir("native")? {
        let path = entry?.path();
        if path.extension().is_some_and(|found| found == extension) {
            files.insert(path);
        }
    }
    Ok(files)
}
