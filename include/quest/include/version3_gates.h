/* The gates, operators and channels of QuEST 3. Part of deprecated.h. */
#ifndef BEQUEST_VERSION3_GATES_H
#define BEQUEST_VERSION3_GATES_H

/* `params` and `args` follow the Qureg. In them, c is a control, t a target, and cs and ts are lists of nc and nt. */
#define BEQUEST_GATE(old, current, params, args) \
    BEQUEST_RENAMED(old, current, (Qureg qureg, BEQUEST_OPEN params), (qureg, BEQUEST_OPEN args))

BEQUEST_GATE(hadamard, applyHadamard, (int t), (t))
BEQUEST_GATE(sGate, applyS, (int t), (t))
BEQUEST_GATE(tGate, applyT, (int t), (t))
BEQUEST_GATE(pauliX, applyPauliX, (int t), (t))
BEQUEST_GATE(pauliY, applyPauliY, (int t), (t))
BEQUEST_GATE(pauliZ, applyPauliZ, (int t), (t))
BEQUEST_GATE(controlledNot, applyControlledPauliX, (int c, int t), (c, t))
BEQUEST_GATE(controlledPauliX, applyControlledPauliX, (int c, int t), (c, t))
BEQUEST_GATE(controlledPauliY, applyControlledPauliY, (int c, int t), (c, t))
BEQUEST_GATE(controlledPauliZ, applyControlledPauliZ, (int c, int t), (c, t))
BEQUEST_GATE(multiQubitNot, applyMultiQubitNot, (int* ts, int nt), (ts, nt))
BEQUEST_GATE(
    multiControlledMultiQubitNot, applyMultiControlledMultiQubitNot, (int* cs, int nc, int* ts, int nt), (cs, nc, ts, nt))
BEQUEST_GATE(swapGate, applySwap, (int t1, int t2), (t1, t2))
BEQUEST_GATE(sqrtSwapGate, applySqrtSwap, (int t1, int t2), (t1, t2))

BEQUEST_GATE(phaseShift, applyPhaseShift, (int t, qreal angle), (t, angle))
BEQUEST_GATE(controlledPhaseShift, applyTwoQubitPhaseShift, (int t1, int t2, qreal angle), (t1, t2, angle))
BEQUEST_GATE(multiControlledPhaseShift, applyMultiQubitPhaseShift, (int* ts, int nt, qreal angle), (ts, nt, angle))
BEQUEST_GATE(controlledPhaseFlip, applyTwoQubitPhaseFlip, (int t1, int t2), (t1, t2))
BEQUEST_GATE(multiControlledPhaseFlip, applyMultiQubitPhaseFlip, (int* ts, int nt), (ts, nt))

BEQUEST_GATE(rotateX, applyRotateX, (int t, qreal angle), (t, angle))
BEQUEST_GATE(rotateY, applyRotateY, (int t, qreal angle), (t, angle))
BEQUEST_GATE(rotateZ, applyRotateZ, (int t, qreal angle), (t, angle))
BEQUEST_GATE(controlledRotateX, applyControlledRotateX, (int c, int t, qreal angle), (c, t, angle))
BEQUEST_GATE(controlledRotateY, applyControlledRotateY, (int c, int t, qreal angle), (c, t, angle))
BEQUEST_GATE(controlledRotateZ, applyControlledRotateZ, (int c, int t, qreal angle), (c, t, angle))
BEQUEST_GATE(rotateAroundAxis, applyRotateAroundAxis, (int t, qreal angle, Vector axis), (t, angle, axis.x, axis.y, axis.z))
BEQUEST_GATE(
    controlledRotateAroundAxis, applyControlledRotateAroundAxis, (int c, int t, qreal angle, Vector axis),
    (c, t, angle, axis.x, axis.y, axis.z))
BEQUEST_GATE(multiRotateZ, applyPhaseGadget, (int* ts, int nt, qreal angle), (ts, nt, angle))
BEQUEST_GATE(
    multiControlledMultiRotateZ, applyMultiControlledPhaseGadget, (int* cs, int nc, int* ts, int nt, qreal angle),
    (cs, nc, ts, nt, angle))

