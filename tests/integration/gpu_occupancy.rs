//! What kernels pay in registers and in round trips to memory, counted in the emulator.

use emulator::{Chip, Gpu};

use crate::invocation::rust_opt;

/// The vector registers with which gfx942 runs all its waves.
const FULL_OCCUPANCY: u64 = 64;

struct Run {
    output: Vec<u32>,
    registers: u64,
    scratch_bytes: u64,
    /// Without the one for the arguments.
    trips: u64,
}

/// Runs one wave of a body that reads `%in` and writes `%out`. Each lane's are a word further on.
fn run(chip: Chip, body: &str, input: &[u32], output_words: usize, lanes: u32) -> Run {
    let source = format!(
        r#"@tile = addrspace(3) global [8192 x i32] poison, align 16
        define amdgpu_kernel void @k(ptr addrspace(1) noalias %first, ptr addrspace(1) noalias %results)
            "amdgpu-flat-work-group-size"="1,64" {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %square = mul i32 %id, %id
          %in = getelementptr i32, ptr addrspace(1) %first, i32 %id
          %out = getelementptr i32, ptr addrspace(1) %results, i32 %id
          {body}
          ret void }}"#
    );
    let options = format!("--target={} --emit=hsaco --verify-backend", chip.name());
    let mut gpu = Gpu::load(&rust_opt(&options).stdin(&source).bytes()).unwrap();
    let bytes: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    let buffers = [bytes, vec![0; 4 * output_words]].map(|bytes| gpu.allocate(&bytes));
    let arguments = buffers.map(|address| address.to_le_bytes().to_vec());
    gpu.launch("k", [1; 3], [lanes, 1, 1], &arguments).unwrap();
    let (words, _) = gpu.read(buffers[1], 4 * output_words).unwrap().as_chunks();
    Run {
        output: words.iter().copied().map(u32::from_le_bytes).collect(),
        registers: gpu.kernels()[0].vgpr_count,
        scratch_bytes: gpu.kernels()[0].private_size,
        trips: gpu.work.round_trips - 1,
    }
}

fn random_words(count: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| rng.u32(..)).collect()
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn load(name: &str, ty: &str, base: &str, index: usize) -> String {
    format!(
        "%{name}.at = getelementptr {ty}, ptr addrspace(1) %{base}, i32 {index}
         %{name} = load {ty}, ptr addrspace(1) %{name}.at, align 4\n"
    )
}

/// Takes `%hash{index}` to the next, in a way that no pass can reorder.
fn mix(index: usize, word: &str) -> String {
    format!(
        "%turned{index} = call i32 @llvm.fshl.i32(i32 %hash{index}, i32 %hash{index}, i32 5)
         %hash{} = add i32 %turned{index}, %{word}\n",
        index + 1
    )
}

fn hash(words: &[u32]) -> u32 {
    (words.iter()).fold(0, |hash: u32, &word| hash.rotate_left(5).wrapping_add(word))
}

/// Hashes so many words on gfx942. `step` gives the code for each.
fn run_hash(count: usize, start: &str, step: impl Fn(usize) -> String) -> Run {
    let body = format!(
        "%hash0 = add i32 %id, 0\n {start} {} store i32 %hash{count}, ptr addrspace(1) %out",
        each(count, step)
    );
    let input = random_words(count);
    let run = run(Chip::Gfx942, &body, &input, 1, 1);
    assert_eq!(run.output, [hash(&input)]);
    run
}

fn plain_step(index: usize) -> String {
    let name = format!("word{index}");
    load(&name, "i32", "in", index) + &mix(index, &name)
}

/// Each has a condition of its own, which holds in the first lane.
fn guarded_step(base: &str, index: usize) -> String {
    format!(
        "br label %head{index}
         head{index}:
           %is_in{index} = icmp ule i32 %square, {index}
           br i1 %is_in{index}, label %arm{index}, label %join{index}
         arm{index}:
           {} br label %join{index}
         join{index}:
           %word{index} = phi i32 [ 0, %head{index} ], [ %loaded{index}, %arm{index} ]\n {}",
        load(&format!("loaded{index}"), "i32", base, index),
        mix(index, &format!("word{index}"))
    )
}

#[test]
fn a_long_stream_of_loads_costs_no_wave() {
    let run = run_hash(400, "", plain_step);
    assert!(run.registers <= FULL_OCCUPANCY, "{}", run.registers);
    assert!(run.trips <= 8, "{}", run.trips);
}

#[test]
fn a_wave_is_given_up_to_halve_the_round_trips() {
    let run = run_hash(62, "", plain_step);
    assert!(run.registers <= FULL_OCCUPANCY + 8, "{}", run.registers);
    assert_eq!(run.trips, 1);
}

#[test]
fn loads_take_the_registers_of_the_waves_that_lds_keeps_out() {
    let start = "store volatile i32 0, ptr addrspace(3) @tile\n";
    assert_eq!(run_hash(200, start, plain_step).trips, 1);
}

#[test]
fn a_short_chain_of_guards_takes_one_round_trip() {
    let step = |index| match index % 8 {
        3 => plain_step(index),
        _ => guarded_step("in", index),
    };
    assert_eq!(run_hash(88, "", step).trips, 1);
}

