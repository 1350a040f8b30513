// Valid programs whose answers are lost to cancellation, to the drift of a long run, or to a needless refusal.
//
//   real_programs [gpu]
#include "cases.hpp"

#include <cmath>
#include <limits>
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

// φ + Pφ, whose eigenvalue under P is exactly 1. The letters act on the lowest qubits, the last on qubit 0.
Amps eigenstate(Qureg q, const std::string& letters) {
    Amps amps = readAmps(q), sum = amps;
    for (size_t from = 0; from < amps.size(); from++) {
        size_t to = from;
        qcomp image = amps[from];
        for (size_t t = 0; t < letters.size(); t++) {
            char letter = letters.rbegin()[t];
            if (letter == 'X' || letter == 'Y') to ^= size_t(1) << t;
            if (letter == 'Y') image *= qcomp(0, 1);
            if ((letter == 'Y' || letter == 'Z') && from >> t & 1) image = -image;
        }
        sum[to] += image;
    }
    return sum;
}

// cosh(t) - sinh(t) has no digits left at these times.
void dampedEigenstates() {
    for (std::string letters : {"X", "Y", "Z", "ZZZ", "XYZ", "YIY", "ZZZZZZZZZZZZ", "XZYIXXZYYZIY"})
        for (int n : {int(letters.size()), 13, 15})
            for (qreal time : {qreal(19), qreal(IS_SINGLE_PRECISION ? 40 : 300)})
                for (bool asGadget : {false, true}) {
                    Qureg q = scrambled(n);
                    Amps before = eigenstate(q, letters);
                    setQuregAmps(q, 0, before);
                    if (asGadget) applyNonUnitaryPauliGadget(q, getPauliStr(letters), qcomp(0, -2 * time));
                    else applyTrotterizedImaginaryTimeEvolution(q, createInlinePauliStrSum("1 " + letters), time, 2, 1, false);
                    Amps after = readAmps(q);
                    for (qcomp& amp : after) amp *= std::exp(time);
                    requireAmps(after, before, letters + " for a time of " + show(time) + ", undamped,", LOOSE);
                    destroyQureg(q);
                }
}

// The same, for eigenstates that gates have made, of qubits that are still separate.
void dampedProductStates() {
    for (std::string letters : {"X", "Y", "Z", "XX", "XYZ"})
        for (int n : {3, 12, 16}) {
            Qureg q = create(n);
            Ints targets;
            for (char letter : letters) {
                targets.push_back(n - 1 - targets.size());
                if (letter != 'Z') applyHadamard(q, targets.back());
                if (letter == 'Y') applyS(q, targets.back());
            }
            applyNonUnitaryPauliGadget(q, getPauliStr(letters, targets), qcomp(0, -38));
            qreal undamped = std::sqrt(calcTotalProb(q)) * std::exp(qreal(19));
            requireNear(undamped, 1, "the norm under " + letters + " on " + std::to_string(n) + " qubits, undamped,", LOOSE);
        }
}

// The jump operator's own basis keeps its populations, and each coherence decays by exp(-2·rate·time).
void lindbladDephasing() {
    PauliStrSum none = createInlinePauliStrSum("0 I");
    for (int n : {1, 6, 8})
        for (qreal rate : {qreal(0.5), qreal(20), qreal(1000)})
            for (std::string letter : {"X", "Y", "Z"}) {
                Qureg q = createCustomQureg(n, true, 0, usesGpu, -1);
                if (letter == "Z") applyHadamard(q, 0);
                for (int t = 1; t < n; t++) applyHadamard(q, t);
                PauliStrSum jump = createInlinePauliStrSum("1 " + letter);
                applyTrotterizedNoisyTimeEvolution(q, none, &rate, &jump, 1, 1, 1, 1, false);
                std::string under = " under " + letter + " at a rate of " + show(rate);
                qreal decay = std::exp(-2 * rate), one = letter == "Z" ? 0.5 : (1 - decay) / 2;
                requireNear(calcTotalProb(q), 1, "the trace" + under, LOOSE);
                requireNear(calcProbOfQubitOutcome(q, 0, 1), one, "P(1)" + under, LOOSE);
                if (letter == "Z")
                    requireNear(getDensityQuregAmp(q, 0, 1) * qreal(1 << n), decay, "the coherence" + under,
                                LOOSE * decay + std::numeric_limits<qreal>::min());
                destroyQureg(q);
            }
}

// 2 - 2·|overlap| cannot tell these states apart.
void distanceOfCloseStates() {
    qreal distance = IS_SINGLE_PRECISION ? 1e-4 : 1e-10;
    for (auto [n, isDensity] : {std::pair{3, false}, {15, false}, {3, true}}) {
        Qureg a = createCustomQureg(n, isDensity, 0, usesGpu, -1);
        for (int t = 0; t < n; t++) applyRotateY(a, t, 0.4 + t), applyControlledPauliX(a, t, (t + 1) % n);
        Qureg b = createCloneQureg(a);
        applyRotateY(b, 1, 2 * distance), applyPauliGadget(b, getPauliStr("I"), 0.7);
        requireNear(calcDistance(a, b) / distance, isDensity ? std::sqrt(2) : 1, "the distance, in units of its size", 1e-2);
    }
}

void scale(Qureg q, qreal factor) {
    Amps amps = readAmps(q);
    for (qcomp& amp : amps) amp *= factor;
    setQuregAmps(q, 0, amps);
}

// A planned pass leaves factors pending, so what it stores may be larger or smaller than the state.
void extremeAmplitudes() {
    auto circuit = [](qreal factor) {
        int n = 15;
        Qureg q = scrambled(n);
        scale(q, factor);
        for (int gate = 0; gate < 600; gate++) {
            int t = gate % n, c = (t + 1 + gate % 5) % n;
            gate % 3 ? applyRotateX(q, t, gate % 7 ? 0.37 * gate : M_PI - 1e-3) : applyHadamard(q, t);
            gate % 4 ? applyControlledPauliZ(q, c, t) : applyControlledPauliX(q, c, t);
        }
        Amps amps = readAmps(q);
        for (qcomp& amp : amps) amp /= factor;
        return amps;
    };
    Amps plain = circuit(1);
    double huge = IS_SINGLE_PRECISION ? 1e25 : 1e200;
    for (qreal factor : {huge, 1 / huge}) requireAmps(circuit(factor), plain, "at a scale of " + show(factor) + ",");
}

// QuEST leaves exact zeros, and programs compare with ==.
void hadamardTwice() {
    for (int n : {5, 12, 16}) {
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
    Qureg shrunk = createCloneQureg(q);
    setQuESTSeeds({2026});
    requireNear(applyQubitMeasurement(q, 0), 1, "the outcome");

    // The same history does not explain this.
    leftapplyDiagMatr1(shrunk, 0, getDiagMatr1({0.9, 0.9}));
    setQuESTInputErrorHandler([](const char*, const char*) {});
    requireNear(applyQubitMeasurement(shrunk, 0), -1, "the outcome of a state that was scaled by 0.9");
    require(std::strstr(getQuESTLastError(), "not to one"), getQuESTLastError());
    setQuESTInputErrorHandler([](const char* call, const char* why) { fail(std::string(call) + ": " + why); });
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
        {"damped eigenstates keep their digits", dampedEigenstates},
        {"damped product states keep theirs", dampedProductStates},
        {"Lindblad dephasing", lindbladDephasing},
        {"the distance of close states", distanceOfCloseStates},
        {"extreme amplitudes", extremeAmplitudes},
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
