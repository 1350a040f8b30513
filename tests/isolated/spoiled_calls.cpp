// One valid call of each export. Each argument knows the ways in which it can be wrong.
#include "bad_calls.hpp"

extern "C" void initArbitraryMixedState(Qureg qureg, qcomp** amps);

namespace {

// ---- Arguments. Targets are the qubits 0 and 1, and controls 2 and 3. ----

template <class T>
T either(T valid, const char* fault, T invalid) {
    return spoil(fault) ? invalid : valid;
}

template <class T>
T* notNull(T* pointer) {
    return spoil("null pointer") ? nullptr : pointer;
}

template <class T>
T live(T handle, void (*destroy)(T)) {
    if (spoil("destroyed argument")) destroy(handle);
    return spoil("zeroed argument") ? T{} : handle;
}

Qureg fresh(int numQubits, bool isDensity) {
    return live(isDensity ? createForcedDensityQureg(numQubits) : createForcedQureg(numQubits), destroyQureg);
}
Qureg aimedAt(Qureg qureg) {
    if (!spoil("destroyed register")) return either(qureg, "zeroed register", {});
    Qureg clone = createCloneQureg(qureg);
    destroyQureg(clone);
    return clone;
}
Qureg qureg() { return aimedAt(psi); }
Qureg vector() { return either(aimedAt(psi), "density matrix", rho); }
Qureg density() { return either(aimedAt(rho), "state vector", psi); }
Qureg operand(Qureg like) { return fresh(either(like.numQubits, "operand of another size", 2), like.isDensityMatrix); }
Qureg* operands(Qureg like) {
    static Qureg both[2];
    both[0] = like, both[1] = operand(like);
    return notNull(both);
}

int natural(int valid) { return either(either(valid, "-1", -1), "INT_MIN", INT_MIN); }
int positive(int valid) { return either(natural(valid), "0", 0); }
int bounded(int valid) { return either(positive(valid), "INT_MAX", INT_MAX); }
int bit() { return either(natural(0), "2 for a bit", 2); }
int flag() { return either(either(-1, "flag 2", 2), "flag -2", -2); }
qindex position(qindex valid) { return either(either<qindex>(valid, "index -1", -1), "index LLONG_MAX", LLONG_MAX); }
int target(int valid = 0) { return either(either(natural(valid), "qubit 6", 6), "qubit INT_MAX", INT_MAX); }
int another(int valid) { return either(target(valid), "qubit used twice", 0); }

int* qubits(int first, int second) {
    static int lists[4][2];
    lists[first][0] = first, lists[first][1] = another(second);
    return lists[first];
}
int* bits() {
    static int list[2];
    list[1] = bit();
    return list;
}

qreal number(qreal valid) { return either(either(valid, "NaN", NaN), "infinity", Inf); }
qreal angle() { return number(0.3); }
qcomp complexNumber() { return {angle(), angle()}; }
qreal prob(qreal valid = 0.1) { return either<qreal>(either<qreal>(number(valid), "negative", -0.1), "above 1", 1.5); }

// An element of a matrix that is otherwise the identity.
qcomp corner(bool mustBeOne) { return mustBeOne ? either<qreal>(number(1), "not unitary or trace preserving", 2) : 1; }
std::vector<Amps> square(size_t dim, bool unitary) {
    std::vector<Amps> rows(dim, Amps(dim));
    for (size_t i = 0; i < dim; i++) rows[i][i] = i ? 1 : corner(unitary);
    return rows;
}
Amps ones(size_t dim, bool unitary) {
    Amps elems(dim, 1);
    elems[0] = corner(unitary);
    return elems;
}

CompMatr1 dense1(bool unitary) { return either(getCompMatr1(square(2, unitary)), "zeroed matrix", {}); }
CompMatr2 dense2(bool unitary) { return either(getCompMatr2(square(4, unitary)), "zeroed matrix", {}); }
DiagMatr1 diagonal1(bool unitary) { return either(getDiagMatr1(ones(2, unitary)), "zeroed matrix", {}); }
DiagMatr2 diagonal2(bool unitary) { return either(getDiagMatr2(ones(4, unitary)), "zeroed matrix", {}); }

CompMatr anyDense(int n = 2, bool unitary = false) { return live(createInlineCompMatr(n, square(1 << n, unitary)), destroyCompMatr); }
DiagMatr anyDiagonal(int n = 2, bool unitary = false) { return live(createInlineDiagMatr(n, ones(1 << n, unitary)), destroyDiagMatr); }
SuperOp anySuperOp(int n = 1) { return live(createInlineSuperOp(n, square(1 << 2 * n, false)), destroySuperOp); }
KrausMap anyKraus(int n = 1, bool cptp = false) { return live(createInlineKrausMap(n, 1, {square(1 << n, cptp)}), destroyKrausMap); }
FullStateDiagMatr anyFull(int n = 2, bool unitary = false) {
    FullStateDiagMatr matrix = createCustomFullStateDiagMatr(n, 0, psi.isGpuAccelerated, 0);
    setFullStateDiagMatr(matrix, 0, ones(1 << n, unitary));
    return live(matrix, destroyFullStateDiagMatr);
}

int size(int valid) { return either(valid, "operator of another size", 1); }
// As in QuEST, a general matrix on the CPU needs no sync, and is zero until it is written.
bool neverSet(bool unitary) { return (unitary || usesGpu) && spoil("elements never set"); }
CompMatr dense(bool unitary) { return neverSet(unitary) ? createCompMatr(2) : anyDense(size(2), unitary); }
DiagMatr diagonal(bool unitary) { return neverSet(unitary) ? createDiagMatr(2) : anyDiagonal(size(2), unitary); }
FullStateDiagMatr full(Qureg like, bool unitary = false) { return anyFull(size(like.numQubits), unitary); }

PauliStr paulis() { return getPauliStr("XY", {0, either(1, "Pauli past the end", 40)}); }
PauliStrSum anySum(const char* text = "1 XY") { return live(createInlinePauliStrSum(text), destroyPauliStrSum); }
PauliStrSum sum(bool hermitian) {
    const char* text = either("1 XY", "Pauli past the end", "1 XIIIIIIY");
    return anySum(hermitian ? either(text, "not Hermitian", "1i XY") : text);
}
PauliStrSum diagonalSum() { return anySum(either("1 ZZ", "not diagonal", "1 XZ")); }

template <class T>
T* pointerTo(T value) {
    static T stored;
    stored = value;
    return notNull(&stored);
}

qcomp storage[8][64];
qreal reals[64];
qcomp* amps() { return notNull(storage[0]); }
qcomp** rows() {
    static qcomp* pointers[8];
    for (int i = 0; i < 8; i++) pointers[i] = storage[i];
    pointers[1] = notNull(pointers[1]);
    return notNull(pointers);
}
qreal* mixture() {
    static qreal probs[] = {0.5, 0.5};
    probs[1] = either<qreal>(prob(0.5), "sum is not 1", 0.4);
    return notNull(probs);
}
qcomp (*function())(qindex*) {
    return notNull(+[](qindex* values) { return qcomp(values[0]); });
}
int* widths() { return pointerTo(either(positive(2), "too few qubits", 1)); }
unsigned seeds[64];
char text[200];

Qureg recorded() {
    Qureg q = createForcedQureg(2);
    if (!spoil("no recording")) startRecordingQureg(q);
    applyRotateX(q, 0, 0.3);
    return live(q, destroyQureg);
}
Qureg stopped() {
    Qureg q = createForcedQureg(2);
    startRecordingQureg(q), applyRotateX(q, 0, 0.3), stopRecordingQureg(q);
    if (spoil("changed after recording")) applyHadamard(q, 1);
    return live(q, destroyQureg);
}

// The identity on one qubit.
const qindex* rowOffsets() {
    static qindex list[3];
    list[0] = either(0, "first offset 1", 1), list[1] = either(1, "offsets decrease", 3), list[2] = position(2);
    return notNull(list);
}
const qindex* columns() {
    static qindex list[2];
    list[1] = either<qindex>(position(1), "column past the end", 2);
    return notNull(list);
}
const qcomp* values() {
    static qcomp list[] = {1, 1};
    list[1] = complexNumber();
    return notNull(list);
}
SparseMatr sparse(int n, bool hermitian = true) {
    PauliStrSum sum = createInlinePauliStrSum(hermitian && spoil("not Hermitian") ? "1i X" : "1 X");
    return live(createSparseMatrFromPauliStrSum(sum, n), destroySparseMatr);
}
qindex shots[8];
int outcomes[8];
QasmProgram program(int n = 2) {
    return live(createQasmProgram("input float a; qubit[" + std::to_string(n) + "] q; rx(a) q; bit c = measure q[0];"), destroyQasmProgram);
}

struct File : TemporaryFile {
    const char* path() { return notNull(either(name.c_str(), "no such folder", "no/such/folder/file")); }
    const char* holding(const char* contents) {
        if (FILE* file = std::fopen(name.c_str(), "w")) std::fputs(contents, file), std::fclose(file);
        return path();
    }
    const char* holdingSum() { return holding(either("1 XY\n", "not a sum", "1 XQ\n")); }
    const char* holdingProgram() { return holding(either("qubit q;", "not OpenQASM", "qubit;")); }
    const char* holdingState() {
        if (spoil("not a checkpoint")) return holdingSum();
        saveQuregToFile(psi, name.c_str());
        return path();
    }
};

// ---- Results ----

bool isNeutral(qreal value) { return std::isnan(value); }
bool isNeutral(qcomp value) { return std::isnan(value.real()) && std::isnan(value.imag()); }
bool isNeutral(int value) { return value == -1; }
bool isNeutral(qindex value) { return value == -1; }
bool isNeutral(PauliStr str) { return !str.lowPaulis && !str.highPaulis; }
bool isNeutral(PauliStrSum sum) { return !sum.numTerms; }
template <class Handle>
bool isNeutral(Handle handle) {
    return !handle.numQubits;
}

// `call(), NoteResult{}` is the plain comma operator if the call returns nothing.
struct NoteResult {};
template <class T>
void operator,(T result, NoteResult) {
    returnedNeutral = isNeutral(result);
}

}  // namespace