#[test]
fn a_long_chain_of_guards_costs_no_wave() {
    let run = run_hash(160, "", |index| guarded_step("in", index));
    assert!(run.registers <= FULL_OCCUPANCY, "{}", run.registers);
    assert_eq!(run.trips, 3);
}

#[test]
fn a_few_rounds_of_guarded_loads_share_their_round_trips() {
    const WORDS: usize = 24;
    let body = format!(
        "br label %loop
         loop:
           %start = phi i32 [ 0, %entry ], [ %next, %latch ]
           %hash0 = phi i32 [ 0, %entry ], [ %hash{WORDS}, %latch ]
           %row = getelementptr i32, ptr addrspace(1) %in, i32 %start
           {} br label %latch
         latch:
           %next = add nuw nsw i32 %start, {WORDS}
           %goes_on = icmp ult i32 %next, {}
           br i1 %goes_on, label %loop, label %done
         done:
           store i32 %hash{WORDS}, ptr addrspace(1) %out",
        each(WORDS, |index| guarded_step("row", index)),
        4 * WORDS
    );
    let input = random_words(4 * WORDS);
    let run = run(Chip::Gfx942, &body, &input, 1, 1);
    assert_eq!(run.output, [hash(&input)]);
    assert_eq!(run.trips, 1);
}

const ROWS: usize = 3;
const COLUMNS: usize = 5;
const FACTOR: &str = "<16 x half>";
const SUM: &str = "<8 x float>";
/// From one factor or sum in memory to the next, which leaves room for each lane's start.
const STRIDE_WORDS: usize = 40;

/// The places of the two factors in one step of a sum. The right matrix is square.
fn factors_of(sum: usize, step: usize) -> [usize; 2] {
    [sum / COLUMNS, sum % COLUMNS].map(|line| line * COLUMNS + step)
}

/// Loads all of the right matrix, from factor `first` on, and then finishes one sum after another.
fn tile_product(result: &str, left: &str, first: usize) -> String {
    let loads = each(COLUMNS * COLUMNS, |index| {
        let place = STRIDE_WORDS * (first + index) / 8;
        load(&format!("{result}.right{index}"), FACTOR, "in", place)
    });
    let products = each(ROWS * COLUMNS * COLUMNS, |index| {
        let (sum, step) = (index / COLUMNS, index % COLUMNS);
        let [a, b] = factors_of(sum, step);
        let addend = match step {
            0 => "zeroinitializer".into(),
            _ => format!("%{result}{sum}.{step}"),
        };
        format!(
            "%{result}{sum}.{} = call {SUM} @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16(
               {FACTOR} %{left}{a}, {FACTOR} %{result}.right{b}, {SUM} {addend})\n",
            step + 1
        )
    });
    loads + &products
}

/// One product of tiles feeds another, as in attention. Row by row, it would not fit.
#[test]
fn a_tile_finishes_with_each_factor_before_it_loads_the_next() {
    const TILE: usize = ROWS * COLUMNS;
    const STARTS: [usize; 3] = [TILE, TILE + COLUMNS * COLUMNS, TILE + 2 * COLUMNS * COLUMNS];
    let loads = each(TILE, |index| {
        load(
            &format!("given{index}"),
            FACTOR,
            "in",
            STRIDE_WORDS * index / 8,
        )
    });
    let roundings = each(TILE, |sum| {
        format!(
            "%narrow{sum} = fptrunc {SUM} %inner{sum}.{COLUMNS} to <8 x half>
             %rounded{sum} = shufflevector <8 x half> %narrow{sum}, <8 x half> poison,
               <16 x i32> <i32 0{}>\n",
            each(15, |lane| format!(", i32 {}", lane.div_ceil(2)))
        )
    });
    let stores = each(TILE, |sum| {
        format!(
            "%to{sum} = getelementptr i32, ptr addrspace(1) %out, i32 {}
             store {SUM} %outer{sum}.{COLUMNS}, ptr addrspace(1) %to{sum}, align 4\n",
            STRIDE_WORDS * sum
        )
    });
    let body = [
        loads,
        tile_product("inner", "given", STARTS[0]),
        roundings,
        tile_product("outer", "rounded", STARTS[1]),
        stores,
    ];
    // All the elements of a factor are 1, 2 or 4, so that neither layout nor rounding matters.
    let exponent = |factor: usize| (factor % 7 % 3) as u32;
    let input: Vec<u32> = (0..STARTS[2])
        .flat_map(|factor| [((15 + exponent(factor)) << 10) * 0x1_0001; STRIDE_WORDS])
        .collect();
    let run = run(
        Chip::Gfx1100,
        &body.concat(),
        &input,
        STRIDE_WORDS * TILE,
        32,
    );
    let product = |left: &dyn Fn(usize) -> u32, first: usize, sum: usize| -> u32 {
        let steps = (0..COLUMNS).map(|step| factors_of(sum, step));
        steps
            .map(|[a, b]| (16 * left(a)) << exponent(first + b))
            .sum()
    };
    let inner = |sum| product(&|factor| 1 << exponent(factor), STARTS[0], sum);
    for (sum, words) in run.output.chunks(STRIDE_WORDS).enumerate() {
        let wanted = product(&inner, STARTS[1], sum) as f32;
        assert_eq!(words[..39], [wanted.to_bits(); 39]);
    }
    assert_eq!(run.scratch_bytes, 0);
}
