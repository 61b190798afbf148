//! `examples/file.rs` opens what it sealed, refuses all else, and leaves nothing behind if it fails.
//! `examples/ctr.rs` shares its handling of files and signals, so those tests run on both.

#![allow(clippy::duplicate_mod, reason = "each example declares `files`")]

// Compiled in, since `cargo test --test` would run a stale build of the example.
#[path = "../examples/file.rs"]
#[expect(dead_code, reason = "`main` is not called")]
mod example;

#[path = "../examples/ctr.rs"]
#[expect(dead_code, reason = "`main` is not called")]
mod ctr_example;

use sm4_simd::aead::{Aead, Payload, consts::U12};
use sm4_simd::{AeadInOut, KeyInit, Sm4Gcm};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::hint::black_box;
use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const KEY_HEX: &str = "0123456789abcdeffedcba9876543210";
const KEY: [u8; 16] = hex_literal::hex!("0123456789abcdeffedcba9876543210");
const HEADER: usize = 31;
const CHUNK: usize = 65536;
const TAG: usize = 16;
const SEALED_CHUNK: usize = CHUNK + TAG;

/// `text(CHUNK + 100)` under `KEY`. Users have files like it, so it must never be made again.
const SAMPLE: &[u8] = include_bytes!("data/version1.sealed");

fn text(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

const VERBS: [&str; 3] = ["seal", "open", "ctr"];

/// Runs either example. `ctr` has no key file, and takes `KEY` as its key and its IV.
fn run(
    verb: &str,
    [key, input, output]: [PathBuf; 3],
    stdout: impl Write,
) -> example::files::Result<()> {
    let (input, output) = (input.into(), output.into());
    match verb {
        "ctr" => ctr_example::run(&[KEY_HEX.into(), KEY_HEX.into(), input, output], stdout),
        _ => example::run(&[verb.into(), key.into(), input, output]),
    }
}

/// Runs either example's loop over `input` and `output`, with the same keys as `run`.
fn process_stream(verb: &str, input: impl Read, output: impl Write) -> example::files::Result<()> {
    match verb {
        "seal" => example::seal(&KEY.into(), input, output),
        "open" => example::open(&KEY.into(), input, output),
        _ => ctr_example::encrypt(KEY, KEY, input, output).map(drop),
    }
}

/// A scratch directory that starts with `KEY` in the file `key`.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> Self {
        let directory = Self(TempDir::new().unwrap());
        directory.write("key", KEY_HEX);
        directory
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn contents(&self) -> BTreeMap<OsString, Option<Vec<u8>>> {
        let entries = fs::read_dir(&self.0).unwrap().map(Result::unwrap);
        entries
            .map(|entry| (entry.file_name(), fs::read(entry.path()).ok()))
            .collect()
    }

    fn run(&self, verb: &str, names: [&str; 3]) -> Result<(), String> {
        run(verb, names.map(|name| self.path(name)), io::sink()).map_err(|error| error.to_string())
    }

    /// The output, which must be the only new file.
    #[track_caller]
    fn convert(&self, verb: &str, input: &[u8]) -> Vec<u8> {
        self.write("in", input);
        let before = self.contents();
        self.run(verb, ["key", "in", "out"]).unwrap();
        let output = fs::read(self.path("out")).unwrap();
        fs::remove_file(self.path("out")).unwrap();
        assert!(self.contents() == before, "another file changed");
        output
    }

    #[track_caller]
    fn assert_fails(&self, verb: &str, names: [&str; 3], cause: &str) {
        let before = self.contents();
        let error = self.run(verb, names).unwrap_err();
        assert!(error.contains(cause), "{error:?} does not say {cause:?}");
        assert!(!error.contains(&KEY_HEX[..12]), "{error:?} shows the key");
        assert!(self.contents() == before, "{error:?} changed the directory");
    }

    #[track_caller]
    fn assert_refuses(&self, sealed: &[u8], cause: &str) {
        self.write("in", sealed);
        self.assert_fails("open", ["key", "in", "out"], cause);
    }
}

#[test]
fn the_stored_sample_opens() {
    assert!(TestDirectory::new().convert("open", SAMPLE) == text(CHUNK + 100));
}

#[test]
fn empty_files_and_whole_chunks_come_back() {
    let directory = TestDirectory::new();
    let around_a_chunk = [CHUNK - TAG, CHUNK - 1, CHUNK, CHUNK + 1, SEALED_CHUNK];
    for len in [[0, 1, TAG, 2 * CHUNK, 3 * CHUNK + 77], around_a_chunk].concat() {
        let sealed = directory.convert("seal", &text(len));
        assert_eq!(sealed.len(), HEADER + len + TAG * (len / CHUNK + 1));
        assert!(
            directory.convert("open", &sealed) == text(len),
            "{len} bytes"
        );
    }
}

