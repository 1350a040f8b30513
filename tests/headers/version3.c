/* Source written for QuEST 3 does what it did there. */
#define _POSIX_C_SOURCE 200809L
#include "QuEST.h"

#include "check.h"

static void gates(Qureg a, Qureg b) {
    int qubits[] = {2, 0};
    enum pauliOpType codes[] = {PAULI_X, PAULI_Y};
    Complex alpha = {0.6, 0}, beta = {0, 0.8};
    Vector axis = {0, 2, 0};
    ComplexMatrix2 y = {{{0, 0}, {0, 0}}, {{0, -1}, {1, 0}}};
    ComplexMatrix4 cnot = {{{1, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 1, 0}, {0, 1, 0, 0}}, {{0}}};

    SAME(controlledUnitary(q, 0, 1, y), applyControlledPauliY(q, 0, 1));
    SAME(twoQubitUnitary(q, 2, 0, cnot), controlledNot(q, 2, 0));
    SAME(controlledCompactUnitary(q, 0, 1, alpha, beta), controlledRotateX(q, 0, 1, -2 * acos(0.6)));
    SAME(rotateAroundAxis(q, 1, 0.3, axis), rotateY(q, 1, 0.3));
    SAME(multiRotatePauli(q, qubits, codes, 2, 0.3), applyPauliGadget(q, getPauliStr("XY", qubits, 2), 0.3));
    SAME(applyQFT(q, qubits, 2), applyQuantumFourierTransform(q, qubits, 2, false));

    PauliHamil hamil = createInlinePauliStrSum("0.5 Z");
    SAME(applyTrotterCircuit(q, hamil, 0.3, 1, 1), rotateZ(q, 0, 0.3));
    destroyPauliHamil(hamil);

    SAME(mixKrausMap(q, 1, &y, 1), pauliY(q, 1));
    SAME(mixTwoQubitKrausMap(q, 2, 0, &cnot, 1), controlledNot(q, 2, 0));

    ComplexMatrix2 projector = {{{1, 0}, {0, 0}}, {{0}}};
    qreal epsilon = getQuESTValidationEpsilon();
    SAME(mixNonTPKrausMap(q, 1, &projector, 1), applyProjector(q, 1, 0));
    CHECK(getQuESTValidationEpsilon() == epsilon);

    ComplexMatrixN small = createComplexMatrixN(1);
    REFUSED("one qubit for each target", mixMultiQubitKrausMap(a, qubits, 2, &small, 1));
    destroyComplexMatrixN(small);
}

static void sums(Qureg in, Qureg out) {
    enum pauliOpType codes[] = {PAULI_Z, PAULI_I, PAULI_I, PAULI_Y};
    qreal coeffs[] = {2, 3};
    initClassicalState(in, 1);
    CHECK(isNear(calcExpecPauliSum(in, codes, coeffs, 2, out), -2, 0));

    applyPauliSum(in, codes, coeffs, 2, out);
    Complex flipped = getAmp(out, 3);
    CHECK(isNear(getRealAmp(out, 1), -2, 0) && isNear(fromComplex(flipped), 0, 3) && isNear(getProbAmp(in, 1), 1, 0));
    CHECK(isNear(calcInnerProduct(in, out).real, -2, 0));

    Complex two = {2, 0}, zero = {0, 0}, i = {0, 1};
    setWeightedQureg(two, in, zero, in, i, out);
    CHECK(isNear(fromComplex(getAmp(out, 1)), 2, -2));
}

static void identities(Qureg a, Qureg b) {
    int control = 1, target = 0;
    enum pauliOpType identity = PAULI_I;
    SAME(multiRotatePauli(q, &target, &identity, 1, 3), (void) q);
    SAME(multiControlledMultiRotatePauli(q, &control, 1, &target, &identity, 1, 3), (void) q);

    PauliHamil hamil = createInlinePauliStrSum("7 II\n0.5 IZ");
    SAME(applyTrotterCircuit(q, hamil, 0.3, 2, 1), rotateZ(q, 0, 0.3));
    destroyPauliHamil(hamil);
}

static void workspaces(Qureg qureg, Qureg workspace) {
    int target = 0;
    enum pauliOpType x = PAULI_X, codes[] = {PAULI_Z, PAULI_I, PAULI_I, PAULI_Y};
    qreal coeffs[] = {2, 3};
    initZeroState(qureg);
    CHECK(isNear(calcExpecPauliProd(qureg, &target, &x, 1, workspace), 0, 0) && isNear(getProbAmp(workspace, 1), 1, 0));
    CHECK(isNear(calcExpecPauliSum(qureg, codes, coeffs, 2, workspace), 2, 0) && isNear(getImagAmp(workspace, 2), 1, 0));
}

/* The probability of 1 is one minus that of 0, and the state is scaled as though that were so. */
static void unnormalised(Qureg qureg) {
    ComplexMatrix2 half = {{{0.5, 0}, {0, 0.5}}, {{0}}};
    initZeroState(qureg);
    hadamard(qureg, 0), hadamard(qureg, 0);
    CHECK(calcProbOfOutcome(qureg, 0, 1) == 0);

    int numOnes = 0;
    for (int shot = 0; shot < 400; shot++) {
        initPlusState(qureg);
        applyMatrix2(qureg, 1, half);
        CHECK(isNear(calcProbOfOutcome(qureg, 0, 1), 0.875, 0));
        qreal prob = 0.875;
        int outcome = shot ? measureWithStats(qureg, 0, &prob) : collapseToOutcome(qureg, 0, 1) > 0;
        CHECK(isNear(prob, outcome ? 0.875 : 0.125, 0) && isNear(calcTotalProb(qureg), 0.125 / prob, 0));
        numOnes += outcome;
    }
    CHECK(numOnes > 320 && numOnes < 380);
    initZeroState(qureg);
    REFUSED("zero probability", collapseToOutcome(qureg, 0, 1));
}

static void idleLastQubit(QuESTEnv env) {
    char path[] = "version3_XXXXXX";
    FILE* file = fdopen(mkstemp(path), "w");
    fputs("0.5 3 3 0\n", file);
    fclose(file);
    DiagonalOp diagonal = createDiagonalOpFromPauliHamilFile(path, env);
    remove(path);
    CHECK(diagonal.numQubits == 3 && isNear(diagonal.cpuElems[5], -0.5, 0));
    (void) env;
}

void invalidQuESTInputError(const char* message, const char* function) { countError(function, message); }

int main(void) {
    QuESTEnv env = createQuESTEnv();

    unsigned long seeds[] = {7, 8};
    unsigned read[2];
    seedQuEST(&env, seeds, 2);
    getQuESTSeeds(read);
    CHECK(env.numNodes == 1 && read[0] == 7 && read[1] == 8);

    Qureg a = createDensityQureg(3, env), b = createCloneQureg(a, env), in = createQureg(2, env), out = createQureg(2);
    gates(a, b);
    sums(in, out);
    identities(in, out);
    workspaces(in, out);
    unnormalised(in);
    idleLastQubit(env);
    REFUSED("qubit 7", hadamard(in, 7));

    syncQuESTEnv(env);
    destroyQureg(a, env);
    destroyQuESTEnv(env);
    if (!env.isDistributed) CHECK(isNear(calcTotalProb(createQureg(2, createQuESTEnv())), 1, 0));
    return failures != 0;
}