BEQUEST_GATE(compactUnitary, applyCompMatr1, (int t, Complex alpha, Complex beta), (t, _fromCompact(alpha, beta)))
BEQUEST_GATE(
    controlledCompactUnitary, applyControlledCompMatr1, (int c, int t, Complex alpha, Complex beta),
    (c, t, _fromCompact(alpha, beta)))
BEQUEST_GATE(unitary, applyCompMatr1, (int t, ComplexMatrix2 u), (t, _fromMatrix2(u)))
BEQUEST_GATE(controlledUnitary, applyControlledCompMatr1, (int c, int t, ComplexMatrix2 u), (c, t, _fromMatrix2(u)))
BEQUEST_GATE(
    multiControlledUnitary, applyMultiControlledCompMatr1, (int* cs, int nc, int t, ComplexMatrix2 u),
    (cs, nc, t, _fromMatrix2(u)))
BEQUEST_GATE(
    multiStateControlledUnitary, applyMultiStateControlledCompMatr1,
    (int* cs, int* states, int nc, int t, ComplexMatrix2 u), (cs, states, nc, t, _fromMatrix2(u)))
BEQUEST_GATE(twoQubitUnitary, applyCompMatr2, (int t1, int t2, ComplexMatrix4 u), (t1, t2, _fromMatrix4(u)))
BEQUEST_GATE(
    controlledTwoQubitUnitary, applyControlledCompMatr2, (int c, int t1, int t2, ComplexMatrix4 u),
    (c, t1, t2, _fromMatrix4(u)))
BEQUEST_GATE(
    multiControlledTwoQubitUnitary, applyMultiControlledCompMatr2, (int* cs, int nc, int t1, int t2, ComplexMatrix4 u),
    (cs, nc, t1, t2, _fromMatrix4(u)))
BEQUEST_GATE(multiQubitUnitary, applyCompMatr, (int* ts, int nt, CompMatr u), (ts, nt, u))
BEQUEST_GATE(controlledMultiQubitUnitary, applyControlledCompMatr, (int c, int* ts, int nt, CompMatr u), (c, ts, nt, u))
BEQUEST_GATE(
    multiControlledMultiQubitUnitary, applyMultiControlledCompMatr, (int* cs, int nc, int* ts, int nt, CompMatr u),
    (cs, nc, ts, nt, u))
BEQUEST_GATE(diagonalUnitary, applyDiagMatr, (int* ts, int nt, DiagMatr u), (ts, nt, u))

/* Operators, which need not be unitary */

BEQUEST_GATE(applyMatrix2, leftapplyCompMatr1, (int t, ComplexMatrix2 m), (t, _fromMatrix2(m)))
BEQUEST_GATE(applyMatrix4, leftapplyCompMatr2, (int t1, int t2, ComplexMatrix4 m), (t1, t2, _fromMatrix4(m)))
BEQUEST_GATE(applyMatrixN, leftapplyCompMatr, (int* ts, int nt, CompMatr m), (ts, nt, m))
BEQUEST_GATE(applySubDiagonalOp, leftapplyDiagMatr, (int* ts, int nt, DiagMatr m), (ts, nt, m))
BEQUEST_GATE(applyDiagonalOp, leftapplyFullStateDiagMatr, (FullStateDiagMatr m), (m))
BEQUEST_GATE(applyProjector, applyQubitProjector, (int t, int outcome), (t, outcome))
BEQUEST_GATE(applyQFT, applyQuantumFourierTransform, (int* ts, int nt), (ts, nt, false))
BEQUEST_RENAMED(applyFullQFT, applyFullQuantumFourierTransform, (Qureg qureg), (qureg, false))

#define BEQUEST_UNCHECKED_GATE(old, checked, params, args) \
    static inline void old(Qureg qureg, BEQUEST_OPEN params) { \
        BEQUEST_UNCHECKED; \
        checked(qureg, BEQUEST_OPEN args); \
    }