#[test]
fn other_crates_open_it_as_the_manual_says() {
    use cmac::{Cmac, Mac};
    let sealed = TestDirectory::new().convert("seal", &text(2 * CHUNK + 5));
    let (header, chunks) = sealed.split_at(HEADER);
    assert_eq!(&header[..8], b"SM4FILE\x01");

    let kdf_input = [b"\0\0\0\x01file key\0", header, b"\0\0\0\x80"].concat();
    let mac = Cmac::<sm4::Sm4>::new(&KEY.into()).chain_update(kdf_input);
    let gcm = aes_gcm::AesGcm::<sm4::Sm4, U12>::new(&mac.finalize().into_bytes());
    let mut opened = Vec::new();
    for (index, msg) in (0..).zip(chunks.chunks(SEALED_CHUNK)) {
        let nonce = [&header[24..], &[0, 0, 0, index, u8::from(index == 2)]].concat();
        let (nonce, aad) = (nonce[..].try_into().unwrap(), header);
        opened.extend(gcm.decrypt(nonce, Payload { msg, aad }).unwrap());
    }
    assert!(opened == text(2 * CHUNK + 5));
}

#[test]
fn each_file_gets_a_new_salt_and_nonce_prefix() {
    let directory = TestDirectory::new();
    let [first, second] = [(); 2].map(|()| directory.convert("seal", b"same"));
    assert_ne!(first[8..24], second[8..24]);
    assert_ne!(first[24..HEADER], second[24..HEADER]);
}

#[test]
fn a_cut_file_is_refused() {
    let directory = TestDirectory::new();
    for len in [2 * CHUNK, 2 * CHUNK + 100] {
        let sealed = directory.convert("seal", &text(len));
        let boundaries = (0..3).map(|index| HEADER + index * SEALED_CHUNK);
        let near_boundaries = boundaries.flat_map(|at| [at - 1, at, at + 1, at + TAG]);
        for kept in (0..HEADER).chain(near_boundaries).chain([sealed.len() - 1]) {
            match kept {
                ..7 => directory.assert_refuses(&sealed[..kept], "not a sealed file"),
                _ if kept < sealed.len() => directory.assert_refuses(&sealed[..kept], "cut"),
                _ => {}
            }
        }
    }
}

#[test]
fn an_extended_file_is_refused() {
    let directory = TestDirectory::new();
    for len in [0, 100, CHUNK - 1, CHUNK] {
        let sealed = directory.convert("seal", &text(len));
        for extra in [b"\n", &[0; TAG][..], &sealed[HEADER..], &sealed] {
            directory.assert_refuses(&[&sealed, extra].concat(), "extended");
        }
    }
}

#[test]
fn moved_repeated_dropped_and_foreign_chunks_are_refused() {
    let directory = TestDirectory::new();
    let [sealed, other] = [(); 2].map(|()| directory.convert("seal", &text(3 * CHUNK + 9)));
    let both = [&sealed, &other].map(|file| file[HEADER..].chunks(SEALED_CHUNK));
    let chunks: Vec<_> = both.into_iter().flatten().collect();
    for (order, cause) in [
        (&[1, 0, 2, 3][..], "reordered"),
        (&[0, 2, 1, 3], "at chunk 1"),
        (&[0, 1, 3, 2], "at chunk 2"),
        (&[0, 1, 1, 2, 3], "at chunk 2"),
        (&[0, 1, 3], "at chunk 2"),
        (&[0, 5, 2, 3], "at chunk 1"),
        (&[0, 1, 2, 7], "at chunk 3"),
    ] {
        let mut forged = sealed[..HEADER].to_vec();
        forged.extend(order.iter().flat_map(|&index| chunks[index]));
        directory.assert_refuses(&forged, cause);
    }
}

#[test]
fn a_changed_bit_is_refused() {
    let directory = TestDirectory::new();
    let second = HEADER + SEALED_CHUNK;
    for at in (0..=HEADER).chain([second - TAG - 1, second - 1, second, SAMPLE.len() - 1]) {
        let mut changed = SAMPLE.to_vec();
        changed[at] ^= 2;
        let cause = match at {
            ..7 => "not a sealed file",
            7 => "format version 3",
            _ if at < second => "the key is wrong, or the input was changed",
            _ => "changed, reordered, cut or extended at chunk 1",
        };
        directory.assert_refuses(&changed, cause);
    }
}

#[test]
fn a_wrong_key_is_refused() {
    let directory = TestDirectory::new();
    let empty = directory.convert("seal", b"");
    directory.write("key", KEY_HEX.replace('f', "e"));
    directory.assert_refuses(SAMPLE, "the key is wrong");
    directory.assert_refuses(&empty, "the key is wrong");
}

