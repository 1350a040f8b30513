/* Where QuEST 3.7 gives other results than QuEST 4.3's stand-ins for it do, QuEST.h follows 3.7. Part of deprecated.h. */
#ifndef BEQUEST_VERSION3_RESULTS_H
#define BEQUEST_VERSION3_RESULTS_H

#include <math.h>
#include <stdio.h>

/* The environment */

/* A program may define this, to be told of errors. */
#ifdef __cplusplus
extern "C"
#endif
void invalidQuESTInputError(const char* message, const char* function);

static void _errorHook(const char*, const char*) __attribute__((weakref("invalidQuESTInputError"), unused));
static inline void _callErrorHook(const char* function, const char* message) { _errorHook(message, function); }

/* Without MPI a program may have any number of environments, which are all the same one. */
static inline QuESTEnv createQuESTEnv(void) {
    if (_errorHook) setQuESTInputErrorHandler(_callErrorHook);
    if (isQuESTEnvInit()) setQuESTSeedsToDefault();
    else initQuESTEnv();
    return getQuESTEnv();
}

static inline void _destroyQuESTEnv(void) {
    if (getQuESTEnv().isDistributed) finalizeQuESTEnv();
    else syncQuESTEnv();
}

/* A rotation about the identity does nothing, not even to the phase. */

static inline bool _isIdentity(PauliStr string) { return !string.lowPaulis && !string.highPaulis; }

static inline void multiControlledMultiRotatePauli(
    Qureg qureg, int* cs, int nc, int* ts, enum pauliOpType* codes, int nt, qreal angle) {
    PauliStr string = _getPauliStrFromCodes(codes, ts, nt);
    applyMultiControlledPauliGadget(qureg, cs, nc, string, _isIdentity(string) ? 0 : angle);
}

static inline void multiRotatePauli(Qureg qureg, int* ts, enum pauliOpType* codes, int nt, qreal angle) {
    PauliStr string = _getPauliStrFromCodes(codes, ts, nt);
    applyPauliGadget(qureg, string, _isIdentity(string) ? 0 : angle);
}

static inline void applyTrotterCircuit(Qureg qureg, PauliStrSum hamil, qreal time, int order, int reps) {
    BEQUEST_SCOPED(_dropPauliStrSum) PauliStrSum copy = createPauliStrSum(hamil.strings, hamil.coeffs, hamil.numTerms);
    for (qindex term = 0; term < copy.numTerms; term++)
        if (_isIdentity(copy.strings[term])) copy.coeffs[term] = 0;
    if (copy.numTerms) applyTrotterizedUnitaryTimeEvolution(qureg, copy, time, order, reps, false);
}

/* An expectation is a real part, whatever the state, and leaves the last Pauli product of it in the workspace. */

static inline qreal calcExpecPauliHamil(Qureg qureg, PauliStrSum hamil, Qureg workspace) {
    qreal value = toComplex(calcExpecNonHermitianPauliStrSum(qureg, hamil)).real;
    if (__builtin_isnan(value)) return value;
    setQuregToClone(workspace, qureg);
    leftapplyPauliStr(workspace, hamil.strings[hamil.numTerms - 1]);
    return value;
}

static inline qreal calcExpecPauliSum(Qureg qureg, enum pauliOpType* codes, qreal* coeffs, int count, Qureg workspace) {
    BEQUEST_SCOPED(_dropPauliStrSum)
    PauliStrSum sum = _createPauliStrSumFromCodes("calcExpecPauliSum", qureg.numQubits, codes, coeffs, count);
    return sum.numTerms ? calcExpecPauliHamil(qureg, sum, workspace) : __builtin_nanf("");
}

static inline qreal calcExpecPauliProd(Qureg qureg, int* ts, enum pauliOpType* codes, int nt, Qureg workspace) {
    PauliStr string = _getPauliStrFromCodes(codes, ts, nt);
    qcomp one = 1;
    BEQUEST_SCOPED(_dropPauliStrSum) PauliStrSum sum = createPauliStrSum(&string, &one, 1);
    return calcExpecPauliHamil(qureg, sum, workspace);
}

static inline qreal _calcFidelity(Qureg qureg, Qureg pure) {
    bool isMixed = qureg.isDensityMatrix && !pure.isDensityMatrix;
    return isMixed ? toComplex(calcInnerProduct(pure, qureg)).real : calcFidelity(qureg, pure);
}

/* Outcome 1 has whatever probability 0 has not, and a state that is not normalised may be measured. */

static inline qreal calcProbOfOutcome(Qureg qureg, int qubit, int outcome) {
    if (outcome != 1) return calcProbOfQubitOutcome(qureg, qubit, outcome);
    qreal rest = 1 - calcProbOfQubitOutcome(qureg, qubit, 0);
    if (!(absReal(rest) < 1e-3)) return rest;
    /* A small difference has lost digits. Where only rounding parts the two, the outcome's own sum has them. */
    qreal own = calcProbOfQubitOutcome(qureg, qubit, 1);
    return absReal(own - rest) <= REAL_EPS ? own : rest;
}

