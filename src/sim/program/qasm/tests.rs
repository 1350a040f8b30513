//! The language. tests/programs checks each gate's matrix.

use crate::error::{Error, Result};
use crate::invalid;
use crate::sim::program::Program;
use crate::sim::program::tests::register;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use std::fs;

const VERSION_2: &str = include_str!("../../../../tests/data/qasm/version2.qasm");
const VERSION_3: &str = include_str!("../../../../tests/data/qasm/version3.qasm");

/// The bits, lowest first, of a program whose shots all agree. Each input is 3.
fn bits_of(program: Result<Program>) -> Result<String> {
    let program = program?;
    let (mut register, inputs) =
        (register(program.num_qubits().max(1) as i32, false), vec![3.0; program.num_parameters()]);
    let shots = register.sample_program(&program, &inputs, 20, &mut |_| Ok(()))?;
    let shot = register.run(&program, &inputs, &mut |_| Ok(()))?;
    assert_eq!(shots, shot.repeat(20));
    Ok(shot.iter().map(u8::to_string).collect())
}

#[track_caller]
fn assert_gives(text: &str, bits: &str) {
    assert_eq!(
        bits_of(Program::from_qasm(text)).map_err(|error| error.to_string()).as_deref(),
        Ok(bits),
        "{text:.300}"
    );
}

#[track_caller]
fn assert_refused(text: &str, phrase: &str) {
    let message =
        bits_of(Program::from_qasm(text)).map_or_else(|error| error.to_string(), |bits| format!("gave {bits}"));
    assert!(message.contains(phrase), "{text:.300}\n{message}");
}

#[test]
fn every_statement_runs_however_the_file_was_saved() {
    for (text, bits) in [(VERSION_2, "1011"), (VERSION_3, "11011")] {
        let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let latin = [b"// caf\xe9\n", text.as_bytes()].concat();
        let respelt = [text.replace('\n', "\r\n"), text.replace('\n', "\r"), text.replace(' ', "\u{a0}\t")];
        for bytes in respelt.map(String::into_bytes).into_iter().chain([text.into(), wide, latin]) {
            assert_eq!(bits_of(Program::from_qasm_bytes(&bytes)).unwrap(), bits);
        }
    }
}

#[test]
fn expressions_have_their_values() {
    for truth in [
        "1 + 2 * 3 == 7 && -2 ** 2 == -4 && 2 ** 3 ** 2 == 512 && 2 ** -1 == 0.5 && 7 - 2 - 1 == 4",
        "7 / 2 == 3 && float(7 / 2) == 3.5 && 7 % 4 == 3 && mod(7, 4) == 3 && pow(2, 10) == 1_024",
        "0xfe+1 == 255 && 0o17 == 15 && 1e3 == 1000 && .5 == 5.E-1 && τ == 2 * π && log(euler) == 1",
        "c == 6 && c == \"0110\" && c != 22 && c > 5 && c && !c[0] && c[1] && c[-2] && c[n - 1]",
        "~c == 9 && c << 2 == 8 && c >> 1 == 3 && (c & 3 | 8 ^ 1) == 11 && ~c[0] == 1 && ~(c & 2) == 13",
        "rotl(c, 2) == 9 && rotr(c, 1) == 3 && popcount(c) == 2 && c[1:3] == 3 && c[3:-1:1] == 6 && c[{2, 0}] == 1",
        "int[3](c) == -2 && uint[2](c) == 2 && bool(c) == true && int(2.9) == 2 && n[1] && !n[2]",
        "abs(-n) == 3 && floor(2.5) == 2 && ceiling(2.5) == 3 && abs(angle(-pi / 2) - 3 * pi / 2) < 1e-15",
        "true || 1 / (n - 3) == 1",
    ] {
        assert_gives(&format!("input int n; bit r; bit[4] c = \"01_10\"; r = {truth};"), "10110");
    }
}

