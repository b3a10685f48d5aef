//! Signals, and a command's processes as a process group.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::Signal;

/// Leads the process group, and sends it each signal that is named on its input. The input also
/// ends when this process is killed outright or hung up on. The leader then deletes the run's files.
const LEADER: &str = "trap '' HUP INT TERM; exec >/dev/null
    while read -r signal; do kill -s \"$signal\" 0; done
    kill -s TERM 0; rm -rf \"$1\"; sleep 2; rm -rf \"$1\"; kill -s KILL 0";

/// Ctrl-C and SIGTERM. They end this process as usual, except while they are held.
pub struct Interrupts {
    is_released: Arc<AtomicBool>,
    pending: Arc<AtomicUsize>,
}

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        let caught = Self { is_released: Arc::new(true.into()), pending: Arc::default() };
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, caught.is_released.clone())?;
            signal_hook::flag::register_usize(signal, caught.pending.clone(), signal as usize)?;
        }
        Ok(caught)
    }

    pub(super) fn hold(&self, is_held: bool) {
        self.is_released.store(!is_held, Ordering::SeqCst);
    }

    pub(super) fn take(&self) -> Option<Signal> {
        match self.pending.swap(0, Ordering::SeqCst) as i32 {
            SIGINT => Some(Signal::Interrupt),
            SIGTERM => Some(Signal::Terminate),
            _ => None,
        }
    }
}

pub(super) fn die_of(signal: Signal) -> io::Result<()> {
    signal_hook::low_level::emulate_default_handler(match signal {
        Signal::Interrupt => SIGINT,
        Signal::Terminate => SIGTERM,
    })
}

/// Dropping it kills them.
pub(super) struct Members {
    leader: Child,
}

impl Members {
    pub fn new(files: &Path) -> io::Result<Self> {
        let mut leader = Command::new("sh");
        leader.args(["-c", LEADER, "sh"]).arg(files).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut leader = leader.spawn()?;
        // Under an emulator, `spawn` can return before the group exists. It does once this closes.
        leader.stdout.take().map(io::read_to_string).transpose()?;
        Ok(Self { leader })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.leader.id().cast_signed()).spawn()
    }

    pub fn ask(&mut self, signal: Signal) {
        self.send(match signal {
            Signal::Interrupt => "INT",
            Signal::Terminate => "TERM",
        });
    }

    pub fn kill(&mut self) {
        self.send("KILL");
    }

    fn send(&mut self, signal: &str) {
        // This fails only once the group is dead.
        let _ = self.leader.stdin.as_ref().map(|mut input| writeln!(input, "{signal}"));
    }
}

impl Drop for Members {
    fn drop(&mut self) {
        self.kill();
        let _ = self.leader.wait();
    }
}
