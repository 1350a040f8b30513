/* What QuEST 4.3's deprecated API does, where that is not what QuEST 3.7 did. Part of deprecated.h. */
#ifndef BEQUEST_VERSION3_STANDINS_H
#define BEQUEST_VERSION3_STANDINS_H

static inline QuESTEnv createQuESTEnv(void) {
    initQuESTEnv();
    return getQuESTEnv();
}

BEQUEST_GATE(
    multiRotatePauli, applyPauliGadget, (int* ts, enum pauliOpType* codes, int nt, qreal angle),
    (_getPauliStrFromCodes(codes, ts, nt), angle))
BEQUEST_GATE(
    multiControlledMultiRotatePauli, applyMultiControlledPauliGadget,
    (int* cs, int nc, int* ts, enum pauliOpType* codes, int nt, qreal angle),
    (cs, nc, _getPauliStrFromCodes(codes, ts, nt), angle))
BEQUEST_GATE(
    applyTrotterCircuit, applyTrotterizedUnitaryTimeEvolution, (PauliStrSum hamil, qreal time, int order, int reps),
    (hamil, time, order, reps, false))

static inline FullStateDiagMatr _createDiagonalOpFromFile(const char* path) {
    FullStateDiagMatr none = BEQUEST_ZEROED;
    BEQUEST_SCOPED(_dropPauliStrSum) PauliStrSum sum = createPauliHamilFromFile(path);
    return sum.numTerms ? createFullStateDiagMatrFromPauliStrSum(sum) : none;
}

static inline qreal _calcExpecPauliSum(Qureg qureg, enum pauliOpType* codes, qreal* coeffs, int numTerms) {
    BEQUEST_SCOPED(_dropPauliStrSum)
    PauliStrSum sum = _createPauliStrSumFromCodes("calcExpecPauliSum", qureg.numQubits, codes, coeffs, numTerms);
    return sum.numTerms ? calcExpecPauliStrSum(qureg, sum) : __builtin_nanf("");
}

static inline qreal calcProbOfOutcome(Qureg qureg, int qubit, int outcome) {
    return calcProbOfQubitOutcome(qureg, qubit, outcome);
}

static inline int measure(Qureg qureg, int qubit) { return applyQubitMeasurement(qureg, qubit); }

static inline int measureWithStats(Qureg qureg, int qubit, qreal* prob) {
    return applyQubitMeasurementAndGetProb(qureg, qubit, prob);
}

static inline qreal collapseToOutcome(Qureg qureg, int qubit, int outcome) {
    return applyForcedQubitMeasurement(qureg, qubit, outcome);
}

#define destroyQuESTEnv(...) finalizeQuESTEnv()
#define reportStateToScreen(qureg, env, rank) reportQureg(qureg)

/* These needed a second register to work in. */
#define calcExpecPauliHamil(qureg, hamil, workspace) calcExpecPauliStrSum(qureg, hamil)
#define calcExpecPauliProd(qureg, targets, codes, count, workspace) \
    calcExpecPauliStr(qureg, _getPauliStrFromCodes(codes, targets, count))
#define calcExpecPauliSum(qureg, codes, coeffs, numTerms, workspace) _calcExpecPauliSum(qureg, codes, coeffs, numTerms)

#endif
