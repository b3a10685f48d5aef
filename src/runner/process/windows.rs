//! Ctrl-C, and a command's processes as a job object.

use std::io::{self, ErrorKind};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};

use win32job::{ExtendedLimitInfo, Job};

use super::Signal;

const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

// A process has one handler, so these are the process's too.
static IS_HELD: AtomicBool = AtomicBool::new(false);
static IS_PENDING: AtomicBool = AtomicBool::new(false);

/// Ctrl-C and Ctrl-Break. They end this process as usual, except while they are held.
pub struct Interrupts(());

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        let handled = ctrlc::set_handler(|| match IS_HELD.load(Ordering::SeqCst) {
            true => IS_PENDING.store(true, Ordering::SeqCst),
            false => std::process::exit(STATUS_CONTROL_C_EXIT),
        });
        match handled {
            Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(Self(())),
            Err(error) => Err(io::Error::other(error)),
        }
    }

    pub(super) fn hold(&self, is_held: bool) {
        IS_HELD.store(is_held, Ordering::SeqCst);
    }

    pub(super) fn take(&self) -> Option<Signal> {
        IS_PENDING.swap(false, Ordering::SeqCst).then_some(Signal::Interrupt)
    }
}

pub(super) fn die_of(_: Signal) -> io::Result<()> {
    std::process::exit(STATUS_CONTROL_C_EXIT)
}

/// Windows kills them when the job is closed, so also when this process is killed outright.
pub(super) struct Members {
    job: Option<Job>,
}

impl Members {
    /// After such a kill the files stay, until a later run finds them old.
    pub fn new(_files: &Path) -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        Ok(Self { job: Some(job) })
    }

    /// The child runs for a moment outside the job, as std cannot resume a suspended one.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let job = self.job.as_ref().ok_or(ErrorKind::Interrupted)?;
        let mut child = command.spawn()?;
        match job.assign_process(child.as_raw_handle() as isize) {
            Err(error) if child.try_wait()?.is_none() => child.kill().and(Err(error.into())),
            _ => Ok(child),
        }
    }

    /// The console gives Ctrl-C to each of them by itself, and there is no other way to ask.
    pub fn ask(&mut self, _: Signal) {}

    pub fn kill(&mut self) {
        self.job = None;
    }
}
