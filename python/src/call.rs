//! The boundary of every call: it releases the GIL, hears Ctrl-C, reports progress, and turns failures into exceptions.

use bequest::error::{Error, Result};
use bequest::invalid;
use bequest::sim::{self, Request, environment};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// A long call returns to Python this often.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The library's messages use the names of its C interface.
const PYTHON_NAMES: [(&str, &str); 10] = [
    ("Use a leftapply function for a general matrix, or loosen", "Correct it, or loosen"),
    ("setQuESTValidationEpsilon", "QUEST_DEFAULT_VALIDATION_EPSILON"),
    (" setQuregToRenormalized would rescale them.", ""),
    (" Call startRecordingQureg first.", ""),
    ("Call startRecordingQureg before applying the gates", "Apply the gates in `with state.recording():`"),
    ("stopRecordingQureg", "the recording's end"),
    ("PauliStrSum", "PauliSum"),
    ("SparseMatr ", "sparse matrix "),
    ("QuEST environment", "environment"),
    ("Qureg", "state"),
];

/// A thread's call in progress.
struct Watch {
    next_poll: Instant,
    /// The fraction of the call's gates that has been queued.
    queued: f64,
    /// The fractions between which the running batch of gates lies, and how much of it is done.
    batch: Option<(f64, f64, f64)>,
    /// What a signal handler or a progress callback raised.
    raised: Option<PyErr>,
}

thread_local! {
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
    static IS_POLLING: Cell<bool> = const { Cell::new(false) };
}

pub fn call<T: Send>(py: Python, body: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    if IS_POLLING.get() {
        return Err(PyRuntimeError::new_err("A progress callback or a signal handler cannot use the simulator."));
    }
    WATCH.set(Some(Watch { next_poll: Instant::now() + POLL_INTERVAL, queued: 1.0, batch: None, raised: None }));
    let result = py.detach(|| catch_unwind(AssertUnwindSafe(body)));
    if let Some(raised) = WATCH.take().and_then(|watch| watch.raised) {
        return Err(raised);
    }
    result.unwrap_or_else(|_| Err(panicked())).map_err(exception)
}

pub fn panicked() -> Error {
    Error::Internal("a call panicked, and gave the reason on standard error".into())
}

pub fn exception(error: Error) -> PyErr {
    let message = PYTHON_NAMES.iter().fold(error.to_string(), |message, (c, python)| message.replace(c, python));
    match error {
        Error::Invalid(_) => PyValueError::new_err(message),
        Error::Io(_) => PyOSError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Starts the library at its first use, not at import, so that a process which only forks workers leaves them the GPU.
/// Returns the deployment to ask for.
pub fn start(gpu: Option<bool>) -> Result<Request> {
    static STARTED_BY: OnceLock<u32> = OnceLock::new();
    let environment = environment::current().or_else(|_| {
        sim::watch_sweeps(hear_sweep);
        let request = Request { gpu: gpu.filter(|&is_demanded| is_demanded), ..Request::AUTO };
        // Another thread may have come first.
        environment::init(request).or_else(|error| environment::current().map_err(|_| error))
    })?;
    if gpu == Some(true) && !environment.deployment.gpu {
        return Err(Error::Device("A GPU was demanded, but there is no usable one, or QUEST_GPU is off.".into()));
    }
    // A GPU's driver does not survive a fork.
    let is_forked = *STARTED_BY.get_or_init(std::process::id) != std::process::id();
    Ok(Request { gpu: gpu.or(is_forked.then_some(false)), ..Request::AUTO })
}

/// Hears what fraction of a program has been queued.
pub fn hear_program(queued: f64) -> Result<()> {
    poll(|watch| {
        watch.queued = queued;
        watch.batch.map_or(queued, |(_, end, _)| end)
    })
}

/// Hears what fraction of a batch of queued gates has run.
fn hear_sweep(done: f64) -> Result<()> {
    poll(|watch| {
        let (start, end) = match watch.batch {
            Some((start, end, before)) if done > before => (start, end),
            finished => (finished.map_or(0.0, |(_, end, _)| end), watch.queued),
        };
        watch.batch = Some((start, end, done));
        start + (end - start) * done
    })
}

/// Lets Python run its signal handlers and the progress callback, if that is due. `update` gives the fraction done.
fn poll(update: impl FnOnce(&mut Watch) -> f64) -> Result<()> {
    WATCH.with_borrow_mut(|watch| {
        let Some(watch) = watch else { return Ok(()) };
        let fraction = update(watch);
        if Instant::now() < watch.next_poll {
            return Ok(());
        }
        IS_POLLING.set(true);
        let heard = Python::try_attach(|py| {
            py.check_signals()?;
            py.import("bequest._progress")?.call_method1("report", (fraction,)).map(drop)
        });
        IS_POLLING.set(false);
        watch.next_poll = Instant::now() + POLL_INTERVAL;
        let Some(Err(raised)) = heard else { return Ok(()) };
        watch.raised = Some(raised);
        Err(invalid!("The run was interrupted."))
    })
}
