//! Reports that show the elements of an operator or a register, in columns.

use super::{Style, memory_size};
use crate::error::Result;
use crate::precision::Amp;
use crate::sim::operators::{Form, Kind, Matrix, Operator};
use crate::sim::pauli::Paulis;
use crate::sim::sparse::SparseMatrix;
use crate::sim::{Deployment, Register, environment};
use crate::sys::memory;
use std::ops::Range;

const INDENT: &str = "    ";
const GAP: &str = "  ";
/// Roughly what a shown element costs, as a cell and then as text.
const BYTES_PER_CELL: u128 = 160;

/// Copies consecutive stored elements, from the given index.
type Fetch<'a> = dyn FnMut(u64, &mut [Amp]) -> Result<()> + 'a;

fn reading(elements: &[Amp]) -> impl FnMut(u64, &mut [Amp]) -> Result<()> {
    |start, into| {
        into.copy_from_slice(&elements[start as usize..][..into.len()]);
        Ok(())
    }
}

/// The rows or columns on either side of an ellipsis. If all fit, the second run is empty.
struct Shown([Range<u64>; 2]);

impl Shown {
    fn new(len: u64, most: u64) -> Self {
        Self(if len <= most { [0..len, len..len] } else { [0..most.div_ceil(2), len - most / 2..len] })
    }

    fn indices(&self) -> impl Iterator<Item = u64> + Clone + use<> {
        self.0.clone().into_iter().flatten()
    }

    fn len(&self) -> usize {
        self.0.iter().map(|run| (run.end - run.start) as usize).sum()
    }

    fn follows_ellipsis(&self, position: usize) -> bool {
        position as u64 == self.0[0].end
    }
}

/// The shown part of a matrix or a column.
struct Grid {
    rows: Shown,
    columns: Shown,
    /// Row by row.
    cells: Vec<String>,
    /// One above each column, or none.
    headings: Vec<String>,
    /// One after each row, or none.
    labels: Vec<String>,
    /// Each row starts further right than the last, to suggest a diagonal.
    slanted: bool,
}

impl Grid {
    fn read(style: &Style, [num_rows, num_columns]: [u64; 2], row_major: bool, read: &mut Fetch) -> Result<Self> {
        let (rows, columns) = (Shown::new(num_rows, style.max_rows), Shown::new(num_columns, style.max_columns));
        let (height, width) = (rows.len(), columns.len());
        memory::require((height * width) as u128 * BYTES_PER_CELL)?;
        let (outer, inner, stride) =
            if row_major { (&rows, &columns, num_columns) } else { (&columns, &rows, num_rows) };
        let mut stored = Vec::new();
        for line in outer.indices() {
            for run in inner.0.iter().filter(|run| !run.is_empty()) {
                let done = stored.len();
                stored.resize(done + (run.end - run.start) as usize, Amp::ZERO);
                read(line * stride + run.start, &mut stored[done..])?;
            }
        }
        let cell = |i: usize| style.complex(stored[if row_major { i } else { i % width * height + i / width }]);
        let cells = (0..stored.len()).map(cell).collect();
        Ok(Self { rows, columns, cells, headings: Vec::new(), labels: Vec::new(), slanted: false })
    }

    fn text(&self) -> Result<String> {
        let mut widths = vec![0; self.columns.len()];
        for row in self.cells.chunks(widths.len()).chain([&self.headings[..]]) {
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.len().max(*width));
        }
        let aligned = |row: &[String]| -> String {
            let lead = |c| if self.columns.follows_ellipsis(c) { "…  " } else { "" };
            row.iter()
                .zip(&widths)
                .enumerate()
                .map(|(c, (cell, &width))| format!("{}{cell:width$}{GAP}", lead(c)))
                .collect()
        };
        let mut lines = Vec::from_iter((!self.headings.is_empty()).then(|| aligned(&self.headings)));
        for (r, row) in self.cells.chunks(widths.len()).enumerate() {
            if self.rows.follows_ellipsis(r) {
                lines.push(" ".repeat(widths[0] / 2) + if self.slanted { "⋱" } else { "⋮" });
            }
            lines.push(aligned(row) + self.labels.get(r).map_or("", String::as_str));
        }
        let step = if self.slanted { GAP } else { "" };
        memory::require((step.len() * lines.len()) as u128 * lines.len() as u128)?;
        Ok(lines.iter().enumerate().map(|(i, line)| format!("{INDENT}{}{line}\n", step.repeat(i))).collect())
    }
}