#define CALL(function, ...) {nullptr, #function, [] { (void) (function(__VA_ARGS__), NoteResult{}); }, RUNNING},

#define TWO target(), another(1)
#define MANY notNull(qubits(0, 1)), bounded(2)
#define OUTCOMES notNull(qubits(0, 1)), notNull(bits()), bounded(2)
#define NUM_CONTROLS either(natural(2), "INT_MAX controls", INT_MAX)
#define SCHEDULE either(positive(2), "odd order", 3), positive(1), false
#define BLOCK position(0), position(0)

#define FOUR_FORMS(prefix, Name, ...) \
    CALL(prefix##Name, qureg(), __VA_ARGS__) \
    CALL(prefix##Controlled##Name, qureg(), another(2), __VA_ARGS__) \
    CALL(prefix##MultiControlled##Name, qureg(), notNull(qubits(2, 3)), NUM_CONTROLS, __VA_ARGS__) \
    CALL(prefix##MultiStateControlled##Name, qureg(), notNull(qubits(2, 3)), bits(), NUM_CONTROLS, __VA_ARGS__)
#define BOTH_SIDES(Name, ...) \
    CALL(leftapply##Name, qureg(), __VA_ARGS__) \
    CALL(rightapply##Name, density(), __VA_ARGS__)
#define SIX_FORMS(Name, ...) FOUR_FORMS(apply, Name, __VA_ARGS__) BOTH_SIDES(Name, __VA_ARGS__)
#define MATRIX_FORMS(Name, targets, matrix) \
    FOUR_FORMS(apply, Name, targets, matrix(true)) \
    BOTH_SIDES(Name, targets, matrix(false))

const std::vector<BadCall> SPOILED_CALLS = {
    // Gates
    SIX_FORMS(PauliX, target())
    SIX_FORMS(PauliY, target())
    SIX_FORMS(PauliZ, target())
    SIX_FORMS(Swap, TWO)
    SIX_FORMS(PauliStr, paulis())
    SIX_FORMS(PauliGadget, paulis(), angle())
    SIX_FORMS(PhaseGadget, MANY, angle())
    SIX_FORMS(MultiQubitNot, MANY)
    MATRIX_FORMS(CompMatr1, target(), dense1)
    MATRIX_FORMS(CompMatr2, TWO, dense2)
    MATRIX_FORMS(CompMatr, MANY, dense)
    MATRIX_FORMS(DiagMatr1, target(), diagonal1)
    MATRIX_FORMS(DiagMatr2, TWO, diagonal2)
    MATRIX_FORMS(DiagMatr, MANY, diagonal)
    FOUR_FORMS(apply, DiagMatrPower, MANY, diagonal(true), angle())
    BOTH_SIDES(DiagMatrPower, MANY, diagonal(false), complexNumber())
    FOUR_FORMS(apply, Hadamard, target())
    FOUR_FORMS(apply, S, target())
    FOUR_FORMS(apply, T, target())
    FOUR_FORMS(apply, SqrtSwap, TWO)
    FOUR_FORMS(apply, RotateX, target(), angle())
    FOUR_FORMS(apply, RotateY, target(), angle())
    FOUR_FORMS(apply, RotateZ, target(), angle())
    FOUR_FORMS(apply, RotateAroundAxis, target(), angle(), number(1), number(2), number(3))
    CALL(applyPhaseFlip, qureg(), target())
    CALL(applyTwoQubitPhaseFlip, qureg(), TWO)
    CALL(applyMultiQubitPhaseFlip, qureg(), MANY)
    CALL(applyPhaseShift, qureg(), target(), angle())
    CALL(applyTwoQubitPhaseShift, qureg(), TWO, angle())
    CALL(applyMultiQubitPhaseShift, qureg(), MANY, angle())
    CALL(applyNonUnitaryPauliGadget, qureg(), paulis(), complexNumber())
    CALL(applyQuantumFourierTransform, qureg(), MANY, false)
    CALL(applyFullQuantumFourierTransform, qureg(), true)
    CALL(applyFullStateDiagMatr, qureg(), full(psi, true))
    CALL(applyFullStateDiagMatrPower, qureg(), full(psi, true), angle())
    CALL(leftapplyFullStateDiagMatr, qureg(), full(psi))
    CALL(leftapplyFullStateDiagMatrPower, qureg(), full(psi), complexNumber())
    CALL(rightapplyFullStateDiagMatr, density(), full(rho))
    CALL(rightapplyFullStateDiagMatrPower, density(), full(rho), complexNumber())
    CALL(leftapplyPauliStrSum, qureg(), sum(false), either(operand(psi), "its own workspace", psi))
    CALL(rightapplyPauliStrSum, density(), sum(false), either(operand(rho), "its own workspace", rho))

    // Time evolution
    FOUR_FORMS(applyTrotterized, PauliStrSumGadget, sum(true), angle(), SCHEDULE)
    CALL(applyTrotterizedNonUnitaryPauliStrSumGadget, qureg(), sum(false), complexNumber(), SCHEDULE)
    CALL(applyTrotterizedUnitaryTimeEvolution, qureg(), sum(true), angle(), SCHEDULE)
    CALL(applyTrotterizedImaginaryTimeEvolution, qureg(), sum(true), angle(), SCHEDULE)
    CALL(applyTrotterizedNoisyTimeEvolution, density(), sum(true), pointerTo(either<qreal>(angle(), "negative rate", -1)),
         pointerTo(sum(false)), natural(1), angle(), SCHEDULE)

    // Measurement
    CALL(applyQubitMeasurement, qureg(), target())
    CALL(applyQubitMeasurementAndGetProb, qureg(), target(), notNull(reals))
    CALL(applyForcedQubitMeasurement, qureg(), target(), bit())
    CALL(applyMultiQubitMeasurement, qureg(), MANY)
    CALL(applyMultiQubitMeasurementAndGetProb, qureg(), MANY, notNull(reals))
    CALL(applyForcedMultiQubitMeasurement, qureg(), OUTCOMES)
    CALL(applyQubitProjector, qureg(), target(), bit())
    CALL(applyMultiQubitProjector, qureg(), OUTCOMES)
    BOTH_SIDES(QubitProjector, target(), bit())
    BOTH_SIDES(MultiQubitProjector, OUTCOMES)

    // Channels
    CALL(mixDephasing, density(), target(), prob())
    CALL(mixTwoQubitDephasing, density(), TWO, prob())
    CALL(mixDepolarising, density(), target(), prob())
    CALL(mixTwoQubitDepolarising, density(), TWO, prob())
    CALL(mixDamping, density(), target(), prob())
    CALL(mixPaulis, density(), target(), prob(), prob(), prob())
    CALL(mixQureg, density(), operand(rho), prob())
    CALL(mixKrausMap, density(), MANY, anyKraus(size(2), true))
    CALL(mixSuperOp, density(), MANY, anySuperOp(size(2)))

    // Calculations
    CALL(calcExpecPauliStr, qureg(), paulis())
    CALL(calcExpecPauliStrSum, qureg(), sum(true))
    CALL(calcExpecNonHermitianPauliStrSum, qureg(), sum(false))
    CALL(calcExpecFullStateDiagMatr, qureg(), full(psi))
    CALL(calcExpecFullStateDiagMatrPower, qureg(), full(psi), angle())
    CALL(calcExpecNonHermitianFullStateDiagMatr, qureg(), full(psi))
    CALL(calcExpecNonHermitianFullStateDiagMatrPower, qureg(), full(psi), complexNumber())
    CALL(calcProbOfBasisState, qureg(), position(3))
    CALL(calcProbOfQubitOutcome, qureg(), target(), bit())
    CALL(calcProbOfMultiQubitOutcome, qureg(), OUTCOMES)
    CALL(calcProbsOfAllMultiQubitOutcomes, notNull(reals), qureg(), MANY)
    CALL(calcTotalProb, qureg())
    CALL(calcPurity, qureg())
    CALL(calcFidelity, qureg(), operand(psi))
    CALL(calcDistance, qureg(), operand(psi))
    CALL(calcInnerProduct, qureg(), operand(psi))
    CALL(calcPartialTrace, density(), MANY)
    CALL(calcReducedDensityMatrix, density(), MANY)

    // Registers
    CALL(createQureg, bounded(2))
    CALL(createDensityQureg, bounded(2))
    CALL(createForcedQureg, bounded(2))
    CALL(createForcedDensityQureg, bounded(2))
    CALL(createCustomQureg, bounded(2), bit(), flag(), flag(), flag())
    CALL(createCloneQureg, qureg())
    CALL(destroyQureg, fresh(2, false))
    CALL(saveQuregToFile, qureg(), File().path())
    CALL(createQuregFromFile, File().holdingState())
    CALL(syncQuregToGpu, fresh(2, false))
    CALL(syncQuregFromGpu, qureg())
    CALL(syncSubQuregToGpu, fresh(2, false), position(0), position(2))
    CALL(syncSubQuregFromGpu, qureg(), position(0), position(2))
    CALL(getQuregAmp, vector(), position(1))
    CALL(getQuregAmps, amps(), vector(), position(1), position(2))
    CALL(getDensityQuregAmp, density(), BLOCK)
    CALL(getDensityQuregAmps, rows(), density(), BLOCK, position(2), position(2))

    // Initialisation
    CALL(initBlankState, qureg())
    CALL(initZeroState, qureg())
    CALL(initPlusState, qureg())
    CALL(initDebugState, qureg())
    CALL(initClassicalState, qureg(), position(1))
    CALL(initPureState, qureg(), operand(psi))
    CALL(initArbitraryPureState, qureg(), amps())
    CALL(initArbitraryMixedState, density(), rows())
    CALL(initRandomPureState, qureg())
    CALL(initRandomMixedState, density(), positive(2))
    CALL(setQuregAmps, vector(), position(1), amps(), position(2))
    CALL(setDensityQuregAmps, density(), BLOCK, rows(), position(2), position(2))
    CALL(setDensityQuregFlatAmps, density(), position(1), amps(), position(2))
    CALL(setQuregToClone, qureg(), operand(psi))
    CALL(setQuregToWeightedSum, qureg(), amps(), operands(psi), positive(2))
    CALL(setQuregToMixture, density(), mixture(), operands(rho), positive(2))
    CALL(setQuregToRenormalized, qureg())
    CALL(setQuregToPauliStrSum, density(), sum(false))
    CALL(setQuregToPartialTrace, fresh(either(1, "wrong size", 2), true), density(), MANY)
    CALL(setQuregToReducedDensityMatrix, fresh(either(2, "wrong size", 1), true), density(), MANY)

    // Operators
    CALL(createCompMatr, bounded(2))
    CALL(createDiagMatr, bounded(2))
    CALL(createSuperOp, bounded(2))
    CALL(createKrausMap, bounded(2), positive(2))
    CALL(createFullStateDiagMatr, bounded(2))
    CALL(createCustomFullStateDiagMatr, bounded(2), flag(), flag(), flag())
    CALL(createFullStateDiagMatrFromPauliStrSum, diagonalSum())
    CALL(setCompMatr, anyDense(), rows())
    CALL(setDiagMatr, anyDiagonal(), amps())
    CALL(setSuperOp, anySuperOp(), rows())
    CALL(setKrausMap, anyKraus(), pointerTo(rows()))
    CALL(setFullStateDiagMatr, anyFull(), position(1), amps(), position(2))
    CALL(setFullStateDiagMatrFromPauliStrSum, anyFull(size(2)), diagonalSum())
    CALL(setDiagMatrFromMultiVarFunc, anyDiagonal(), function(), widths(), positive(1), bit())
    CALL(setDiagMatrFromMultiDimLists, anyDiagonal(), amps(), widths(), positive(1))
    CALL(setFullStateDiagMatrFromMultiVarFunc, anyFull(), function(), widths(), positive(1), bit())
    CALL(setFullStateDiagMatrFromMultiDimLists, anyFull(), amps(), widths(), positive(1))
#define HANDLE(Type, handle) CALL(sync##Type, handle()) CALL(report##Type, handle()) CALL(destroy##Type, handle())
    HANDLE(CompMatr, anyDense)
    HANDLE(DiagMatr, anyDiagonal)
    HANDLE(FullStateDiagMatr, anyFull)
    HANDLE(SuperOp, anySuperOp)
    HANDLE(KrausMap, anyKraus)

    // Pauli strings and sums
    CALL(getPauliStr, notNull(either("XY", "too few letters", "X")), notNull(Ints{0, either(natural(1), "index 64", 64)}.data()), bounded(2))
    CALL(createPauliStrSum, pointerTo(getPauliStr("X")), amps(), positive(1))
    CALL(createInlinePauliStrSum, notNull(either("1 XY", "empty text", "")))
    CALL(createPauliStrSumFromFile, File().holdingSum())
    CALL(createPauliStrSumFromReversedFile, File().holdingSum())
    CALL(sortPauliStrSumLexicographic, anySum())
    CALL(sortPauliStrSumMagnitude, anySum())
    CALL(destroyPauliStrSum, anySum())

    // Gradients, sparse matrices and sampling
    CALL(startRecordingQureg, fresh(2, spoil("density matrix")))
    CALL(stopRecordingQureg, recorded())
    CALL(getNumRecordedAngles, qureg())
    CALL(calcGradientOfExpecPauliStrSum, notNull(reals), recorded(), sum(true))
    CALL(calcGradientOfExpecSparseMatr, notNull(reals), stopped(), sparse(size(2)))
    CALL(calcJacobianOfExpecPauliStrSums, notNull(reals), stopped(), pointerTo(sum(true)), positive(1))
    CALL(createSparseMatr, either(bounded(1), "50 qubits", 50), rowOffsets(), columns(), values())
    CALL(createSparseMatrFromLocalRows, bounded(1), rowOffsets(), columns(), values())
    CALL(createSparseMatrFromPauliStrSum, sum(false), either(bounded(2), "50 qubits", 50))
    CALL(destroySparseMatr, sparse(2, false))
    CALL(reportSparseMatr, sparse(2, false))
    CALL(calcExpecSparseMatr, qureg(), sparse(size(6)))
    CALL(calcVarianceSparseMatr, qureg(), sparse(size(6)))
    CALL(leftapplySparseMatr, qureg(), sparse(size(6), false))
    CALL(sampleQureg, notNull(shots), qureg(), MANY, position(8))

    // Programs
    CALL(createQasmProgram, notNull(either("qubit q;", "not OpenQASM", "qubit;")))
    CALL(createQasmProgramFromFile, File().holdingProgram())
    CALL(destroyQasmProgram, program())
    CALL(reportQasmProgram, program())
    CALL(applyQasmProgram, qureg(), program(either(2, "too many qubits", 7)), pointerTo(angle()), notNull(outcomes))
    CALL(sampleQasmProgram, notNull(outcomes), qureg(), program(either(2, "too many qubits", 7)), pointerTo(angle()), position(8))
    CALL(setQuregNoiseSampling, qureg(), bit())

    // Reports and settings
    CALL(reportQureg, qureg())
    CALL(reportQuregParams, qureg())
    CALL(reportCompMatr1, dense1(false))
    CALL(reportCompMatr2, dense2(false))
    CALL(reportDiagMatr1, diagonal1(false))
    CALL(reportDiagMatr2, diagonal2(false))
    CALL(reportPauliStrSum, anySum())
    CALL(reportStr, notNull("%s %n"))
    CALL(reportScalar, notNull("%s %n"), qcomp(1, 2))
    CALL(getQuESTEnvironmentString, notNull(text))
    CALL(getQuESTSeeds, notNull(seeds))
    CALL(setQuESTSeeds, notNull(seeds), positive(2))
    CALL(setQuESTValidationEpsilon, either(either(getQuESTValidationEpsilon(), "NaN", NaN), "negative", qreal(-1)))
    CALL(setQuESTMaxNumReportedItems, natural(8), natural(8))
    CALL(setQuESTMaxNumReportedSigFigs, positive(5))
    CALL(setQuESTNumReportedNewlines, natural(2))
    CALL(setQuESTReportedPauliChars, notNull(either("IXYZ", "three letters", "XYZ")))
    CALL(setQuESTReportedPauliStrStyle, bit())
    CALL(setQuESTNumGpuThreadsPerBlock, either(positive(128), "not a multiple of a warp", 100))
    CALL(setQuESTFusion, flag())  // last, since the other calls are to run in the mode that the environment chose
};
