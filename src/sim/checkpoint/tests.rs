use super::*;
use crate::device::Fill;
use crate::precision::{C64, Real};
use crate::sim::{Dimensions, environment};
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/checkpoints").join(name)
}

fn start() {
    // Another test may have started it.
    let _ = environment::init(Request { gpu: Some(false), distributed: Some(false), threaded: None });
}

fn filled(num_qubits: u32, is_density: bool, fill: Fill) -> Register {
    start();
    let mut register = Register::new(Dimensions { num_qubits, is_density }, Request::AUTO).unwrap();
    register.overwrite("a test", |state| state.fill(&fill)).unwrap();
    register
}

fn amplitudes(register: &mut Register) -> Vec<Amp> {
    let mut amps = vec![Amp::ZERO; register.dimensions().num_amps() as usize];
    register.read(|state| state.get(0, &mut amps)).unwrap();
    amps
}

fn refusal(path: &Path) -> String {
    start();
    load(path).err().expect("the file is refused").to_string()
}

/// Every sample holds these, a matrix column by column.
fn sample_amplitudes() -> Vec<Amp> {
    (0..16_u8).map(Real::from).map(|k| Amp::new(k + 0.5, -k / 4.0)).collect()
}

#[test]
fn version_1_and_numpy_files_load() {
    start();
    let names = fs::read_dir(sample("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| !name.starts_with("refuse")).collect();
    assert!(names.len() >= 11);
    for name in names {
        let mut register = load(&sample(&name)).unwrap();
        assert_eq!(register.is_density(), name.contains("matrix"), "{name}");
        // A file with no imaginary parts holds the whole part of each real one, less 8 if it can be negative.
        let real = |amp: Amp| Amp::from(amp.re.floor() - if name.contains("unsigned") { 0.0 } else { 8.0 });
        let expected =
            sample_amplitudes().into_iter().map(|amp| if name.starts_with("real") { real(amp) } else { amp });
        assert!(amplitudes(&mut register).into_iter().eq(expected), "{name}");
    }
}

/// NumPy opens the samples, so it opens what we save.
#[test]
fn saved_files_equal_the_version_1_samples() {
    let folder = tempfile::tempdir().unwrap();
    for (kind, num_qubits, is_density) in [("vector", 4, false), ("matrix", 2, true)] {
        let name = format!("version1_{kind}{}.npy", if size_of::<Real>() == 4 { "_single" } else { "" });
        let mut register = filled(num_qubits, is_density, Fill::Ramp { first: 0 });
        register.overwrite("a test", |state| state.set(0, &sample_amplitudes())).unwrap();
        save(&mut register, &folder.path().join(&name)).unwrap();
        assert_eq!(fs::read(folder.path().join(&name)).unwrap(), fs::read(sample(&name)).unwrap());
    }
}

#[test]
fn states_of_several_chunks_come_back_exactly() {
    let folder = tempfile::tempdir().unwrap();
    for (num_qubits, is_density) in [(1, false), (CHUNK_QUBITS + 1, false), (CHUNK_QUBITS / 2 + 1, true)] {
        let mut register = filled(num_qubits, is_density, Fill::Ramp { first: 0 });
        save(&mut register, &folder.path().join("state")).unwrap();
        let mut loaded = load(&folder.path().join("state")).unwrap();
        assert_eq!(loaded.dimensions(), register.dimensions());
        assert!(amplitudes(&mut loaded) == amplitudes(&mut register));
    }
}

#[test]
fn other_files_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("old.bp")).unwrap();
    for (path, cause) in [
        (sample("refuse_half.npy"), "'<f2', which cannot be read"),
        (sample("refuse_length.npy"), "shape [6]"),
        (sample("refuse_oblong.npy"), "shape [2, 8]"),
        (sample("refuse_archive.npz"), "numpy.savez"),
        (sample("refuse_objects.npy"), "plain array"),
        (sample("../hamiltonians/clean.txt"), "not a checkpoint"),
        (sample("absent"), "could not be opened"),
        (folder.path().join("old.bp"), "ADIOS2"),
        (folder.path().into(), "directory"),
    ] {
        assert!(refusal(&path).contains(cause), "{}", refusal(&path));
    }
}

#[test]
fn every_truncation_and_every_altered_byte_is_an_error() {
    let (whole, file) = (fs::read(sample("version1_matrix.npy")).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let refusal_of = |bytes: &[u8]| {
        file.as_file().write_all_at(bytes, 0).and_then(|()| file.as_file().set_len(bytes.len() as u64)).unwrap();
        refusal(file.path())
    };
    for at in 0..whole.len() {
        assert!(refusal_of(&whole[..at]).contains("truncated"), "{at}");
        let mut altered = whole.clone();
        altered[at] ^= 1 << (at % 8);
        assert!(refusal_of(&altered).starts_with("The file"), "{at}");
    }
    assert!(refusal_of(&[&whole[..], b"\n"].concat()).contains("damaged"));
}

#[test]
fn only_a_writable_regular_file_is_replaced_and_it_keeps_its_mode_and_links() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    let mut register = filled(2, false, Fill::Ramp { first: 0 });
    assert!(save(&mut register, folder.path()).unwrap_err().to_string().contains("directory"));
    assert!(save(&mut register, Path::new("")).unwrap_err().to_string().contains("could not be opened"));
    fs::write(&file, "old").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o440)).unwrap();
    assert!(save(&mut register, &link).unwrap_err().to_string().contains("read-only"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o660)).unwrap();
    save(&mut register, &link).unwrap();
    assert!(link.is_symlink() && load(&file).is_ok());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o660);
}

