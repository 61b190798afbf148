//! Input and output for both examples: an output is whole or absent, even after a signal.

use std::error::Error;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Runs the body of `main`. An error goes to stderr, and gives exit status 1.
pub fn run_program(program: impl FnOnce() -> Result<()>) -> ExitCode {
    // SAFETY: `SIG_IGN` runs no code, and the `rlimit` is valid for the call.
    #[cfg(unix)]
    unsafe {
        // A write past the file size limit now returns `EFBIG`. Rust does the same for `SIGPIPE`.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        // A core dump would contain the key and plaintext.
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
    }
    let Err(error) = program() else {
        return ExitCode::SUCCESS;
    };
    // If stderr is unwritable, only the exit status can report the error.
    _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}

/// Other programs take `-` for a standard stream, so whoever types it does not mean a file.
pub fn refuse_dash(role: &str, path: &Path) -> Result<()> {
    if path.as_os_str() == "-" {
        let advice = "give a path, such as ./- for a file of that name";
        return Err(format!("the {role} cannot be `-`: {advice}").into());
    }
    Ok(())
}

pub fn open(path: &Path) -> io::Result<File> {
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    File::open(path)
}

/// A file that, if it is a pipe or the like, waits a moment before it reports its end.
///
/// Even one Ctrl-C reaches a pipeline's processes in turn, so the writer can die of it first.
pub struct Input {
    file: File,
    must_wait: bool,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let file = open(path).map_err(|e| format!("input {}: {e}", path.display()))?;
        Ok(file.into())
    }
}

impl From<File> for Input {
    fn from(file: File) -> Self {
        let must_wait = !file.metadata().is_ok_and(|metadata| metadata.is_file());
        Self { file, must_wait }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if count == 0 && !buffer.is_empty() && std::mem::take(&mut self.must_wait) {
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(count)
    }
}

/// Makes `path` appear complete or not at all, and never in the place of another file.
///
/// A signal removes only the latest call's temporary file, so write one output at a time.
pub fn create_whole<T>(path: &Path, write: impl FnOnce(&File) -> Result<T>) -> Result<T> {
    const EXISTS: &str = "the output already exists";
    // This only saves wasted work: `persist_noclobber` is what holds in a race.
    if path.symlink_metadata().is_ok() {
        return Err(EXISTS.into());
    }
    let directory = path.parent().ok_or("the output needs a file name")?;
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Unlike `tempfile_in`, this keeps the temporary name out of errors. It also gives the name
    // before the file exists, so that no signal falls between the two.
    let mut builder = tempfile::Builder::new();
    let partial = (builder.prefix(".partial-").rand_bytes(12)).make_in(directory, |name| {
        remove_on_signal(name)?;
        options.open(name)
    })?;
    let value = write(partial.as_file())?;
    partial.as_file().sync_all()?;
    match partial.persist_noclobber(path) {
        Ok(_) => Ok(value),
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Err(EXISTS.into()),
        Err(failure) => Err(failure.error.into()),
    }
}

/// The handler does all the work itself. If it woke another thread, this one could meanwhile take
/// the death of a pipe's writer for the end of the data, and publish.
#[cfg(unix)]
fn remove_on_signal(path: &Path) -> io::Result<()> {
    use std::ffi::{CString, c_char, c_int};
    use std::os::unix::ffi::OsStrExt;
    use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

    /// No Unix has a higher signal number. `sigaction` rejects the unassigned ones.
    const MAX_SIGNAL: c_int = 128;
    /// The signals whose default action does not terminate the process.
    const NON_TERMINATING_SIGNALS: &[c_int] = &[
        libc::SIGCHLD,
        libc::SIGCONT,
        libc::SIGTSTP,
        libc::SIGTTIN,
        libc::SIGTTOU,
        libc::SIGURG,
        libc::SIGWINCH,
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        libc::SIGINFO,
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        libc::SIGIO,
    ];

    static PATH: AtomicPtr<c_char> = AtomicPtr::new(std::ptr::null_mut());

    extern "C" fn remove_and_die(signal: c_int) {
        // SAFETY: these calls are async-signal-safe. `PATH` is set by now, and never freed.
        unsafe {
            libc::unlink(PATH.load(SeqCst));
            // Dying of the signal, unlike exiting, also stops a shell's loop.
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
            let mut blocked = std::mem::zeroed();
            libc::sigemptyset(&mut blocked);
            libc::sigprocmask(libc::SIG_SETMASK, &blocked, std::ptr::null_mut());
            // A container's first process outlives its own signals.
            libc::_exit(128 + signal);
        }
    }

    let path = CString::new(path.as_os_str().as_bytes())?;
    PATH.store(path.into_raw(), SeqCst);
    for signal in (1..=MAX_SIGNAL).filter(|signal| !NON_TERMINATING_SIGNALS.contains(signal)) {
        // SAFETY: zeros are a valid `sigaction`, and the handler is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // An ignored signal stays ignored, as `nohup` requires. Rust's own handlers for
            // `SIGSEGV` and `SIGBUS` would leave the file, so they are replaced.
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = remove_and_die as *const () as libc::sighandler_t;
                // After a stack overflow, only the alternate stack can run a handler.
                action.sa_flags = libc::SA_ONSTACK;
                libc::sigfillset(&mut action.sa_mask);
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
    Ok(())
}

/// Windows always handles Ctrl-C on another thread. `Input`'s wait gives that time to run.
#[cfg(windows)]
fn remove_on_signal(path: &Path) -> io::Result<()> {
    use std::path::PathBuf;
    use std::sync::Mutex;

    static PATH: Mutex<PathBuf> = Mutex::new(PathBuf::new());
    *PATH.lock().unwrap() = path.into();
    let result = ctrlc::set_handler(|| {
        let _ = std::fs::remove_file(&*PATH.lock().unwrap());
        std::process::exit(130);
    });
    match result {
        Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        Err(error) => Err(io::Error::other(error)),
    }
}
