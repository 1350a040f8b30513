// A gradient is right or refused, whatever the program did behind the recording's back.
#include "system.hpp"

namespace {

void layer(Qureg q, qreal angle) {
    for (int t = 0; t < q.numQubits; t++) applyRotateY(q, t, angle + t);
    for (int t = 1; t < q.numQubits; t++) applyControlledPauliX(q, t - 1, t);
}

Reals gradientOf(Qureg q) {
    Reals gradient;
    calcGradientOfExpecPauliStrSum(gradient, q, createInlinePauliStrSum("1 ZI\n0.5 XZ"));
    return gradient;
}

// Records three layers, and lets `meddle` act after so many. After four, the recording has stopped.
Qureg recordWith(int numQubits, int when, const std::function<void(Qureg)>& meddle) {
    Qureg q = createCustomQureg(numQubits, 0, 0, usesGpu, 0);
    startRecordingQureg(q);
    for (int step = 0; step <= 4; step++) {
        if (step == when) meddle(q);
        if (step < 3) layer(q, 0.3 + step);
        if (step == 3) stopRecordingQureg(q);
    }
    return q;
}

// Compares the gradient with parameter shift, which is exact for a rotation whatever the other gates are.
void requireGradientThrough(int numQubits, const std::function<void(Qureg)>& constant) {
    Qureg q = createCustomQureg(numQubits, 0, 0, usesGpu, 0);
    PauliStrSum observable = createInlinePauliStrSum("1 ZI\n0.5 XZ");
    auto run = [&](int shifted, qreal shift) {
        for (int k = 0; k < 6; k++) {
            (k % 3 ? applyRotateY : applyRotateX)(q, k % 2, 0.4 + k + (k == shifted ? shift : 0));
            if (k % 2) constant(q);
        }
    };
    scramble(q), startRecordingQureg(q), run(0, 0), stopRecordingQureg(q);
    Reals gradient = gradientOf(q);
    for (int k = 0; k < 6; k++) {
        auto at = [&](qreal shift) { return scramble(q), run(k, shift), calcExpecPauliStrSum(q, observable); };
        requireNear(gradient.at(k), (at(std::acos(0)) - at(-std::acos(0))) / 2, "derivative " + std::to_string(k), SINGLE ? 1e-5 : 1e-13);
    }
}

// The Fourier matrix, with errors of about `error` in its product with its adjoint.
CompMatr roughFourier(int numQubits, double error) {
    CompMatr matrix = createCompMatr(numQubits);
    double size = double(matrix.numRows);
    for (int r = 0; r < size; r++)
        for (int c = 0; c < size; c++)
            matrix.cpuElems[r][c] = qcomp(std::polar((1 + error * std::sin(r * r + 3 * c)) / std::sqrt(size), 4 * std::acos(0) * r * c / size));
    syncCompMatr(matrix);
    return matrix;
}

}  // namespace

CPU_CASE(aWriteToTheAmplitudesIsNoticed) {
    start();
    for (int numQubits : {2, 13})
        for (int when = 1; when <= 4; when++)
            for (bool wholeEnvironment : {false, true}) {
                Qureg q = recordWith(numQubits, when, [&](Qureg q) {
                    calcTotalProb(q);
                    wholeEnvironment ? syncQuESTEnv() : syncQuregFromGpu(q);
                    q.cpuAmps[q.numAmps - 2] += qcomp(0, SINGLE ? 1e-2 : 1e-9);
                });
                requireRefusal("does not lead back", [&] { gradientOf(q); });
            }
}

CPU_CASE(aGateOnANarrowedCopyIsNoticed) {
    start();
    for (int when = 1; when <= 4; when++) {
        Qureg q = recordWith(4, when, [](Qureg q) {
            q.numQubits--, q.logNumAmps--, q.logNumAmpsPerNode--, q.numAmps /= 2, q.numAmpsPerNode /= 2;
            applyPauliZ(q, 0);
        });
        requireRefusal("does not lead back", [&] { gradientOf(q); });
    }
}

CASE(lookingAtTheAmplitudesChangesNoGradient) {
    start();
    for (int numQubits : {2, 13}) {
        Reals expected = gradientOf(recordWith(numQubits, 0, [](Qureg) {}));
        for (int when = 0; when <= 4; when++) {
            Reals got = gradientOf(recordWith(numQubits, when, syncQuregFromGpu));
            requireAmps(Amps(got.begin(), got.end()), Amps(expected.begin(), expected.end()), "the gradient");
        }
    }
}

CASE(aGradientPassesThroughEveryMatrixThatValidationAccepts) {
    start();
    qreal root = SINGLE ? 0.707 : 0.7071068;
    requireGradientThrough(2, [&](Qureg q) { applyCompMatr1(q, 0, getCompMatr1({{root, root}, {root, -root}})); });
    for (double error : {SINGLE ? 1e-3 : 3e-7, 0.02}) {
        if (error > 0.01) setQuESTValidationEpsilon(0.01);
        CompMatr narrow = roughFourier(2, error), wide = roughFourier(6, error);
        requireGradientThrough(3, [&](Qureg q) { applyControlledCompMatr(q, 2, {1, 0}, narrow); });
        requireGradientThrough(7, [&](Qureg q) { applyControlledCompMatr(q, 6, {1, 0, 2, 5, 4, 3}, wide); });
    }
    FullStateDiagMatr diagonal = createCustomFullStateDiagMatr(9, 0, usesGpu, 0);
    for (int i = 0; i < 512; i++) diagonal.cpuElems[i] = qcomp(std::polar(1 + 0.009 * std::sin(i), 0.7 * i));
    syncFullStateDiagMatr(diagonal);
    requireGradientThrough(9, [&](Qureg q) { applyFullStateDiagMatr(q, diagonal), applyFullStateDiagMatrPower(q, diagonal, 0.5); });
    requireGradientThrough(2, [&](Qureg q) { applyDiagMatr1(q, 1, getDiagMatr1({1.009, qcomp(0, 0.995)})); });
    PauliStrSum leaky = createInlinePauliStrSum("1+0.005i XY\n0.5 ZI");
    requireGradientThrough(2, [&](Qureg q) { applyTrotterizedPauliStrSumGadget(q, leaky, 1, 1, 1, false); });
}

CASE(aMatrixWithNoInverseGivesNoGradient) {
    start();
    setQuESTValidationOff();
    CompMatr dense = createCompMatr(6);
    DiagMatr diagonal = createDiagMatr(9);
    dense.cpuElems[0][0] = diagonal.cpuElems[0] = 1;
    syncCompMatr(dense), syncDiagMatr(diagonal);
    Qureg q = recordWith(9, 1, [&](Qureg q) {
        requireRefusal("not unitary", [&] { applyCompMatr(q, {0, 1, 2, 3, 4, 5}, dense); });
        applyDiagMatr(q, {0, 1, 2, 3, 4, 5, 6, 7, 8}, diagonal);
    });
    requireRefusal("does not lead back", [&] { gradientOf(q); });
}
