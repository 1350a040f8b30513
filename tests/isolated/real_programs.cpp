// Valid programs whose answers are lost to cancellation, to the drift of a long run, or to a needless refusal.
//
//   real_programs [gpu]
#include "cases.hpp"

#include <cmath>
#include <numeric>

using namespace cases;

namespace {

constexpr bool IS_SINGLE_PRECISION = sizeof(qreal) == 4;
constexpr double LOOSE = IS_SINGLE_PRECISION ? 2e-4 : 1e-11;

// On the GPU, if that is being tested, however small it is.
Qureg create(int numQubits) { return createCustomQureg(numQubits, false, 0, usesGpu, -1); }

// An entangled state with no symmetry.
Qureg scrambled(int numQubits) {
    Qureg q = create(numQubits);
    for (int t = 0; t < numQubits; t++) applyRotateY(q, t, 0.4 + 0.21 * t), applyRotateZ(q, t, 0.9 - 0.13 * t);
    for (int t = 1; t < numQubits; t++) applyControlledRotateX(q, t - 1, t, 0.7 + 0.05 * t);
    return q;
}

void requireBasisState(Qureg q) {
    Amps amps = readAmps(q);
    requireNear(amps.size() - std::count(amps.begin(), amps.end(), qcomp(0)), 1, "the number of non-zero amplitudes");
}

// The terms commute, so one step is exact. With cosh - sinh the best cut would vanish.
void maxCutByImaginaryTime() {
    PauliStrSum cost = createInlinePauliStrSum("2 IIIZZ\n1 IIZIZ\n1 IZIIZ\n1 ZIIIZ\n1 IIZZI\n1 IZIZI\n1 ZIIZI");
    Qureg q = create(5);
    initPlusState(q);
    applyTrotterizedImaginaryTimeEvolution(q, cost, IS_SINGLE_PRECISION ? 5 : 10, 1, 1, false);
    setQuregToRenormalized(q);
    requireNear(calcExpecPauliStrSum(q, cost), -4, "the energy", 1e-4);
}

void dampedAmplitude() {
    Qureg q = create(3);
    applyTrotterizedImaginaryTimeEvolution(q, createInlinePauliStrSum("1 ZZZ"), 19, 1, 1, false);
    requireNear(getQuregAmp(q, 0) / qreal(std::exp(-19.0)), 1, "the amplitude over exp(-19)", LOOSE);
}

// QuEST leaves exact zeros, and programs compare with ==.
void hadamardTwice() {
    for (int n : {5, 12}) {
        Qureg q = create(n);
        for (int gate = 0; gate < 2 * n; gate++) applyHadamard(q, gate % n);
        requireBasisState(q);
    }
}

void phasesAndNots() {
    Qureg q = create(12);
    for (int gate = 0; gate < 36; gate++) {
        int t = gate % 12;
        applyPauliX(q, t), applyRotateZ(q, t, 0.3 + t), applyControlledPauliX(q, (t + 1) % 12, t);
    }
    requireBasisState(q);
}

void indexedPaulis() {
    Qureg q = scrambled(4);
    auto energy = [&](const char* text) { return calcExpecPauliStrSum(q, createInlinePauliStrSum(text)); };
    requireNear(energy("0.5 Z0Z1\n0.25 Z1Z2\n-0.75 X2X3"), energy("0.5 IIZZ\n0.25 IZZI\n-0.75 XXII"), "the energy", LOOSE);
}

void measureAfterGrover() {
    int n = IS_SINGLE_PRECISION ? 10 : 17;
    Qureg q = create(n);
    Ints all(n);
    std::iota(all.begin(), all.end(), 0);
    initPlusState(q);
    for (int round = 0; round < int(M_PI / 4 * std::sqrt(1 << n)); round++) {
        applyMultiQubitPhaseFlip(q, all);
        for (int t : all) applyHadamard(q, t), applyPauliX(q, t);
        applyMultiQubitPhaseFlip(q, all);
        for (int t : all) applyPauliX(q, t), applyHadamard(q, t);
    }
    setQuESTSeeds({2026});
    requireNear(applyQubitMeasurement(q, 0), 1, "the outcome");
}

void measureAfterLongEvolution() {
    int n = 11;
    std::vector<PauliStr> strings;
    for (int t = 0; t < n; t++) strings.insert(strings.end(), {getPauliStr("ZZ", {t, (t + 1) % n}), getPauliStr("X", {t})});
    Qureg q = create(n);
    applyTrotterizedUnitaryTimeEvolution(q, createPauliStrSum(strings, Amps(2 * n, -1)), 10, 2, 3000, false);
    applyQubitMeasurement(q, 0);
    requireNear(calcTotalProb(q), 1, "the norm after the measurement", LOOSE);
}

// Unbiased rounding drifts as the square root of the number of gates.
void unbiasedRounding() {
    int n = 12;
    Qureg q = scrambled(n);
    srand48(1);
    for (int gate = 0; gate < 1000000; gate += 2) {
        int t = lrand48() % n, c = (t + 1 + lrand48() % (n - 1)) % n;
        (gate & 2 ? applyRotateX : applyRotateY)(q, t, 6.28 * drand48());
        (gate & 4 ? applyControlledPauliX : applyControlledPauliZ)(q, c, t);
    }
    requireNear(calcTotalProb(q), 1, "the norm", 6e-13);
}

// Each state is a Bell state, up to rounding, and so an eigenstate.
void varianceOfAnEigenstate() {
    SparseMatr matrix = createSparseMatrFromPauliStrSum(createInlinePauliStrSum("-75.1 II\n0.4 ZZ\n0.3 XX"), 2);
    for (Qureg q : {create(2), createCustomQureg(2, true, 0, usesGpu, 0)})
        for (int turn = 0; turn < 100; turn++) {
            initZeroState(q);
            applyRotateY(q, 0, 0.1 * turn), applyRotateY(q, 0, M_PI / 2 - 0.1 * turn), applyControlledPauliX(q, 0, 1);
            // A density matrix's own rounding counts to first order, and a state vector's only to second.
            double most = q.isDensityMatrix ? TOLERANCE : IS_SINGLE_PRECISION ? 1e-7 : 1e-20;
            double variance = calcVarianceSparseMatr(q, matrix);
            require(variance >= 0 && variance < most, "the variance is " + show(variance));
        }
}

void sumBuiltByHand() {
    PauliStr strings[] = {getPauliStr("ZX"), getPauliStr("YI")};
    qcomp coeffs[] = {0.5, -2};
    int isHermitian = -1;
    PauliStrSum byHand{2, strings, coeffs, &isHermitian}, created = createPauliStrSum(strings, coeffs, 2);
    Qureg q = scrambled(3);
    qreal energy = calcExpecPauliStrSum(q, created);
    requireNear(calcExpecPauliStrSum(q, byHand), energy, "the energy");
    require(isHermitian == 1, "the flag was not set");

    qcomp doubled[] = {1, -4};
    PauliStrSum altered = created;
    altered.coeffs = doubled;
    requireNear(calcExpecPauliStrSum(q, altered), 2 * energy, "the energy with the program's own coefficients");

    sortPauliStrSumMagnitude(byHand);
    require(coeffs[0] == qcomp(-2) && strings[0].lowPaulis == getPauliStr("YI").lowPaulis, "the sum was not sorted");
    destroyPauliStrSum(byHand);
}

}  // namespace

int main(int, char** argv) {
    chooseDevice(argv);
    Cases cases = {
        {"MaxCut by imaginary time", maxCutByImaginaryTime},
        {"a damped amplitude keeps its digits", dampedAmplitude},
        {"Hadamard twice leaves zeros", hadamardTwice},
        {"phases and NOTs leave zeros", phasesAndNots},
        {"indexed Paulis", indexedPaulis},
        {"measurement after Grover", measureAfterGrover},
        {"measurement after a long evolution", measureAfterLongEvolution},
        {"variance of an eigenstate", varianceOfAnEigenstate},
        {"a sum built by hand", sumBuiltByHand},
    };
    if (!IS_SINGLE_PRECISION) cases.push_back({"unbiased rounding", unbiasedRounding});
    Tally tally;
    tally.runTogether(initQuESTEnv, cases);
    return tally.finish();
}