#[test]
fn nothing_is_overwritten() {
    let directory = TestDirectory::new();
    directory.write("in", SAMPLE);
    directory.write("old", "precious");
    fs::create_dir(directory.path("directory")).unwrap();
    for verb in VERBS {
        for output in ["old", "in", "directory/../in", "key", "directory"] {
            directory.assert_fails(verb, ["key", "in", output], "already exists");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_not_followed() {
    let directory = TestDirectory::new();
    std::os::unix::fs::symlink("elsewhere", directory.path("link")).unwrap();
    directory.assert_fails("seal", ["key", "key", "link"], "already exists");
}

#[test]
fn a_file_that_appears_meanwhile_is_not_overwritten() {
    let directory = TestDirectory::new();
    let result = example::files::create_whole(&directory.path("out"), |mut writer| {
        writer.write_all(b"ours")?;
        assert!(!directory.path("out").exists());
        directory.write("out", "theirs");
        Ok(())
    });
    assert_eq!(result.unwrap_err().to_string(), "the output already exists");
    assert_eq!(fs::read(directory.path("out")).unwrap(), b"theirs");
    assert_eq!(directory.contents().len(), 2);
}

/// Tests that need a process, for its signals, its standard input or its working directory.
#[cfg(unix)]
mod process {
    use super::*;
    use libc::{SIG_DFL, SIG_IGN, SIGCONT, SIGHUP, SIGINT, SIGSTOP, SIGTERM};
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitCode, Stdio};

    const SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

    /// The signals that can be handled and that terminate by default, except `IGNORED_SIGNALS`.
    fn list_terminating_signals() -> Vec<i32> {
        use libc::*;
        let mut signals = vec![
            SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGPROF, SIGQUIT, SIGSEGV,
            SIGSYS, SIGTERM, SIGTRAP, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
        ];
        #[cfg(target_os = "linux")]
        signals.extend([SIGIO, SIGPWR, SIGSTKFLT, SIGRTMIN(), SIGRTMAX()]);
        #[cfg(target_vendor = "apple")]
        signals.push(SIGEMT);
        signals
    }

    /// The examples ignore these, so that the `write` that raises one returns an error.
    const IGNORED_SIGNALS: [i32; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

    /// Stands in for an example's `main` when `spawn` runs this program again.
    #[test]
    fn child() {
        let Ok(line) = std::env::var("SM4_TEST_ARGUMENTS") else {
            return;
        };
        // The test harness has written to its own stdout by now, and would have failed on this one.
        if std::env::var_os("SM4_TEST_STDOUT_FROM_STDIN").is_some() {
            // SAFETY: both descriptors are open.
            assert_eq!(unsafe { libc::dup2(0, 1) }, 1);
        }
        let exit_code = example::files::run_program(|| {
            line.split("; ").try_for_each(|command| {
                let words = Vec::from_iter(command.split(' '));
                run(
                    words[0],
                    [1, 2, 3].map(|index| words[index].into()),
                    io::stdout(),
                )
            })
        });
        std::process::exit((exit_code != ExitCode::SUCCESS).into());
    }

    fn build_command(directory: &TestDirectory, line: &str, ignored: Option<i32>) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        // One thread, as in the examples.
        command.args([
            "--exact",
            "process::child",
            "--nocapture",
            "--test-threads=1",
        ]);
        command
            .env("SM4_TEST_ARGUMENTS", line)
            .current_dir(&directory.0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        // The test runner may itself have ignored a signal.
        let signals = [&list_terminating_signals()[..], &IGNORED_SIGNALS].concat();
        let set_actions = move || {
            for &signal in &signals {
                let action = if ignored == Some(signal) {
                    SIG_IGN
                } else {
                    SIG_DFL
                };
                // SAFETY: neither action runs any code.
                unsafe { libc::signal(signal, action) };
            }
            Ok(())
        };
        // SAFETY: `signal` is async-signal-safe.
        unsafe { command.pre_exec(set_actions) };
        command
    }

    fn spawn(directory: &TestDirectory, line: &str, ignored: Option<i32>) -> Child {
        build_command(directory, line, ignored).spawn().unwrap()
    }

    /// Sets the child's soft limit on `resource` to `value`, or to the hard limit if that is lower.
    fn set_limit(command: &mut Command, resource: impl TryInto<i32>, value: libc::rlim_t) {
        let resource = resource.try_into().ok().unwrap();
        let set_soft_limit = move || {
            let mut limit = libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            };
            // SAFETY: `limit` is valid for reads and writes.
            let result = unsafe {
                libc::getrlimit(resource as _, &mut limit);
                limit.rlim_cur = value.min(limit.rlim_max);
                libc::setrlimit(resource as _, &limit)
            };
            (result == 0)
                .then_some(())
                .ok_or_else(io::Error::last_os_error)
        };
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(set_soft_limit) };
    }

    /// Returns once the child is writing its output, with its input still open.
    fn feed(mut child: Child, verb: &str) -> Child {
        // More than a pipe holds, so the child must have read some.
        let mut input = text(32 * CHUNK);
        if verb == "open" {
            let plain = std::mem::take(&mut input);
            example::seal(&KEY.into(), &plain[..], &mut input).unwrap();
        }
        child.stdin.as_mut().unwrap().write_all(&input).unwrap();
        child
    }

    fn midway(directory: &TestDirectory, verb: &str, ignored: Option<i32>) -> Child {
        let line = format!("{verb} key /dev/stdin out");
        feed(spawn(directory, &line, ignored), verb)
    }

    fn send(child: &Child, signal: i32) {
        // SAFETY: `kill` has no preconditions.
        assert_eq!(unsafe { libc::kill(child.id() as _, signal) }, 0);
    }

    /// Leaves the child's input open, which `Child::wait` would not.
    #[track_caller]
    fn assert_ends(mut child: Child, signal: i32, directory: &TestDirectory, names: &[&str]) {
        let began = Instant::now();
        while child.try_wait().unwrap().is_none() && began.elapsed().as_secs() < 60 {
            std::thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        let status = child.wait().unwrap();
        assert_eq!(Vec::from_iter(directory.contents().into_keys()), names);
        assert_eq!(status.signal(), Some(signal), "{status}");
    }

    #[test]
    fn a_terminating_signal_leaves_no_output_and_no_core_dump() {
        for verb in VERBS {
            for signal in list_terminating_signals() {
                let directory = TestDirectory::new();
                let mut command =
                    build_command(&directory, &format!("{verb} key /dev/stdin out"), None);
                set_limit(&mut command, libc::RLIMIT_CORE, libc::RLIM_INFINITY);
                let child = feed(command.spawn().unwrap(), verb);
                send(&child, signal);
                assert_ends(child, signal, &directory, &["key"]);
            }
        }
    }

    #[test]
    fn a_non_terminating_signal_does_not_affect_the_output() {
        let directory = TestDirectory::new();
        let mut child = midway(&directory, "open", None);
        let stop_signals = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
        let other_signals = [libc::SIGCHLD, libc::SIGURG, libc::SIGWINCH];
        for signal in [&stop_signals[..], &other_signals, &IGNORED_SIGNALS].concat() {
            send(&child, signal);
            // `SIGCONT` discards a stop signal that is still pending.
            std::thread::sleep(Duration::from_millis(10));
            send(&child, SIGCONT);
        }
        let status = child.wait().unwrap();
        assert!(status.success(), "{status}");
        assert!(fs::read(directory.path("out")).unwrap() == text(32 * CHUNK));
    }

    #[test]
    fn a_file_size_limit_is_an_error() {
        let directory = TestDirectory::new();
        directory.write("in", SAMPLE);
        let cause = io::Error::from_raw_os_error(libc::EFBIG);
        for verb in VERBS {
            for max_size in [0, 1000, CHUNK + 50] {
                let mut command = build_command(&directory, &format!("{verb} key in out"), None);
                set_limit(&mut command, libc::RLIMIT_FSIZE, max_size as _);
                let error = run_failing_command(&directory, command);
                assert!(
                    error.ends_with(&format!(" in to out: {cause}\n")),
                    "{error}"
                );
            }
        }
    }

    /// Streams on which every `write` fails, with its `errno`. `EFBIG` needs a file size limit.
    fn open_unwritable_streams(max_file_size: u64) -> Vec<(OwnedFd, i32)> {
        let closed_pipe = io::pipe().unwrap().1;
        let mut file_at_limit = tempfile::tempfile().unwrap();
        file_at_limit
            .write_all(&vec![0; max_file_size as usize])
            .unwrap();
        vec![
            (closed_pipe.into(), libc::EPIPE),
            (file_at_limit.into(), libc::EFBIG),
            #[cfg(target_os = "linux")]
            (
                fs::File::options()
                    .write(true)
                    .open("/dev/full")
                    .unwrap()
                    .into(),
                libc::ENOSPC,
            ),
        ]
    }

    #[test]
    fn an_unwritable_stdout_is_an_error() {
        let directory = TestDirectory::new();
        for (stdout, errno) in open_unwritable_streams(1000) {
            let mut command = build_command(&directory, "ctr key key out", None);
            command.env("SM4_TEST_STDOUT_FROM_STDIN", "1").stdin(stdout);
            set_limit(&mut command, libc::RLIMIT_FSIZE, 1000);
            let error = run_failing_command(&directory, command);
            let cause = io::Error::from_raw_os_error(errno);
            assert!(
                error.ends_with(&format!("standard output: {cause}\n")),
                "{error}"
            );
        }
    }

    #[test]
    fn an_unwritable_stderr_does_not_change_the_exit_status() {
        let directory = TestDirectory::new();
        for verb in VERBS {
            for (stderr, errno) in open_unwritable_streams(1000) {
                let mut command = build_command(&directory, &format!("{verb} key none out"), None);
                set_limit(&mut command, libc::RLIMIT_FSIZE, 1000);
                let status = command.stderr(stderr).status().unwrap();
                assert_eq!(status.code(), Some(1), "{verb}, errno {errno}: {status}");
            }
        }
    }

    #[test]
    fn input_loses_no_byte_after_would_block() {
        let (reader, mut writer) = io::pipe().unwrap();
        // SAFETY: the descriptor is open.
        let result = unsafe { libc::fcntl(reader.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
        assert_eq!(result, 0);
        let mut input = example::files::Input::from(fs::File::from(OwnedFd::from(reader)));
        let mut actual = Vec::new();
        for chunk in [b"abc", b"def"] {
            writer.write_all(chunk).unwrap();
            let error = input.read_to_end(&mut actual).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::WouldBlock);
        }
        assert_eq!(actual, b"abcdef");
    }

    #[test]
    fn a_signal_that_also_ends_the_input_leaves_no_output() {
        for verb in VERBS {
            for signal in SIGNALS {
                let directory = TestDirectory::new();
                let mut child = midway(&directory, verb, None);
                // Stopped, it meets the end of its input and the signal at the same moment.
                send(&child, SIGSTOP);
                // SAFETY: the status may be null.
                unsafe { libc::waitpid(child.id() as _, std::ptr::null_mut(), libc::WUNTRACED) };
                child.stdin = None;
                send(&child, signal);
                send(&child, SIGCONT);
                assert_ends(child, signal, &directory, &["key"]);
            }
        }
    }

    #[test]
    fn the_end_of_a_pipe_waits_for_a_late_signal() {
        for verb in VERBS {
            let directory = TestDirectory::new();
            let mut child = midway(&directory, verb, None);
            let began = Instant::now();
            child.stdin = None;
            while !directory.path("out").exists() && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(1));
            }
            assert!(began.elapsed() >= Duration::from_millis(100), "{verb}");
            assert!(child.wait().unwrap().success());
        }
    }

    #[test]
    fn an_ignored_signal_stays_ignored() {
        for (verb, signal) in VERBS.into_iter().flat_map(|v| SIGNALS.map(|s| (v, s))) {
            let directory = TestDirectory::new();
            let mut child = midway(&directory, verb, Some(signal));
            send(&child, signal);
            assert!(child.wait().unwrap().success());
            let mut output = fs::read(directory.path("out")).unwrap();
            if verb != "open" {
                fs::remove_file(directory.path("out")).unwrap();
                output = directory.convert(if verb == "seal" { "open" } else { verb }, &output);
            }
            assert!(output == text(32 * CHUNK));
        }
    }

    #[test]
    fn ignoring_one_signal_leaves_the_others_handled() {
        for verb in VERBS {
            for (ignored, signal) in [(SIGHUP, SIGINT), (SIGINT, SIGTERM), (SIGTERM, SIGHUP)] {
                let directory = TestDirectory::new();
                let child = midway(&directory, verb, Some(ignored));
                send(&child, signal);
                assert_ends(child, signal, &directory, &["key"]);
            }
        }
    }

    #[test]
    fn a_signal_during_a_second_file_leaves_only_the_first() {
        let directory = TestDirectory::new();
        let line = "seal key key first; seal key /dev/stdin second";
        let child = feed(spawn(&directory, line, None), "seal");
        send(&child, SIGINT);
        assert_ends(child, SIGINT, &directory, &["first", "key"]);
    }

    #[test]
    fn a_kill_leaves_nothing_under_the_final_name() {
        for verb in VERBS {
            let directory = TestDirectory::new();
            let mut child = midway(&directory, verb, None);
            child.kill().unwrap();
            child.wait().unwrap();
            assert!(!directory.path("out").exists(), "{verb}");
        }
    }

    /// Returns stderr, after checking for exit status 1 and an unchanged `directory`.
    #[track_caller]
    fn run_failing_command(directory: &TestDirectory, mut command: Command) -> String {
        let before = directory.contents();
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{command:?}: {output:?}");
        assert!(
            directory.contents() == before,
            "{command:?} changed the directory"
        );
        String::from_utf8(output.stderr).unwrap()
    }

    /// Returns the error message of `line`, without its prefix and its newline.
    #[track_caller]
    fn error_of(directory: &TestDirectory, line: &str) -> String {
        let stderr = run_failing_command(directory, build_command(directory, line, None));
        let message = stderr.strip_prefix("error: ").unwrap();
        message.strip_suffix('\n').unwrap().into()
    }

    #[test]
    fn a_dash_is_not_a_file_name() {
        let directory = TestDirectory::new();
        directory.write("in", SAMPLE);
        let assert_refused = |line: String, role: &str| {
            let error = error_of(&directory, &line);
            assert!(
                error.starts_with(&format!("the {role} cannot be `-`")),
                "{error}"
            );
        };
        for verb in VERBS {
            assert_refused(format!("{verb} key in -"), "output");
        }
        directory.write("-", KEY_HEX);
        for verb in VERBS {
            assert_refused(format!("{verb} key - out"), "input");
        }
        for verb in ["seal", "open"] {
            assert_refused(format!("{verb} - in out"), "key file");
        }
        let mut child = spawn(&directory, "seal ./- ./- sealed; ctr key ./- out", None);
        assert!(child.wait().unwrap().success());
    }

    #[test]
    fn an_error_names_only_the_paths_that_were_typed() {
        let directory = TestDirectory::new();
        directory.write("in", SAMPLE);
        for verb in VERBS {
            let action = if verb == "ctr" { "encrypt" } else { verb };
            for (output, code) in [("none/out", libc::ENOENT), ("in/out", libc::ENOTDIR)] {
                let cause = io::Error::from_raw_os_error(code);
                let error = error_of(&directory, &format!("{verb} key in {output}"));
                assert_eq!(error, format!("cannot {action} in to {output}: {cause}"));
            }
            assert!(
                error_of(&directory, &format!("{verb} key none out")).starts_with("input none: ")
            );
        }
    }
}

#[test]
fn missing_files_and_directories_are_named() {
    let directory = TestDirectory::new();
    directory.write("in", SAMPLE);
    fs::create_dir(directory.path("directory")).unwrap();
    let named = |role, name| format!("{role} {}: ", directory.path(name).display());
    for verb in ["seal", "open"] {
        directory.assert_fails(verb, ["none", "in", "out"], &named("key file", "none"));
        directory.assert_fails(verb, ["key", "none", "out"], &named("input", "none"));
        directory.assert_fails(verb, ["key", "in", "none/out"], &named("to", "none/out"));
        directory.assert_fails(
            verb,
            ["directory", "in", "out"],
            "directory: is a directory",
        );
        directory.assert_fails(
            verb,
            ["key", "directory", "out"],
            "directory: is a directory",
        );
    }
}

#[test]
fn wrong_arguments_get_the_usage() {
    for line in ["", "seal", "seal a b", "open a b c d", "encrypt a b c"] {
        let arguments = Vec::from_iter(line.split_whitespace().map(OsString::from));
        let error = example::run(&arguments).unwrap_err().to_string();
        assert_eq!(error, "expected seal|open KEY_FILE INPUT OUTPUT");
    }
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn key_files_open_as_editors_save_them() {
    let directory = TestDirectory::new();
    let sealed = directory.convert("seal", b"hello");
    for digits in [KEY_HEX.to_owned(), KEY_HEX.to_uppercase()] {
        for end in ["", "\n", "\r\n", "\r", " \t\r\n\r\n"] {
            let marked = format!("\u{feff}{digits}{end}");
            for key_file in [
                format!("{digits}{end}").into_bytes(),
                format!("{end}{digits}").into_bytes(),
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
                marked.into_bytes(),
            ] {
                directory.write("key", key_file);
                assert_eq!(directory.convert("open", &sealed), b"hello");
            }
        }
    }
}

#[test]
fn a_bad_key_file_gets_its_cause() {
    let directory = TestDirectory::new();
    for (key_file, cause) in [
        (Vec::new(), "found 0"),
        (KEY_HEX[..30].into(), "found 30"),
        (KEY_HEX[..31].into(), "found 31"),
        (KEY_HEX.repeat(2).into(), "found 64"),
        (format!("0x{KEY_HEX}").into(), "character 2 is not"),
        (format!("+{}", &KEY_HEX[1..]).into(), "character 1 is not"),
        (KEY_HEX.replace("ab", "é").into(), "character 11 is not"),
        (KEY.into(), "character 1 is not"),
        (format!("{KEY_HEX}\n{KEY_HEX}").into(), "more than one line"),
        (utf16(KEY_HEX, u16::to_le_bytes), "save it as UTF-8"),
        (SAMPLE.into(), "1 KiB or more"),
    ] {
        directory.write("key", key_file);
        directory.assert_fails("seal", ["key", "key", "out"], cause);
    }
}

/// A reader that is a closure.
struct Reader<F>(F);

impl<F: FnMut(&mut [u8]) -> io::Result<usize>> Read for Reader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0(buffer)
    }
}