static inline qreal _collapse(Qureg qureg, int qubit, int outcome, qreal prob) {
    qcomp factors[] = {0, 0};
    factors[outcome] = (qreal) (1 / sqrt(prob));
    leftapplyDiagMatr1(qureg, qubit, getDiagMatr1(factors));
    if (qureg.isDensityMatrix) rightapplyDiagMatr1(qureg, qubit, getDiagMatr1(factors));
    return prob;
}

static inline qreal collapseToOutcome(Qureg qureg, int qubit, int outcome) {
    qreal prob = calcProbOfOutcome(qureg, qubit, outcome);
    if (prob > REAL_EPS) return _collapse(qureg, qubit, outcome, prob);
    if (!__builtin_isnan(prob)) _raiseQuESTInputError("collapseToOutcome", "Can't collapse to state with zero probability.");
    return __builtin_nanf("");
}

static inline int measureWithStats(Qureg qureg, int qubit, qreal* prob) {
    qreal error = absReal(calcTotalProb(qureg) - 1);
    if (!(error > 10 * REAL_EPS) || !prob) return applyQubitMeasurementAndGetProb(qureg, qubit, prob);
    qreal ofZero = calcProbOfQubitOutcome(qureg, qubit, 0);
    if (__builtin_isnan(ofZero)) return -1;

    /* The draw is that of a spare qubit with the same odds. */
    BEQUEST_SCOPED(_dropQureg) Qureg coin = createCustomQureg(1, 0, 0, 0, 0);
    applyRotateY(coin, 0, (qreal) (2 * acos(sqrt(fmin(fmax(ofZero, 0), 1)))));
    int outcome = applyQubitMeasurement(coin, 0) == 1;
    *prob = _collapse(qureg, qubit, outcome, outcome ? 1 - ofZero : ofZero);
    return outcome;
}

static inline int measure(Qureg qureg, int qubit) {
    qreal prob;
    return measureWithStats(qureg, qubit, &prob);
}

/* A diagonal is as wide as its file's rows, though the last qubits be idle. */

/* The number of codes after the first coefficient, or 0 if the file is not in version 3's form. */
static inline int _countPauliCodes(const char* path) {
    FILE* file = fopen(path, "r");
    if (!file) return 0;
    int count = 0, next = fscanf(file, "%*f") == EOF ? 'x' : getc(file);
    for (; next == ' ' || (next >= '0' && next <= '3'); next = getc(file)) count += next != ' ';
    fclose(file);
    return next == '\n' || next == '\r' || next == EOF ? count : 0;
}

static inline FullStateDiagMatr _createDiagonalOpFromFile(const char* path) {
    FullStateDiagMatr diagonal = BEQUEST_ZEROED;
    BEQUEST_SCOPED(_dropPauliStrSum) PauliStrSum sum = createPauliHamilFromFile(path);
    if (!sum.numTerms) return diagonal;
    int numQubits = _countPauliCodes(path);
    if (!numQubits) return createFullStateDiagMatrFromPauliStrSum(sum);
    diagonal = createFullStateDiagMatr(numQubits);
    if (diagonal.numQubits) setFullStateDiagMatrFromPauliStrSum(diagonal, sum);
    return diagonal;
}

/* Reports */

static inline void _reportQuregParams(Qureg qureg) {
    if (getQuESTEnv().rank != 0) return;
    printf("QUBITS:\nNumber of qubits is %d.\n", (int) qureg.logNumAmps);
    printf("Number of amps is %lld.\nNumber of amps per rank is %lld.\n", qureg.numAmps, qureg.numAmpsPerNode);
}

static inline void _reportStateToScreen(Qureg qureg, int withRank) {
    bool prints = getQuESTEnv().rank == 0;
    if (qureg.logNumAmps > 5) {
        if (prints) puts("Error: reportStateToScreen will not print output for systems of more than 5 qubits.");
        return;
    }
    if (prints) printf("Reporting state %s[\nreal, imag\n", withRank ? "from rank 0 " : "");
    for (qindex i = 0, height = 1LL << qureg.numQubits; i < qureg.numAmps; i++) {
        Complex amp = toComplex(qureg.isDensityMatrix ? getDensityAmp(qureg, i % height, i / height) : getAmp(qureg, i));
        if (prints) printf(REAL_STRING_FORMAT ", " REAL_STRING_FORMAT "\n", amp.real, amp.imag);
    }
    if (prints) puts("]");
}

#define destroyQuESTEnv(...) _destroyQuESTEnv()
#define calcFidelity(qureg, pure) _calcFidelity(qureg, pure)
#define reportQuregParams(qureg) _reportQuregParams(qureg)
#define reportStateToScreen(qureg, env, withRank) _reportStateToScreen(qureg, withRank)

#endif