BEQUEST_UNCHECKED_GATE(applyGateMatrixN, applyCompMatr, (int* ts, int nt, CompMatr m), (ts, nt, m))
BEQUEST_UNCHECKED_GATE(applyGateSubDiagonalOp, applyDiagMatr, (int* ts, int nt, DiagMatr m), (ts, nt, m))
BEQUEST_UNCHECKED_GATE(
    applyMultiControlledGateMatrixN, applyMultiControlledCompMatr, (int* cs, int nc, int* ts, int nt, CompMatr m),
    (cs, nc, ts, nt, m))

static inline void applyPauliHamil(Qureg in, PauliStrSum hamil, Qureg out) {
    /* Not `in`, which version 3 leaves as it was. */
    BEQUEST_SCOPED(_dropQureg) Qureg product = createCloneQureg(in);
    if (!product.numQubits) return;
    leftapplyPauliStrSum(product, hamil, out);
    setQuregToClone(out, product);
}

static inline void applyPauliSum(Qureg in, enum pauliOpType* codes, qreal* coeffs, int numTerms, Qureg out) {
    BEQUEST_SCOPED(_dropPauliStrSum)
    PauliStrSum sum = _createPauliStrSumFromCodes(__func__, in.numQubits, codes, coeffs, numTerms);
    if (sum.numTerms) applyPauliHamil(in, sum, out);
}

/* Channels */

BEQUEST_GATE(mixPauli, mixPaulis, (int t, qreal x, qreal y, qreal z), (t, x, y, z))
BEQUEST_GATE(mixDensityMatrix, mixQureg, (qreal prob, Qureg other), (other, prob))

/* The body of a function that mixes `numOps` operators, where `elem` is operator `op` at `row` and `col`. */
#define BEQUEST_MIX_OPERATORS(targets, numTargets, elem) \
    BEQUEST_SCOPED(_dropKrausMap) KrausMap map = createKrausMap(numTargets, numOps); \
    if (!map.numQubits) return; \
    for (int op = 0; op < numOps; op++) \
        for (qindex row = 0; row < map.numRows; row++) \
            for (qindex col = 0; col < map.numRows; col++) map.matrices[op][row][col] = elem; \
    syncKrausMap(map); \
    mixKrausMap(qureg, targets, numTargets, map)

static inline void v3_mixKrausMap(Qureg qureg, int target, ComplexMatrix2* ops, int numOps) {
    BEQUEST_MIX_OPERATORS(&target, 1, getQcomp(ops[op].real[row][col], ops[op].imag[row][col]));
}

static inline void mixTwoQubitKrausMap(Qureg qureg, int target1, int target2, ComplexMatrix4* ops, int numOps) {
    int targets[] = {target1, target2};
    BEQUEST_MIX_OPERATORS(targets, 2, getQcomp(ops[op].real[row][col], ops[op].imag[row][col]));
}

static inline void mixMultiQubitKrausMap(Qureg qureg, int* targets, int numTargets, CompMatr* ops, int numOps) {
    for (int op = 0; op < numOps && numTargets > 0; op++)
        if (ops[op].numQubits != numTargets || !ops[op].cpuElems) {
            _raiseQuESTInputError(__func__, "Each Kraus operator must be a created matrix with one qubit for each target.");
            return;
        }
    BEQUEST_MIX_OPERATORS(targets, numTargets, ops[op].cpuElems[row][col]);
}

BEQUEST_UNCHECKED_GATE(mixNonTPKrausMap, v3_mixKrausMap, (int t, ComplexMatrix2* ops, int count), (t, ops, count))
BEQUEST_UNCHECKED_GATE(
    mixNonTPTwoQubitKrausMap, mixTwoQubitKrausMap, (int t1, int t2, ComplexMatrix4* ops, int count), (t1, t2, ops, count))
BEQUEST_UNCHECKED_GATE(
    mixNonTPMultiQubitKrausMap, mixMultiQubitKrausMap, (int* ts, int nt, CompMatr* ops, int count), (ts, nt, ops, count))

#ifdef __cplusplus
BEQUEST_GATE(mixKrausMap, v3_mixKrausMap, (int t, ComplexMatrix2* ops, int count), (t, ops, count))
#endif

#endif