#[test]
fn short_and_interrupted_reads_change_nothing() {
    let mut opened = Vec::new();
    example::open(
        &KEY.into(),
        UnreliableStream::new(SAMPLE, None),
        &mut opened,
    )
    .unwrap();
    assert!(opened == text(CHUNK + 100));
}

#[test]
fn a_failed_read_is_not_the_end_of_the_file() {
    let directory = TestDirectory::new();
    let failing = SAMPLE.chain(Reader(|_: &mut [u8]| Err(io::Error::other("bad sector"))));
    let result = example::files::create_whole(&directory.path("out"), |writer| {
        example::seal(&KEY.into(), failing, writer)
    });
    assert_eq!(result.unwrap_err().to_string(), "bad sector");
    assert_eq!(Vec::from_iter(directory.contents().into_keys()), ["key"]);
}

#[test]
fn a_failed_write_is_an_error() {
    for room in [0, CHUNK / 2, CHUNK + 99] {
        let mut disk = vec![0; room];
        assert!(example::seal(&KEY.into(), &text(CHUNK + 100)[..], &mut disk[..]).is_err());
        assert!(example::open(&KEY.into(), SAMPLE, &mut disk[..]).is_err());
    }
}

/// Transfers at most 13 bytes in each call. `failure` gives the number of a call that fails, and
/// its error. Other odd-numbered calls return `Interrupted`.
struct UnreliableStream<T> {
    inner: T,
    call_count: usize,
    failure: Option<(usize, ErrorKind)>,
}