/// Names each rank at the first shown index that it holds.
fn rank_marks(shown: &Shown, per_rank: u64) -> impl Iterator<Item = String> + use<> {
    let mut last = None;
    let ranks = shown.indices().map(move |index| index / per_rank);
    ranks.map(move |rank| if last.replace(rank) == Some(rank) { String::new() } else { format!("[node {rank}]") })
}

fn num_ranks(deployment: Deployment) -> Result<u64> {
    Ok(if deployment.distributed { environment::current()?.num_ranks.into() } else { 1 })
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

fn element_count(num_rows: u64, is_square: bool, ranks: u64) -> String {
    let count = if is_square { format!("{num_rows}x{num_rows}") } else { num_rows.to_string() };
    if ranks > 1 { format!("{count} qcomps over {ranks} nodes") } else { format!("{count} qcomps") }
}

fn header(name: &str, notes: &[String], bytes: usize, deployment: Deployment) -> String {
    let place = match (deployment.distributed, deployment.gpu) {
        (true, true) => " per gpu",
        (true, false) => " per node",
        (false, true) => " in gpu",
        (false, false) => "",
    };
    format!("{name} ({}, {}{place}):\n", notes.join(", "), memory_size(bytes as u64))
}

impl Style {
    /// A matrix of a kind called `name`, which takes `struct_bytes` in all.
    pub fn fixed(&self, name: &str, matrix: &dyn Matrix, struct_bytes: usize) -> Result<String> {
        let num_qubits = matrix.size().max(1).ilog2() >> u32::from(matrix.form() == Form::Dense);
        let (grid, notes) =
            self.matrix(matrix.form(), num_qubits, 1 << num_qubits, 1, &mut reading(matrix.elements()))?;
        self.block(header(name, &notes, struct_bytes, Deployment::default()) + &grid)
    }

    /// An operator as one of the given `kind`: a Kraus map may be shown as its superoperator.
    pub fn operator(&self, operator: &Operator, kind: Kind, struct_bytes: usize) -> Result<String> {
        let (deployment, bytes) = (operator.deployment(), struct_bytes + size_of_val(operator.elements()));
        if kind == Kind::KrausMap {
            let matrices = &operator.kraus[..];
            return self.kraus_map(operator.num_qubits(), matrices, deployment, bytes + size_of_val(matrices));
        }
        let read: &mut Fetch = match deployment.distributed {
            true => &mut |start, into| operator.stored.get(start, into),
            false => &mut reading(operator.elements()),
        };
        let (grid, notes) =
            self.matrix(operator.form(), operator.num_qubits(), operator.num_rows(), num_ranks(deployment)?, read)?;
        self.block(header(&format!("{kind:?}"), &notes, bytes, deployment) + &grid)
    }

    /// The elements, and the notes for the first line.
    fn matrix(
        &self,
        form: Form,
        num_qubits: u32,
        num_rows: u64,
        ranks: u64,
        read: &mut Fetch,
    ) -> Result<(String, [String; 2])> {
        let is_dense = form == Form::Dense;
        let mut grid = Grid::read(self, [num_rows, if is_dense { num_rows } else { 1 }], is_dense, read)?;
        grid.slanted = !is_dense;
        if ranks > 1 {
            grid.labels = rank_marks(&grid.rows, num_rows / ranks).collect();
        }
        Ok((grid.text()?, [counted(num_qubits as usize, "qubit", "qubits"), element_count(num_rows, is_dense, ranks)]))
    }

    fn kraus_map(&self, num_qubits: u32, matrices: &[Amp], deployment: Deployment, bytes: usize) -> Result<String> {
        let (rows, size) = (1 << num_qubits, 1 << (2 * num_qubits));
        let notes = [
            counted(num_qubits as usize, "qubit", "qubits"),
            counted(matrices.len() / size, &format!("{rows}x{rows} matrix"), &format!("{rows}x{rows} matrices")),
            format!("1 {size}x{size} superoperator"),
        ];
        let mut text = header("KrausMap", &notes, bytes, deployment);
        for (index, matrix) in matrices.chunks(size).enumerate() {
            if text.len() > text.capacity() / 2 {
                memory::require(2 * text.capacity() as u128)?;
                text.reserve(text.capacity());
            }
            text += &format!("{INDENT}[matrix {index}]\n");
            let grid = Grid::read(self, [rows; 2], true, &mut reading(matrix))?.text()?;
            text.extend(grid.split_inclusive('\n').flat_map(|line| [INDENT, line]));
        }
        self.block(text)
    }

    pub fn pauli_sum(&self, coefficients: &[Amp], string: impl Fn(u64) -> Paulis, bytes: usize) -> Result<String> {
        let mut grid = Grid::read(self, [coefficients.len() as u64, 1], false, &mut reading(coefficients))?;
        let strings = grid.rows.indices().map(&string);
        let width = strings.clone().map(Paulis::width).fold(1, u32::max);
        grid.labels = strings.map(|paulis| self.paulis(paulis, width)).collect();
        let notes = [counted(coefficients.len(), "term", "terms")];
        self.block(header("PauliStrSum", &notes, bytes, Deployment::default()) + &grid.text()?)
    }

    pub fn sparse(&self, matrix: &SparseMatrix) -> Result<String> {
        let (layout, most) = (&matrix.layout, self.max_rows.min(matrix.num_elements));
        memory::require(u128::from(most) * BYTES_PER_CELL)?;
        let (labels, values): (Vec<_>, Vec<_>) = matrix
            .own_elements()
            .take(most as usize)
            .map(|(row, column, value)| (format!("({row}, {column})"), value))
            .unzip();
        let deployment = Deployment { distributed: layout.is_distributed(), ..Deployment::default() };
        let notes = [
            counted(layout.num_qubits as usize, "qubit", "qubits"),
            counted(matrix.num_elements as usize, "non-zero", "non-zeros"),
        ];
        let mut text = header("SparseMatr", &notes, matrix.own_bytes() as usize, deployment);
        if !values.is_empty() {
            text +=
                &Grid { labels, ..Grid::read(self, [values.len() as u64, 1], false, &mut reading(&values))? }.text()?;
        }
        if (values.len() as u64) < matrix.num_elements {
            text += &format!("{INDENT}⋮\n");
        }
        self.block(text)
    }

    pub fn register(&self, register: &mut Register, struct_bytes: usize) -> Result<String> {
        let (num_qubits, is_density, deployment) =
            (register.num_qubits(), register.is_density(), register.deployment());
        let (num_rows, ranks) = (1 << num_qubits, num_ranks(deployment)?);
        let shape = [num_rows, if is_density { num_rows } else { 1 }];
        let mut grid =
            register.read(|state| Grid::read(self, shape, false, &mut |start, into| state.get(start, into)))?;
        if !is_density {
            grid.labels = grid.rows.indices().map(|index| format!("|{index}⟩")).collect();
        }
        if ranks > 1 && is_density {
            grid.headings = rank_marks(&grid.columns, num_rows / ranks).collect();
        } else if ranks > 1 {
            let width = grid.labels.last().map_or(0, |ket| ket.chars().count());
            for (ket, mark) in grid.labels.iter_mut().zip(rank_marks(&grid.rows, num_rows / ranks)) {
                *ket = format!("{ket:width$}{}{mark}", if mark.is_empty() { "" } else { GAP });
            }
        }
        let kind = if is_density { "density matrix" } else { "statevector" };
        let notes = [format!("{num_qubits} qubit {kind}"), element_count(num_rows, is_density, ranks)];
        let bytes = struct_bytes + (size_of::<Amp>() << register.storage().split.local_qubits);
        self.block(header("Qureg", &notes, bytes, deployment) + &grid.text()?)
    }
}
