/* How QuEST 3 makes, sets and reads registers and operators. Part of deprecated.h. */
#ifndef BEQUEST_VERSION3_REGISTERS_H
#define BEQUEST_VERSION3_REGISTERS_H

/* Version 3's seeds are unsigned long, and QuEST 4's wrapper takes unsigned. `size` tells which these are. */
static inline void _seedQuEST(const void* seeds, size_t size, int numSeeds) {
    BEQUEST_SCOPED(_freeScratch) void* narrow = _allocateScratch("seedQuEST", numSeeds, sizeof(unsigned));
    if (!narrow) return;
    for (int i = 0; seeds && i < numSeeds; i++)
        ((unsigned*) narrow)[i] =
            size == sizeof(unsigned) ? ((const unsigned*) seeds)[i] : (unsigned) ((const unsigned long*) seeds)[i];
    setQuESTSeeds(seeds ? (unsigned*) narrow : NULL, numSeeds);
}

/* Operators */

static inline CompMatr createComplexMatrixN(int numQubits) { return createCompMatr(numQubits); }
static inline DiagMatr createSubDiagonalOp(int numQubits) { return createDiagMatr(numQubits); }
static inline PauliStrSum createPauliHamilFromFile(const char* path) { return createPauliStrSumFromReversedFile(path); }

BEQUEST_RENAMED(destroyComplexMatrixN, destroyCompMatr, (CompMatr matrix), (matrix))
BEQUEST_RENAMED(destroySubDiagonalOp, destroyDiagMatr, (DiagMatr matrix), (matrix))
BEQUEST_RENAMED(destroyPauliHamil, destroyPauliStrSum, (PauliStrSum sum), (sum))
BEQUEST_RENAMED(reportPauliHamil, reportPauliStrSum, (PauliStrSum sum), (sum))
BEQUEST_RENAMED(syncDiagonalOp, syncFullStateDiagMatr, (FullStateDiagMatr matrix), (matrix))
BEQUEST_RENAMED(
    initDiagonalOpFromPauliHamil, setFullStateDiagMatrFromPauliStrSum, (FullStateDiagMatr out, PauliStrSum sum),
    (out, sum))

/* Setting a state */

BEQUEST_RENAMED(cloneQureg, setQuregToClone, (Qureg out, Qureg in), (out, in))
BEQUEST_RENAMED(setQuregToPauliHamil, setQuregToPauliStrSum, (Qureg out, PauliStrSum sum), (out, sum))
BEQUEST_RENAMED(copyStateToGPU, syncQuregToGpu, (Qureg qureg), (qureg))
BEQUEST_RENAMED(copyStateFromGPU, syncQuregFromGpu, (Qureg qureg), (qureg))
BEQUEST_RENAMED(copySubstateToGPU, syncSubQuregToGpu, (Qureg qureg, qindex start, qindex count), (qureg, start, count))
BEQUEST_RENAMED(copySubstateFromGPU, syncSubQuregFromGpu, (Qureg qureg, qindex start, qindex count), (qureg, start, count))

static inline void setWeightedQureg(Complex factor1, Qureg in1, Complex factor2, Qureg in2, Complex outFactor, Qureg out) {
    qcomp factors[] = {fromComplex(factor1), fromComplex(factor2), fromComplex(outFactor)};
    Qureg terms[] = {in1, in2, out};
    setQuregToWeightedSum(out, factors, terms, 3);
}

/* Reading a state */

static inline int getNumQubits(Qureg qureg) { return qureg.numQubits; }
static inline qindex getNumAmps(Qureg qureg) { return qureg.numAmps; }
static inline qcomp getAmp(Qureg qureg, qindex index) { return getQuregAmp(qureg, index); }
static inline qreal getRealAmp(Qureg qureg, qindex index) { return toComplex(getQuregAmp(qureg, index)).real; }
static inline qreal getImagAmp(Qureg qureg, qindex index) { return toComplex(getQuregAmp(qureg, index)).imag; }
static inline qreal getProbAmp(Qureg qureg, qindex index) { return calcProbOfBasisState(qureg, index); }
static inline qcomp getDensityAmp(Qureg qureg, qindex row, qindex col) { return getDensityQuregAmp(qureg, row, col); }

static inline qcomp calcDensityInnerProduct(Qureg a, Qureg b) { return calcInnerProduct(a, b); }
static inline qreal calcHilbertSchmidtDistance(Qureg a, Qureg b) { return calcDistance(a, b); }

BEQUEST_RENAMED(
    calcProbOfAllOutcomes, calcProbsOfAllMultiQubitOutcomes, (qreal* probs, Qureg qureg, int* qubits, int count),
    (probs, qureg, qubits, count))

static inline qcomp calcExpecDiagonalOp(Qureg qureg, FullStateDiagMatr op) {
    return calcExpecNonHermitianFullStateDiagMatr(qureg, op);
}

#endif