#[test]
fn statements_have_their_effects() {
    for (text, bits) in [
        ("bit[3] c; uint[2] u = 3; u += 2; u[1] = true; c = u; c <<= 1;", "011"),
        ("bit[4] c; for int i in [3:-2:0] c[i] = 1;", "0101"),
        ("bit[3] c = 5; bit[3] d; int i; for bit b in c { d[i] = !b; i += 1; }", "101010"),
        ("bit[3] c; for i in [1:0] c = 7; for float f in {1/2} c[0] = f == 0.5;", "100"),
        ("bit[3] c = 3; c[1:2] = c[0:1];", "111"),
        ("bit r; for int i in [0:1] { bit inner; r = inner; inner = 1; }", "01"),
        ("bit[2] c; int x = 1; { int x = 2; c[0] = x == 2; } c[1] = x == 1;", "11"),
        ("bit[2] c; if (c == 1) c = 1; else if (c == 0) c = 2; else c = 3;", "01"),
        ("bit[2] c; x $2; c[0] = measure $2; c[1] = measure $0;", "10"),
        ("qubit x[2]; bit c[2]; x x[1]; measure x -> c;", "01"),
        ("qubit a; qubit[2] b; x a; cnot a, b; bit[2] c = measure b;", "11"),
        ("gate x a { } qubit q; x q; bit c = measure q;", "0"),
        ("qubit q; h q; ctrl @ gphase(pi) q; gphase(1) q; h q; bit c = measure q;", "1"),
        ("#pragma braket verbatim\nqubit q; box { rx(2 * pi * (1/2)) q; } bit c = measure q;", "1"),
        ("OPENQASM 2.0; gate box a { x a; } qreg bit[1]; creg for[1]; box bit; measure bit -> for;", "1"),
        (
            "include \"qelib1.inc\"; opaque delay(t) a; qreg q[1]; creg c[1]; delay(1) q; rx(pi*2^200/2^200) q; measure q->c;",
            "1",
        ),
    ] {
        assert_gives(text, bits);
    }
}

#[test]
fn a_register_may_be_wider_than_a_number() {
    let (value, rest) = ("680564733841876926926749214863536422912", "0".repeat(129));
    let text = format!("bit[130] c = {value}; bit r = c == {value} && c != 0 && c; c = c[129:-1:0];");
    assert_gives(&text, &format!("1{rest}1"));
}

#[test]
fn an_error_gives_its_place_and_cause() {
    for (text, phrase) in [
        ("h q[0]\r\nx q[1];", "line 3, column 1: Expected ',' or ';', but found 'x'."),
        ("/* é */ h q[2];", "line 2, column 13: The index 2 is out of range for a register of size 2."),
        ("  inv @ hh q;", "line 2, column 9: The gate 'hh' is not defined."),
        ("rx(1 + 1/0) q;", "line 2, column 4: An expression divides by zero."),
        ("for int i in [0:2]\n  x q[i];", "line 3, column 3: The index 2 is out of range"),
        ("c = measure q;\nrx(1 / c[0]) q;", "line 3, column 1: An expression divides by zero."),
        ("cx q[0], q[0];", "The same qubit is given twice"),
        ("cx q[0];", "takes 2 qubits here, but was given 1"),
        ("rx q;", "takes 1 angle here, but was given 0"),
        ("rx(1e999) q;", "is too large"),
        ("rx(t) q;", "The name 't' is not declared"),
        ("qubit[3] r; cx q, r;", "different sizes, 2 and 3"),
        ("measure q -> c[0];", "different numbers of qubits and bits"),
        ("c = \"101\";", "3 bits cannot be assigned to 2"),
        ("x c;", "'c' stands where a qubit must"),
        ("qubit q;", "already declared"),
        ("gate g a { g a; }", "The gate 'g' is not defined"),
        ("gate g a { x q; }", "cannot use 'q'"),
        ("gate g a { reset a; }", "'reset' cannot stand in a gate's definition"),
        ("opaque o a; gate g a { o a; } g q;", "The gate 'o' is opaque"),
        ("x $0;", "cannot use physical ones"),
        ("OPENQASM 3;", "must be the first statement"),
        ("/* x q;", "a comment that is never closed"),
        ("if (c) { x q;", "Expected '}', but found the end of the text"),
        ("break;", "must stand in a loop"),
        ("include \"other.inc\";", "not read from a file"),
        ("def f() {}", "'def' is not supported"),
        ("array[int, 2] a;", "'array' is not supported"),
        ("input duration d;", "'duration' is not supported"),
        ("defcal x $0 {}", "'defcal' is not supported"),
        ("#pragma braket noise bit_flip(0.1) q[0]", "'pragma braket noise' is not supported"),
    ] {
        assert_refused(&format!("qubit[2] q; bit[2] c;\n{text}"), phrase);
    }
    assert_refused("// nothing", "no OpenQASM statement");
}

