//! Starts processes, passes signals on to them, and leaves none behind.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

/// How often a silent command is checked on.
const TICK: Duration = Duration::from_millis(50);
/// How long the processes that outlive a command may hold its output open.
const LEFTOVER_GRACE: Duration = Duration::from_secs(1);
/// How long an interrupted command has to tidy up.
const INTERRUPT_GRACE: Duration = Duration::from_secs(10);

/// Leads the process group, and sends it each signal that is named on its input. The input also
/// ends when this process is killed outright or hung up on. The leader then deletes the run's files.
const GROUP_LEADER: &str = "trap '' HUP INT TERM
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

    fn hold(&self, is_held: bool) {
        self.is_released.store(!is_held, Ordering::SeqCst);
    }

    fn take(&self) -> Option<i32> {
        Some(self.pending.swap(0, Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }
}

/// Finishes the work before an interrupt takes effect. The processes that it waits for are in the
/// same group, and so have had the signal too.
pub fn outlasting_interrupts<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let interrupts = Interrupts::catch()?;
    interrupts.hold(true);
    let done = work();
    interrupts.take().map(signal_hook::low_level::emulate_default_handler).transpose()?;
    done
}

/// How long a command may take, in all and without printing anything.
#[derive(Clone, Copy)]
pub struct Limits {
    pub total: Duration,
    pub silence: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited,
    Interrupted,
    /// This and the next were ended for going past a limit.
    Late,
    Silent,
}

/// A command and all that it starts. Dropping it kills what is left of them.
pub struct Group<'a> {
    leader: Child,
    interrupts: &'a Interrupts,
    /// The first signal that was passed on, and when.
    interruption: Option<(i32, Instant)>,
    limits: Option<Limits>,
    started: Instant,
    overdue: Option<Ending>,
}

impl<'a> Group<'a> {
    pub fn around(
        command: &mut Command,
        files: &Path,
        interrupts: &'a Interrupts,
        limits: Option<Limits>,
    ) -> io::Result<Self> {
        let mut leader = Command::new("sh");
        leader.args(["-c", if cfg!(unix) { GROUP_LEADER } else { "" }, "sh"]).arg(files);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        join_group(&mut leader, 0);
        let leader = spawn(&mut leader)?;
        join_group(command, leader.id());
        interrupts.hold(true);
        Ok(Self {
            leader,
            interrupts,
            interruption: None,
            limits,
            started: Instant::now(),
            overdue: None,
        })
    }

    pub fn ending(mut self) -> Ending {
        self.pass_on_interrupts();
        self.interruption.map(|_| Ending::Interrupted).or(self.overdue).unwrap_or(Ending::Exited)
    }

    fn enforce_limits(&mut self, last_output: Instant) {
        let Some(Limits { total, silence }) = self.limits else { return };
        let late = (self.started.elapsed() > total).then_some(Ending::Late);
        if let Some(ending) = late.or((last_output.elapsed() > silence).then_some(Ending::Silent)) {
            self.overdue.get_or_insert(ending);
            self.send("KILL");
        }
    }

    fn pass_on_interrupts(&mut self) {
        if let Some(signal) = self.interrupts.take() {
            self.interruption.get_or_insert((signal, Instant::now()));
            self.send(if signal == SIGINT { "INT" } else { "TERM" });
        } else if self.interruption.is_some_and(|(_, at)| at.elapsed() > INTERRUPT_GRACE) {
            self.send("KILL");
        }
    }

    /// Asks what has outlived the command to end. Returns how long it may take.
    fn wind_down(&mut self) -> Duration {
        if !matches!(self.interruption, Some((SIGTERM, _))) {
            self.send("TERM");
        }
        if self.interruption.is_some() { INTERRUPT_GRACE } else { LEFTOVER_GRACE }
    }

    fn send(&mut self, signal: &str) {
        // This fails only once the group is dead.
        let _ = self.leader.stdin.as_ref().map(|mut input| writeln!(input, "{signal}"));
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        self.send("KILL");
        let _ = self.leader.wait();
        self.interrupts.hold(false);
    }
}

/// Runs the command to its end, and returns its exit code. `sink` gets both of its output streams.
pub fn stream(
    mut command: Command,
    mut group: Option<&mut Group>,
    mut sink: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<i32> {
    enum Event {
        Output(Vec<u8>),
        Exited(io::Result<ExitStatus>),
    }
    let (mut output, input) = io::pipe()?;
    let mut child = spawn(command.stderr(input.try_clone()?).stdout(input))?;
    // It holds the pipe's other end.
    drop(command);
    let (sender, events) = mpsc::sync_channel(256);
    let exit_sender = sender.clone();
    thread::spawn(move || exit_sender.send(Event::Exited(child.wait())));
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = output.read(&mut buffer)
            && sender.send(Event::Output(buffer[..length].to_vec())).is_ok()
        {}
    });

    // A process that the command leaves running may never close the pipe.
    let mut ended: Option<(ExitStatus, Instant)> = None;
    let mut last_output = Instant::now();
    loop {
        let left = ended.map_or(TICK, |(_, last)| last.saturating_duration_since(Instant::now()));
        match events.recv_timeout(left.min(TICK)) {
            Ok(Event::Output(bytes)) => {
                last_output = Instant::now();
                sink(&bytes)?;
            }
            Ok(Event::Exited(status)) => {
                let grace = group.as_mut().map_or(LEFTOVER_GRACE, |group| group.wind_down());
                ended = Some((status?, Instant::now() + grace));
            }
            Err(RecvTimeoutError::Timeout) if !left.is_zero() => {}
            Err(_) => return Ok(exit_code(ended.ok_or(ErrorKind::UnexpectedEof)?.0)),
        }
        if let Some(group) = &mut group {
            group.pass_on_interrupts();
            if ended.is_none() {
                group.enforce_limits(last_output);
            }
        }
    }
}

/// A program and its arguments, with no shell between.
pub fn command(words: &[String]) -> Command {
    let mut command = Command::new(words.first().map_or("", String::as_str));
    command.args(words.iter().skip(1));
    command
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn().map_err(|error| {
        let program = command.get_program().display();
        io::Error::new(error.kind(), format!("{program} could not be started: {error}"))
    })
}

/// As a shell gives it: death by a signal is 128 and the signal's number.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

/// 0 is a new group.
#[cfg(unix)]
fn join_group(command: &mut Command, leader: u32) {
    std::os::unix::process::CommandExt::process_group(command, leader.cast_signed());
}

/// Windows gives Ctrl-C to every process of the console by itself.
#[cfg(not(unix))]
fn join_group(_: &mut Command, _: u32) {}