impl<T> UnreliableStream<T> {
    fn new(inner: T, failure: Option<(usize, ErrorKind)>) -> Self {
        Self {
            inner,
            call_count: 0,
            failure,
        }
    }

    fn limit_transfer(&mut self, len: usize) -> io::Result<usize> {
        self.call_count += 1;
        match self.failure {
            Some((call_number, kind)) if call_number == self.call_count => Err(kind.into()),
            _ if self.call_count % 2 == 1 => Err(ErrorKind::Interrupted.into()),
            _ => Ok(len.min(13)),
        }
    }
}

impl<R: Read> Read for UnreliableStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.limit_transfer(buffer.len())?;
        self.inner.read(&mut buffer[..len])
    }
}

impl<W: Write> Write for UnreliableStream<W> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let len = self.limit_transfer(buffer.len())?;
        self.inner.write(&buffer[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[test]
fn short_and_interrupted_transfers_do_not_affect_the_output() {
    let plaintext = text(CHUNK + 100);
    for (verb, inverse) in [("seal", "open"), ("ctr", "ctr")] {
        let mut data = plaintext.clone();
        for verb in [verb, inverse] {
            let mut output = UnreliableStream::new(Vec::new(), None);
            process_stream(verb, UnreliableStream::new(&data[..], None), &mut output).unwrap();
            data = output.inner;
        }
        assert!(data == plaintext, "{verb}");
    }
}

#[test]
fn one_failed_transfer_fails_the_whole_stream() {
    for verb in VERBS {
        for kind in [ErrorKind::WouldBlock, ErrorKind::TimedOut] {
            // In the header, the first chunk and the last chunk.
            for call_number in [2, 100, 2 * (CHUNK + 90) / 13] {
                let failure = Some((call_number, kind));
                for result in [
                    process_stream(verb, UnreliableStream::new(SAMPLE, failure), io::sink()),
                    process_stream(verb, SAMPLE, UnreliableStream::new(io::sink(), failure)),
                ] {
                    let error = result.unwrap_err().downcast::<io::Error>().unwrap();
                    assert_eq!(error.kind(), kind, "{verb}, call {call_number}");
                }
            }
        }
    }
}

#[cfg(all(target_os = "linux", feature = "zeroize"))]
mod stack_residue {
    use super::*;
    use sm4_simd::Sm4;

    const SCAN_SIZE: usize = 128 << 10;

    /// Runs `work` on a new thread, and returns a copy of the stack that it used.
    fn capture_stack(work: impl FnOnce() + Send) -> Vec<u8> {
        #[inline(never)]
        fn zeroize_stack() {
            black_box(&mut [0u8; 2 * SCAN_SIZE]);
        }

        /// The padding keeps the caller's later calls from overwriting the frames of `work`.
        #[inline(never)]
        fn run_below_padding(work: Box<dyn FnOnce() + '_>) -> usize {
            let mut padding = [0u8; 16 << 10];
            let address = black_box(&mut padding).as_ptr().expose_provenance();
            black_box(work)();
            black_box(&padding);
            address
        }

        let capture = || {
            zeroize_stack();
            let end = run_below_padding(Box::new(work));
            // SAFETY: `zeroize_stack` has written to these addresses, so they are mapped.
            let read_byte = |address| unsafe {
                std::ptr::with_exposed_provenance::<u8>(address).read_volatile()
            };
            (end - SCAN_SIZE..end).map(read_byte).collect()
        };
        std::thread::scope(|scope| scope.spawn(capture).join().unwrap())
    }

    fn expand_key_to_blocks(key: &sm4_simd::Key<Sm4>) -> Vec<[u8; 16]> {
        let sm4 = Sm4::new(key);
        // SAFETY: `Sm4` has no padding.
        let bytes =
            unsafe { std::slice::from_raw_parts((&raw const sm4).cast::<u8>(), size_of::<Sm4>()) };
        bytes.as_chunks().0.to_vec()
    }

    fn contains_round_keys(stack: &[u8], key: &sm4_simd::Key<Sm4>) -> bool {
        // A block that another key also has, such as an unused field, is not secret.
        let other_key_blocks = expand_key_to_blocks(&[0x5a; 16].into());
        let mut patterns = expand_key_to_blocks(key);
        patterns.retain(|block| !other_key_blocks.contains(block));
        stack
            .array_windows()
            .any(|window| patterns.contains(window))
    }

    #[test]
    fn positive_control_finds_an_unwiped_key() {
        let stack = capture_stack(|| {
            black_box(&std::mem::ManuallyDrop::new(Sm4::new(&KEY.into())));
        });
        assert!(contains_round_keys(&stack, &KEY.into()));
    }

    #[test]
    fn no_example_leaves_round_keys_on_the_stack() {
        for verb in VERBS {
            let mut output = Vec::new();
            let stack = capture_stack(|| process_stream(verb, SAMPLE, &mut output).unwrap());
            let header = &if verb == "seal" { &output } else { SAMPLE }[..HEADER];
            for key in [KEY.into(), example::file_key(&KEY.into(), header)] {
                assert!(!contains_round_keys(&stack, &key), "{verb}: {key:02x?}");
            }
        }
    }
}

/// The time that `work` takes over `input`, less its time in reading.
fn time_apart_from_reads(mut input: &[u8], work: impl FnOnce(&mut dyn Read)) -> Duration {
    let (began, mut reading) = (Instant::now(), Duration::ZERO);
    work(&mut Reader(|buffer: &mut [u8]| {
        let start = Instant::now();
        let count = input.read(buffer);
        reading += start.elapsed();
        count
    }));
    began.elapsed() - reading
}

#[test]
#[ignore = "measures speed: run it alone, with --release and --nocapture"]
fn it_keeps_most_of_the_speed_of_gcm() {
    const CHUNKS: usize = 64;
    let (key, nonce) = (KEY.into(), [0; 12].into());
    let (gcm, plain, mut sealed) = (Sm4Gcm::new(&key), text(CHUNKS * CHUNK), Vec::new());
    example::seal(&key, &plain[..], &mut sealed).unwrap();
    let mut chunk = text(CHUNK);
    let tag = gcm.encrypt_inout_detached(&nonce, b"", (&mut chunk[..]).into());
    let (tag, messages) = (tag.unwrap(), chunk.repeat(CHUNKS));

    let mut best = [Duration::MAX; 4];
    for _ in 0..500 {
        let sink = || black_box(Box::new(io::sink()) as Box<dyn Write>);
        let times = [
            time_apart_from_reads(&plain, |input| example::seal(&key, input, sink()).unwrap()),
            time_apart_from_reads(&plain, |input| {
                while input.read(&mut chunk).unwrap() > 0 {
                    let buffer = (&mut chunk[..]).into();
                    black_box(gcm.encrypt_inout_detached(&nonce, b"", buffer)).unwrap();
                }
            }),
            time_apart_from_reads(&sealed, |input| example::open(&key, input, sink()).unwrap()),
            time_apart_from_reads(&messages, |input| {
                while input.read(&mut chunk).unwrap() > 0 {
                    let buffer = (&mut chunk[..]).into();
                    black_box(gcm.decrypt_inout_detached(&nonce, b"", buffer, &tag)).unwrap();
                }
            }),
        ];
        best = std::array::from_fn(|i| best[i].min(times[i]));
    }

    let [seal, encrypt, open, decrypt] = best.map(|t| plain.len() as f64 / t.as_nanos() as f64);
    for (verb, file, bare) in [("seal", seal, encrypt), ("open", open, decrypt)] {
        let ratio = file / bare;
        println!("{verb}: {file:.2} GB/s, Sm4Gcm: {bare:.2} GB/s, ratio: {ratio:.3}");
        assert!(ratio >= 0.8);
    }
}
