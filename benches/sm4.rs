//! Criterion's report, with one question to a page: `cargo bench --bench sm4 [-- REGEX]`, then open
//! `target/criterion/report/index.html`. Filters such as `switching`, `backend`, `batch`, `column`
//! or `GCM` choose pages.

#[allow(dead_code, reason = "the peers use the rest")]
mod bursts;
#[path = "peers/generic.rs"]
mod generic;
mod operations;

use bursts::{Burst, CALLS, Way, columns};
use criterion::{AxisScale, BenchmarkGroup, BenchmarkId, Criterion, PlotConfiguration};
use criterion::{SamplingMode, Throughput, measurement::WallTime};
use operations::{Case, Operation};
use sm4_simd::{Backend, Sm4, cipher::KeyInit};
use std::path::{Path, PathBuf};
use std::{env, fs, hint::black_box, io, time::Duration};

/// The page's subject, its case, the generic mode, and our own type.
#[rustfmt::skip]
const SWITCHES: &[(&str, &str, &str, Option<&str>)] = &[
    ("raw blocks",     "encrypt-blocks",   "encrypt_blocks", None),
    ("CTR",            "ctr",              "Ctr128BE",       Some("Sm4Ctr")),
    ("CBC encryption", "cbc-encrypt",      "cbc::Encryptor", Some("CbcEnc")),
    ("CBC decryption", "cbc-decrypt",      "cbc::Decryptor", Some("CbcDec")),
    ("GCM",            "gcm-seal",         "AesGcm",         Some("Sm4Gcm")),
    ("CCM",            "ccm-seal",         "Ccm",            Some("Sm4Ccm")),
    ("XTS",            "xts-ieee-encrypt", "Xts128",         Some("Sm4XtsIeee")),
];
/// Powers of two fill the kernels' passes exactly, and so hide what a tail costs.
const SWITCH_LENGTHS: [usize; 9] = [16, 100, 500, 1000, 1024, 1420, 4096, 8000, 65536];

/// The page's subject and its case.
const BACKENDS: &[(&str, &str)] = &[
    ("CTR", "ctr"),
    ("CBC encryption", "cbc-encrypt"),
    ("GCM", "gcm-seal"),
    ("XTS", "xts-ieee-encrypt"),
];
const BACKEND_LENGTHS: [usize; 6] = [16, 100, 500, 1420, 4096, 16384];

/// The page's subject and its call.
const BATCHES: &[(&str, &str)] = &[
    ("CBC encryption", "batch-cbc-encrypt"),
    ("GCM", "batch-gcm-seal"),
    ("CCM", "batch-ccm-seal"),
];
/// A field and a packet. Along a line, only the number of messages changes.
const BATCH_LENGTHS: [usize; 2] = [40, 1420];
const BATCH_COUNTS: [usize; 6] = [1, 4, 10, 32, 100, 500];
const COLUMN_COUNTS: [usize; 3] = [10, 300, 10_000];