#[test]
fn limits_are_above_real_use_and_refuse_at_once() {
    let doubling =
        |levels: usize| (0..levels).map(|i| format!("gate g{} a {{ g{i} a; g{i} a; }}", i + 1)).collect::<String>();
    let chain = |levels: usize| (0..levels).map(|i| format!("gate g{} a {{ g{i} a; }}", i + 1)).collect::<String>();
    let start = "qubit q; bit c; gate g0 a { x a; }";
    for text in [
        format!("{} g190 q;", chain(190)),
        format!("{} g0 q;", doubling(100)),
        "pow(999999999) @ g0 q;".into(),
        format!("rx({}pi{}) q;", "(".repeat(190), ")".repeat(190)),
        format!("{} x q;", "if (!c) ".repeat(190)),
        format!("{} x q;", "if (c) z q; else ".repeat(2000)),
        format!("input float t; rx(pi{}) q;", " + t - t".repeat(10_000)),
    ] {
        assert_gives(&format!("{start} {text} c = measure q;"), "1");
    }
    for text in [
        chain(300),
        format!("{} g100 q;", doubling(100)),
        format!("rx({}", "(-".repeat(100_000)),
        "{".repeat(100_000),
        "pow(1e12) @ x q;".into(),
        "qubit[4] r; pow(1e5) @ pow(1e5) @ c4x q, r[0], r[1], r[2], r[3];".into(),
        "for int i in [0:100000] for int j in [0:100000] x q;".into(),
        "while (true) x q;".into(),
        "qubit[1000000] r;".into(),
        "bit[4000000000] d;".into(),
    ] {
        assert_refused(&format!("{start} {text}"), "limit of");
    }
}

#[test]
fn includes_come_only_from_beside_the_file() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("inner");
    fs::create_dir(&folder).unwrap();
    for (name, text) in [("flip.inc", "gate flip a { x a; }"), ("bad.inc", "\n oops;"), ("../out.inc", "")] {
        fs::write(folder.join(name), text).unwrap();
    }
    std::os::unix::fs::symlink("../out.inc", folder.join("link.inc")).unwrap();
    let including = |name: &str| {
        fs::write(folder.join("main.qasm"), format!("include \"{name}\"; qubit q; flip q; bit c = measure q;"))
            .unwrap();
        bits_of(Program::from_qasm_file(&folder.join("main.qasm"))).unwrap_or_else(|error| error.to_string())
    };
    assert_eq!(including("flip.inc"), "1");
    for (name, phrase) in [
        ("bad.inc", "bad.inc\", line 2, column 2"),
        ("missing.inc", "main.qasm\", line 1, column 1: Cannot include"),
        ("../out.inc", "only a file in the folder"),
        (outer.path().join("out.inc").to_str().unwrap(), "only a file in the folder"),
        ("link.inc", "only a file in the folder"),
        ("main.qasm", "nest deeper than the limit"),
    ] {
        assert!(including(name).contains(phrase), "{}", including(name));
    }
}

#[test]
fn a_program_that_measures_nothing_can_measure_all() {
    let mut program = Program::from_qasm("bit c; qubit[2] q; x q[1]; end; x q[0];").unwrap();
    assert!(program.measure_all().unwrap() && !program.measure_all().unwrap());
    assert_eq!(bits_of(Ok(program)).unwrap(), "001");
}

fn words(text: &str) -> Vec<&str> {
    let mut lexer = super::Lexer::new(text, 0);
    std::iter::from_fn(|| Some(lexer.next_token().text).filter(|word| !word.is_empty())).collect()
}

fn any_word() -> impl Strategy<Value = &'static str> {
    let extremes = "0 - 126 65536 18446744073709551616 1e308 1e-320 $1 \"1\" << ** [ ] : rotr angle bool";
    select([words(VERSION_2), words(VERSION_3), words(extremes).repeat(5), vec![""; 50]].concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..ProptestConfig::default() })]

    /// The quick form of fuzz/.
    #[test]
    fn a_damaged_program_runs_or_is_refused_with_a_place(
        sample in select(&[VERSION_2, VERSION_3][..]),
        changes in prop::collection::vec((any::<Index>(), any_word()), 1..3),
    ) {
        let mut words = words(sample);
        for (place, word) in changes {
            *place.get_mut(&mut words) = word;
        }
        let result = Program::from_qasm(&words.join(" ")).and_then(|program| {
            let mut reports = 0..100;
            let progress = &mut |_| reports.next().map(drop).ok_or_else(|| invalid!("At line: too long."));
            match program.num_qubits() {
                ..=8 => register(8, false).sample_program(&program, &vec![0.5; program.num_parameters()], 3, progress),
                _ => Ok(Vec::new()),
            }
        });
        if let Err(error) = result {
            prop_assert!(matches!(&error, Error::Invalid(message) if message.starts_with("At line")), "{error}");
        }
    }
}