#[test]
fn a_dangling_link_is_followed_and_a_loop_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("runs")).unwrap();
    for (link, target) in [("latest", "runs/next"), ("runs/next", "../state.npy"), ("loop", "loop")] {
        std::os::unix::fs::symlink(target, path(link)).unwrap();
    }
    let mut register = filled(2, false, Fill::Ramp { first: 0 });
    save(&mut register, &path("latest")).unwrap();
    assert!(path("latest").is_symlink() && path("runs/next").is_symlink() && load(&path("state.npy")).is_ok());
    for name in ["loop", "absent/state.npy", "absent/"] {
        assert!(matches!(save(&mut register, &path(name)), Err(Error::Io(_))), "{name}");
        assert!(matches!(load(&path(name)), Err(Error::Io(_))), "{name}");
    }
}

#[test]
fn ranks_write_whole_pages_of_their_own_and_leave_at_most_a_page() {
    for (num_qubits, number) in (0..20).flat_map(|num_qubits| (0..4).map(move |number| (num_qubits, number))) {
        let share = Share { number, num_shares: 4, num_qubits };
        let (all, own) = (share.indices(), share.own_pages());
        assert!(all.start <= own.start && own.start <= own.end && own.end <= all.end);
        assert!(
            own.is_empty() || [own.start, own.end].iter().all(|&index| offset_of(index).is_multiple_of(PAGE_BYTES))
        );
        assert!(((all.end - all.start) - (own.end - own.start)) * AMP_BYTES <= PAGE_BYTES);
    }
}

#[test]
fn a_shared_file_is_not_locked_and_is_removed_only_once_abandoned() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("state.npy");
    let live = Staged::beside(&target, true).unwrap();
    assert!(File::open(live.path()).unwrap().try_lock().is_ok());
    // Copies have no lock, like the files of a save that was killed.
    for path in fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>() {
        fs::copy(&path, path.to_str().unwrap().replace(".partial", "-killed.partial")).unwrap();
    }
    drop(Staged::beside(&target, false).unwrap());
    live.commit().unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

/// The path to save to, if this process was started by [`rerun`].
fn child_path() -> Option<PathBuf> {
    std::env::var_os("CHECKPOINT_TEST_PATH").map(PathBuf::from)
}

/// Runs the current test again in a process of its own, after the shell commands `setup`.
fn rerun(setup: &str, path: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup} exec \"$@\""), "sh"]).arg(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    command.env("CHECKPOINT_TEST_PATH", path).stdout(Stdio::piped());
    command
}

fn assert_passes(mut child: Command) {
    let output = child.output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

#[test]
fn a_hundred_kills_in_mid_save_lose_no_checkpoint() {
    let states = [1.0, 2.0].map(|value| filled(15, false, Fill::Constant(C64::from(value))));
    let mut states = Vec::from(states);
    if let Some(path) = child_path() {
        println!("saving");
        // Bounded, in case the parent dies first.
        return (0..1000).for_each(|round| save(&mut states[round % 2], &path).unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.npy");
    let files = || fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let expected: Vec<_> = states.iter_mut().map(amplitudes).collect();
    save(&mut states[0], &path).unwrap();
    let mut kills_in_mid_save = 0;
    for attempt in 0..2000 {
        let before = files();
        let mut child = rerun("", &path).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).lines().find(|line| line.as_ref().unwrap().ends_with("saving"));
        std::thread::sleep(Duration::from_micros(attempt * 397 % 8000));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(expected.contains(&amplitudes(&mut load(&path).unwrap())));
        kills_in_mid_save += usize::from(files().iter().any(|file| !before.contains(file)));
        if kills_in_mid_save == 100 {
            save(&mut states[0], &path).unwrap();
            return assert_eq!(files().iter().filter(|file| file.metadata().unwrap().len() > 0).count(), 1);
        }
    }
    panic!("only {kills_in_mid_save} kills met a save");
}

#[test]
fn a_full_disk_leaves_the_old_file_and_the_register_whole() {
    if let Some(path) = child_path() {
        let mut register = filled(18, false, Fill::Ramp { first: 0 });
        let before = amplitudes(&mut register);
        assert!(save(&mut register, &path).unwrap_err().to_string().contains("earlier file there is intact"));
        return assert!(amplitudes(&mut register) == before);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.npy");
    fs::write(&path, "old").unwrap();
    // A limit on the size of files fails a write part-way, as a full disk does, and needs no privilege.
    assert_passes(rerun("trap '' XFSZ; ulimit -f 1000;", &path));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn saving_and_loading_need_little_memory_beyond_the_register() {
    let Some(path) = child_path() else {
        let folder = tempfile::tempdir().unwrap();
        return assert_passes(rerun("", &folder.path().join("state.npy")));
    };
    let peak_kibibytes = || -> u64 {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    let mut register = filled(22, false, Fill::Ramp { first: 0 });
    let before = peak_kibibytes();
    save(&mut register, &path).unwrap();
    drop(register);
    load(&path).unwrap();
    assert!(peak_kibibytes() - before < 16 << 10, "{before} KiB rose to {}", peak_kibibytes());
}
