//! Starts processes, passes signals on to them, and leaves none behind.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

pub use self::system::Interrupts;
use self::system::Members;

/// How often a silent command is checked on.
const TICK: Duration = Duration::from_millis(50);
/// How long the processes that outlive a command may hold its output open.
const LEFTOVER_GRACE: Duration = Duration::from_secs(1);
/// How long an interrupted command has to tidy up.
const INTERRUPT_GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
enum Signal {
    Interrupt,
    Terminate,
}

/// Finishes the work before an interrupt takes effect. The processes that it waits for are in the
/// same group, and so have had the signal too.
pub fn outlasting_interrupts<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let interrupts = Interrupts::catch()?;
    interrupts.hold(true);
    let done = work();
    interrupts.take().map(system::die_of).transpose()?;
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
    members: Members,
    interrupts: &'a Interrupts,
    /// The first signal that was passed on, and when.
    interruption: Option<(Signal, Instant)>,
    limits: Option<Limits>,
    started: Instant,
    overdue: Option<Ending>,
}

impl<'a> Group<'a> {
    /// `files` are the run's, to be deleted if this process is killed.
    pub fn new(
        files: &Path,
        interrupts: &'a Interrupts,
        limits: Option<Limits>,
    ) -> io::Result<Self> {
        let members = Members::new(files)?;
        interrupts.hold(true);
        Ok(Self {
            members,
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
            self.members.kill();
        }
    }

    fn pass_on_interrupts(&mut self) {
        if let Some(signal) = self.interrupts.take() {
            self.interruption.get_or_insert((signal, Instant::now()));
            self.members.ask(signal);
        } else if self.interruption.is_some_and(|(_, at)| at.elapsed() > INTERRUPT_GRACE) {
            self.members.kill();
        }
    }

    /// Asks what has outlived the command to end.
    fn wind_down(&mut self) {
        if !matches!(self.interruption, Some((Signal::Terminate, _))) {
            self.members.ask(Signal::Terminate);
        }
    }

    /// How long that may take. On Windows the command can end before its Ctrl-C is noticed here.
    fn grace(&self) -> Duration {
        if self.interruption.is_some() { INTERRUPT_GRACE } else { LEFTOVER_GRACE }
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        self.members.kill();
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
    command.stderr(input.try_clone()?).stdout(input);
    let mut child = match &group {
        Some(group) => group.members.spawn(&mut command).map_err(|it| not_started(&command, it)),
        None => spawn(&mut command),
    }?;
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
        let grace = group.as_deref().map_or(LEFTOVER_GRACE, Group::grace);
        let left = ended.map_or(TICK, |(_, at)| grace.saturating_sub(at.elapsed()));
        match events.recv_timeout(left.min(TICK)) {
            Ok(Event::Output(bytes)) => {
                last_output = Instant::now();
                sink(&bytes)?;
            }
            Ok(Event::Exited(status)) => {
                if let Some(group) = &mut group {
                    group.wind_down();
                }
                ended = Some((status?, Instant::now()));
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
    let mut command = Command::new(program(words.first().map_or("", String::as_str)));
    command.args(words.iter().skip(1));
    command
}

/// By itself Windows would find only `npm.exe` for `npm`, and not `npm.cmd`.
fn program(name: &str) -> OsString {
    // As in cmd, the current folder comes first, so that `gradlew` is the project's.
    let find = || which::which(Path::new(".").join(name)).or_else(|_| which::which(name)).ok();
    let found = cfg!(windows).then(find).flatten();
    found.map_or_else(|| name.into(), OsString::from)
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn().map_err(|error| not_started(command, error))
}

fn not_started(command: &Command, error: io::Error) -> io::Error {
    let program = command.get_program().display();
    io::Error::new(error.kind(), format!("{program} could not be started: {error}"))
}

/// As a shell gives it: death by a signal is 128 and the signal's number.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
