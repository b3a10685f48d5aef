//! Git's processes, and stopping them when their answers are no longer wanted.
//!
//! A server works on one call at a time, so all that are running belong to that call.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

static PROCESSES: Mutex<Processes> =
    Mutex::new(Processes { running: BTreeMap::new(), in_own_groups: false, stops: 0 });

struct Processes {
    /// A child leaves before it is waited for, so no id here can have passed to another process.
    running: BTreeMap<u32, Child>,
    in_own_groups: bool,
    stops: usize,
}

impl Processes {
    fn kill(&mut self) {
        for child in self.running.values_mut() {
            // Either fails only if there is nothing left to kill.
            #[cfg(unix)]
            let _ = rustix::process::kill_process_group(
                rustix::process::Pid::from_child(child),
                rustix::process::Signal::KILL,
            );
            let _ = child.kill();
        }
    }
}

fn processes() -> MutexGuard<'static, Processes> {
    PROCESSES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets [`stop`] reach the filters that git starts. Git is then out of reach of a terminal's
/// Ctrl-C, so the caller must stop it before exiting.
pub fn use_process_groups() {
    processes().in_own_groups = true;
}

/// While this lives, no git starts.
#[must_use]
pub struct Stopped(());

pub fn stop() -> Stopped {
    let mut processes = processes();
    processes.stops += 1;
    processes.kill();
    Stopped(())
}

/// Ends this process too. The lock is kept, so that no work goes on as though git had failed.
pub fn stop_and_exit() -> ! {
    let mut processes = processes();
    processes.kill();
    std::process::exit(0)
}

impl Drop for Stopped {
    fn drop(&mut self) {
        processes().stops -= 1;
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (id, stdin, stdout, stderr) = {
        let mut processes = processes();
        if processes.stops > 0 {
            return Err(ErrorKind::Interrupted.into());
        }
        if processes.in_own_groups {
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(command, 0);
        }
        let child = command.spawn()?;
        let child = processes.running.entry(child.id()).or_insert(child);
        (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
    };
    // Git answers as it reads, so one thread for all three pipes would wait on a full one for ever.
    let (stdout, stderr) = thread::scope(|scope| {
        if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
            // A git that has stopped reading gives its reason on stderr.
            scope.spawn(move || stdin.write_all(input));
        }
        let stderr = scope.spawn(|| read_all(stderr));
        (read_all(stdout), stderr.join().unwrap_or_else(|_| Ok(Vec::new())))
    });
    let mut child = processes().running.remove(&id).ok_or(ErrorKind::NotFound)?;
    Ok(Output { status: child.wait()?, stdout: stdout?, stderr: stderr? })
}

fn read_all(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.ok_or(ErrorKind::BrokenPipe)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}
