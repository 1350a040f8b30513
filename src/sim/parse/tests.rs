use super::*;
use crate::precision::Real;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::path::PathBuf;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/hamiltonians").join(name)
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(sample(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries.filter(|path| path.is_file()).collect();
    files.sort();
    files
}

fn parse(text: &str) -> Result<ParsedSum> {
    sum_from_bytes(text.as_bytes(), QubitZero::Rightmost)
}

#[test]
fn every_way_of_saving_a_sum_reads_the_same() {
    let coefficients = [(0.5, 0.0), (-0.25, 0.0), (1.5, 0.0), (0.125, 0.75), (-2.0, 0.0), (0.001, 0.0)];
    let expected = ParsedSum {
        strings: [0x53, 0x28, 0xcc, 0x6c, 0x03, 0x00].map(Paulis).into(),
        coefficients: coefficients.map(|(re, im)| Amp::new(re, im)).into(),
    };
    let files = [files_in(""), files_in("layouts")].concat();
    assert!(files.len() >= 34);
    for path in files {
        assert_eq!(sum_from_file(&path, QubitZero::Rightmost).unwrap(), expected, "{path:?}");
    }
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_cause() {
    let causes = [
        ("65_qubits_line1", "maximum of 64"),
        ("decimal_comma_line3", "comma"),
        ("empty", "is empty"),
        ("inf_line5", "not a finite number"),
        ("nan_line5", "not a finite number"),
        ("no_coefficient_line3", "number is missing"),
        ("no_paulis_line6", "no Paulis"),
        ("overflow_1e400_line2", "exceeds the range"),
        ("typo_in_wide_spaced_row_line2", "'l' is not a Pauli"),
        ("unequal_rows_line4", "3 Paulis are inconsistent with the 4 on line 1"),
        ("unknown_pauli_line2", "'W' is not a Pauli"),
    ];
    assert_eq!(files_in("refuse").len(), causes.len());
    for (name, cause) in causes {
        let message =
            sum_from_file(&sample(&format!("refuse/{name}.txt")), QubitZero::Rightmost).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        assert!(name.split_once("_line").is_none_or(|(_, n)| message.contains(&format!("line {n},"))), "{message}");
    }
}

#[test]
fn ambiguous_files_are_refused_with_the_cause() {
    for path in files_in("ambiguous") {
        let message = sum_from_file(&path, QubitZero::Rightmost).unwrap_err().to_string();
        let cause = if path.ends_with("same_site_twice.txt") { "qubit 0 appears twice" } else { "letters and digits" };
        assert!(message.contains("line 1,") && message.contains(cause), "{message}");
    }
}

#[test]
fn what_other_tools_print_is_read() {
    let expected = parse("0.5 XIZ\n-2 IYI\n0.25+1i III").unwrap();
    for text in [
        "QubitOperator:\n0.5 [Z0 X2] +\n-2.0 [Y1] +\n(0.25+1j) []",
        "{((0, 'Z'), (2, 'X')): 0.5, ((1, 'Y'),): -2, (): (0.25+1j)}",
        "SparsePauliOp(['XIZ', 'IYI', 'III'],\n              coeffs=[ 0.5 +0.j, -2.  +0.j,\n  0.25+1.j])",
        "[('XIZ', np.complex128(0.5+0j)), ('IYI', (-2+0j)), ('III', (0.25+1j))]",
        "H = SparsePauliOp.from_list([\n  (\"XIZ\", 0.5),\n  (\"IYI\", -2),\n  (\"III\", 0.25+1j),\n])",
        "[('ZX', [0, 2], (0.5+0j)), ('Y', [1], (-2+0j)), ('', [], (0.25+1j))]",
        "<SparseObservable with 3 terms on 3 qubits: (0.5+0j)(X_2 Z_0) + (-2+0j)(Y_1) + (0.25+1j)()>",
        "SummedOp([\n  0.5 * XIZ,\n  -2.0 * IYI,\n  (0.25+1j) * III\n])",
        "0.5 * (Z(0) @ X(2)) + -2.0 * Y(1) + (0.25+1j) * I([0, 1, 2])",
        "(\n    0.5 * (Z(0) @ X(2))\n  + -2 * Y(1)\n  + (0.25+1j) * I()\n)",
        "0.5 * Z(0) @ X(2)\n+ -2.0 * Y(1)\n+ (0.25+1j) * I",
        "  (0.5) [Z0 X2]\n+ (-2) [Y1]\n+ ((0.25+1j)) [I0]",
        "(0.5*(PauliZ(wires=[0]) @ PauliX(wires=[2]))) + (-2*(PauliY(wires=[1]))) + ((0.25+1j)*(Identity(wires=[0])))",
        "0.500*Z(q(0))*X(q(2))-2.000*Y(q(1))+(0.250+1.000j)*I",
        "(0.5,0) Z 0 X 2\n(-2,0) Y 1\n(0.25,1) I",
        "[0.5+0j] XIZ\n[-2+0j] IYI\n[0.25+1j] III",
        "{\n  \"XIZ\": 0.5,\n  \"IYI\": -2,\n  \"III\": \"0.25+1j\"\n}",
        "Heisenberg XY chain, 3 sites\nJ = 1.0\n-----\n\"label\",\"weight\"\n\"XIZ\",\"0,5\"\nIYI,-2\n,\nIII,0.25+1j",
        "3 qubits\nH = 0.5Z_0 X_{2} - 2 Y1\n0.25+1j",
        "0.5,X,I,Z\n-2\t0\t2\t0\nI 0 0.25+1j",
        "X I Z 0,5\nY1;-2\n0,25+1i III",
        "0.5\nXIZ\n-2\nIYI\n0.25+1j\nIII",
    ] {
        assert_eq!(parse(text).map_err(|error| error.to_string()).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn short_forms_mean_what_their_writers_do() {
    for (text, plain) in [
        ("0.5 Z0Z1", "0.5 ZZ"),
        ("X(0) - Z(1) + 0.5", "1 IX\n-1 ZI\n0.5 II"),
        ("XX + YY", "1 XX\n1 YY"),
        ("X 1\nZ 2", "1 X\n2 Z"),
        ("1,1103\n2,0220", "1 XXIZ\n2 IYYI"),
        ("1,500;ZI\n2;IZ", "1.5 ZI\n2 IZ"),
        ("1 2 3", "1 YZ"),
        (".1i Zy1i", ".1i ZYXI"),
        (".1I 3 Y X 0", ".1i ZYXI"),
        (".1J   Zy   1 I  ", ".1i ZYXI"),
        ("-1.5E-15  -   5.123E-30i  0", "-1.5E-15-5.123E-30i I"),
    ] {
        assert_eq!(parse(text).map_err(|error| error.to_string()), Ok(parse(plain).unwrap()), "{text}");
    }
}

#[test]
fn text_that_could_be_misread_is_refused() {
    let alone = ["X", "1", "a X", "-1 H", "0 .3", "1 23456", "0.5IXY", "1 + 2 XX", "1e XX", "(1 X", "1i+2 X", "1 Z64"];
    let brackets = ["0.5 * (X0 + Z1)", "(X0 + Z1) * 2", "-(X0 + Z1)", "2 * (\n1 X0\n+ 1 Z1\n)", "0.5 [X0] +"];
    let columns = ["XX,0,1\nYY,1,2", "0,5,XX\n1,5,YY", "0.5 -0.25 Z0", "0.5,Z0,0.25", "0.5 Z0 -0.25", "1 0.5 XX"];
    let lists = ["SparsePauliOp(['X', 'Y', 'Z'], coeffs=[1.+0.j, ..., 2.+0.j])", "['X', 'Y', 'Z'], [1., 2.]"];
    for text in [&alone[..], &brackets, &columns, &lists].concat() {
        assert!(parse(text).is_err_and(|error| error.to_string().contains("Could not interpret")), "{text:?}");
    }
    for first in ["0.5 XXWZ", "XXWZ 0.5", "O.5 XXIZ", "alpha XXIZ", "XXIZ nan", "0.5 XXIZ eV", "XXIZ", "4", "1 X"] {
        assert!(parse(&format!("{first}\n1 ZZZZ")).is_err(), "{first:?}");
    }
    for first in ["J Z0 Z1", "0.5 Z0 W1", "6", "0.5 X", "gamma * X(0)", "Z0 Z1", "0.5 X(a)"] {
        assert!(parse(&format!("{first}\n1 Z2 Z3")).is_err(), "{first:?}");
    }
    assert!(parse("1 X\u{2028}2 YY").is_err());
}

#[test]
fn a_reversed_sum_starts_at_qubit_zero() {
    assert_eq!(sum_from_bytes(b"1 XYZI", QubitZero::Leftmost).unwrap(), parse("1 IZYX").unwrap());
    assert_eq!(sum_from_bytes(b"1 X0 Z2", QubitZero::Leftmost).unwrap(), parse("1 ZIX").unwrap());
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn these into a long fuzzing run.
fn seeded() -> ProptestConfig {
    use proptest::test_runner::RngSeed;
    let config = ProptestConfig { failure_persistence: None, ..Default::default() };
    ProptestConfig {
        rng_seed: if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed },
        ..config
    }
}

fn written(sum: &ParsedSum, space: &str, line_break: &str) -> String {
    let line = |(value, paulis): (&Amp, &Paulis)| {
        let letters: String = (0..64).rev().map(|qubit| ['I', 'X', 'Y', 'Z'][paulis.code_at(qubit)]).collect();
        format!("{:e}{space}{:+}j{space}{letters}{line_break}", value.re, value.im)
    };
    sum.coefficients.iter().zip(&sum.strings).map(line).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn fuzz_written_sums_read_back_exactly(
        terms in prop::collection::vec(any::<(Real, Real, u128)>(), 1..6),
        space in select(&[" ", "\t", "\u{a0} "][..]),
        line_break in select(&["\n", "\r", "\r\n", " # note\n\n"][..]),
    ) {
        let (coefficients, strings) = terms.into_iter().map(|(re, im, codes)| (Amp::new(re, im), Paulis(codes))).unzip();
        let sum = ParsedSum { strings, coefficients };
        prop_assert_eq!(parse(&written(&sum, space, line_break)).unwrap(), sum);
    }

    #[test]
    fn fuzz_damaged_files_give_a_finite_sum_or_a_short_error(
        mut bytes in select([files_in(""), files_in("layouts")].concat().iter().map(|path| std::fs::read(path).unwrap()).collect::<Vec<_>>()),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, "[-+.,eEdDijIXZ0-9()*;\\[\\]# \t\r\n−]{0,4}|(?s:.)"), 1..5),
        stray in any::<Option<(Index, u8)>>(),
    ) {
        for (at, removed, inserted) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), inserted.bytes());
        }
        if let Some((at, byte)) = stray {
            *at.get_mut(&mut bytes) = byte;
        }
        match sum_from_bytes(&bytes, QubitZero::Rightmost) {
            Ok(sum) => {
                prop_assert!(sum.coefficients.iter().all(|value| value.is_finite()));
                prop_assert_eq!(parse(&written(&sum, " ", "\n")).unwrap(), sum);
            }
            Err(error) => {
                let message = error.to_string();
                prop_assert!(message.contains(" line") && message.len() < 1500 && !message.contains('\0'), "{message}");
            }
        }
    }
}