/// Criterion has no settings for these: how a file's name starts, its text, and the replacement.
#[rustfmt::skip]
const TOUCH_UPS: &[(&str, &str, &str)] = &[
    // Labels get a fixed margin, which is too narrow and also holds the axis's name.
    ("violin.svg", r#"viewBox="0 0 960 "#, r#"viewBox="-100 0 1060 "#),
    ("violin.svg", "\nInput\n", ""),
    ("lines", "?: Comparison", "?"),
    ("lines", "Input Size (Elements)", "Number of messages"),
    ("lines", "elem/s", " messages/s"),
    // The third colour looks like the second, and the sixth like the first.
    ("lines", "#008B8B", "#1E90FF"),
    ("lines", "#DC143C", "#FF8C00"),
    // The line charts hold the answer, so they go above the violins. In the index, tables of links
    // would bury the questions.
    ("index.html", "</style>\n</head>", "
        .body:has(> img) { display: flex; flex-direction: column; align-items: start }
        .body > :is(h2, h3:has(+ img), img, img + p) { order: -1 }
        ul ul { display: none }
    </style></head>"),
];

fn main() -> io::Result<()> {
    let home = env::var_os("CRITERION_HOME").map_or_else(
        || Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("criterion"),
        PathBuf::from,
    );
    let mut criterion = Criterion::default()
        .output_directory(&home)
        .warm_up_time(Duration::from_millis(30))
        .measurement_time(Duration::from_millis(150))
        .sample_size(15)
        .nresamples(2000)
        .configure_from_args();
    switching(&mut criterion);
    backends(&mut criterion);
    batches(&mut criterion);
    columns(&mut criterion);
    criterion.final_summary();
    touch_up(&home)
}

fn switching(criterion: &mut Criterion) {
    for &(subject, name, mode, own) in SWITCHES {
        let mut page = page(
            criterion,
            format!("What do I gain by switching, for {subject}?"),
        );
        let case = case(name);
        let mut line = |label: String, operation| {
            over_lengths(&mut page, &label, case, &SWITCH_LENGTHS, operation);
        };
        let theirs = generic::operation(case, |key| sm4::Sm4::new(black_box(key).into()));
        line(format!("{mode} over sm4"), theirs);
        let ours = generic::operation(case, |key| Sm4::new(black_box(key).into()));
        line(format!("{mode} over sm4-simd"), ours);
        if let Some(own) = own {
            line(
                format!("sm4-simd's {own}"),
                case.ours(operations::default_backend()),
            );
        }
    }
}

fn backends(criterion: &mut Criterion) {
    for &(subject, name) in BACKENDS {
        let mut page = page(
            criterion,
            format!("Which backend is how fast, for {subject}?"),
        );
        let case = case(name);
        for backend in Backend::available() {
            over_lengths(
                &mut page,
                backend.name(),
                case,
                &BACKEND_LENGTHS,
                case.ours(backend),
            );
        }
    }
}

fn batches(criterion: &mut Criterion) {
    for &(subject, name) in BATCHES {
        let mut page = page(
            criterion,
            format!("What does a batch gain over a loop, for {subject}?"),
        );
        let call = CALLS
            .into_iter()
            .find(|call| call.name == name)
            .expect(name);
        for (label, way) in [("batch", Way::Batch), ("loop", Way::Loop)] {
            for len in BATCH_LENGTHS {
                for count in BATCH_COUNTS {
                    let burst = Burst::ragged(count, len..=len, false);
                    let mut records = burst.records(call);
                    let mut operation = burst.ours(call, way, operations::default_backend());
                    // CBC rounds the length up.
                    let label = format!("{}-byte messages, {label}", records[0].data.len());
                    page.throughput(Throughput::Elements(count as u64));
                    page.bench_function(BenchmarkId::new(label, count), |bencher| {
                        bencher.iter(|| operation(&mut records));
                    });
                }
            }
        }
    }
}

fn columns(criterion: &mut Criterion) {
    for (subject, encrypt) in [("encrypt", true), ("decrypt", false)] {
        let mut page = page(
            criterion,
            format!("What does a column gain over a loop, to {subject}?"),
        );
        for (name, layout) in columns::LAYOUTS {
            for (label, way) in [("column", Way::Batch), ("loop", Way::Loop)] {
                for count in COLUMN_COUNTS {
                    let mut operation = columns::operation(
                        layout,
                        encrypt,
                        way,
                        count,
                        operations::default_backend(),
                    );
                    page.throughput(Throughput::Elements(count as u64));
                    page.bench_function(
                        BenchmarkId::new(format!("{name}, {label}"), count),
                        |bencher| bencher.iter(&mut operation),
                    );
                }
            }
        }
    }
}

fn case(name: &str) -> Case {
    operations::cases()
        .find(|case| case.name == name)
        .expect(name)
}

fn page(criterion: &mut Criterion, question: String) -> BenchmarkGroup<'_, WallTime> {
    let mut page = criterion.benchmark_group(question);
    page.sampling_mode(SamplingMode::Flat);
    page.plot_config(PlotConfiguration::default().summary_scale(AxisScale::Logarithmic));
    page
}

fn over_lengths(
    page: &mut BenchmarkGroup<WallTime>,
    label: &str,
    case: Case,
    lengths: &[usize],
    mut operation: Operation,
) {
    for len in case.lengths(lengths.iter().copied()) {
        let mut message = case.message(len);
        page.throughput(Throughput::BytesDecimal(len as u64));
        page.bench_function(BenchmarkId::new(label, len), |bencher| {
            bencher.iter(|| operation(&mut message));
        });
    }
}

fn touch_up(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| touch_up(&entry?.path()));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut rows = TOUCH_UPS
        .iter()
        .filter(|row| name.starts_with(row.0))
        .peekable();
    if rows.peek().is_none() {
        return Ok(());
    }
    let mut text = rows.fold(fs::read_to_string(path)?, |text, (_, from, to)| {
        text.replace(from, to)
    });
    if name == "violin.svg" {
        // Each label is a line of its own, and starts by repeating the question.
        let lines = text.split_inclusive('\n');
        text = lines.filter_map(|line| line.rsplit("?/").next()).collect();
    }
    fs::write(path, text)
}
