// Times one call of each family in the QuEST 4.3 API, so that one source links against any implementation of it.
//
//   calls QUBITS[,QUBITS...] [NAME[,NAME...]]     prints: name qubits seconds device
//
// QUBITS is log2 of the number of amplitudes, even and at least 6; a density matrix has half as many qubits. Each call
// is followed by syncQuESTEnv, so nothing is fused with the next. The time is the best of three batches of calls.

#include "quest.h"
#include "repeats.hpp"

#include <cmath>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace {

using Qubits = std::vector<int>;
using Family = std::pair<std::string, std::function<void()>>;

// `count` qubits, spread evenly over a register.
Qubits spread(Qureg q, int count) {
    Qubits qubits(std::min(count, q.numQubits));
    for (size_t i = 0; i < qubits.size(); i++) qubits[i] = i * q.numQubits / qubits.size();
    return qubits;
}

// A unitary with no zeros: the Fourier matrix.
std::vector<std::vector<qcomp>> fourier(int numQubits, qreal scale = 1) {
    int dim = 1 << numQubits;
    std::vector<std::vector<qcomp>> rows(dim, std::vector<qcomp>(dim));
    for (int i = 0; i < dim * dim; i++)
        rows[i / dim][i % dim] = qcomp(std::polar(scale / std::sqrt(dim), 2 * M_PI * (i / dim * (i % dim) + 0.3) / dim));
    return rows;
}

std::vector<qcomp> phases(qindex count) {
    std::vector<qcomp> elems(count);
    for (qindex i = 0; i < count; i++) elems[i] = qcomp(std::polar(1.0, 0.1 + 0.7 * (i % 1000)));
    return elems;
}

// Near enough to the identity that applying it many times stays in range.
PauliStrSum ring(int n, const std::vector<std::string>& pairs) {
    std::vector<PauliStr> strings{getPauliStr("I")};
    std::vector<qcomp> coeffs{1};
    for (int t = 0; t < n; t++)
        for (auto& pair : pairs) {
            strings.push_back(getPauliStr(pair, Qubits{t, (t + 1) % n}));
            coeffs.push_back(1e-5);
        }
    return createPauliStrSum(strings, coeffs);
}

// A register, and an operand of each kind that suits it.
struct Fixture {
    Qureg q, other, work;
    Qubits all, half, five, three, zeros;
    std::vector<qcomp> amps, ampsRead;
    std::vector<qreal> probs;
    CompMatr1 one = getCompMatr1(fourier(1));
    CompMatr2 two = getCompMatr2(fourier(2));
    CompMatr dense3, dense5, dense6;
    DiagMatr diag3, diagHalf;
    FullStateDiagMatr full, hermitian;
    PauliStr str;
    PauliStrSum sum, zSum;
    KrausMap kraus1 = createKrausMap(1, 2), kraus2 = createKrausMap(2, 2);
    SuperOp super = createSuperOp(1);

    Fixture(int n, Qureg (*create)(int)) : q(create(n)), other(create(n)), work(create(n)) {
        all = spread(q, n), half = spread(q, n / 2), five = spread(q, 5), three = spread(q, 3), zeros = Qubits(n);
        amps = phases(qindex(1) << n), ampsRead = amps, probs.resize(amps.size());
        for (auto [matrix, size] : {std::pair{&dense3, 3}, {&dense5, int(five.size())}, {&dense6, std::min(n, 6)}})
            setCompMatr(*matrix = createCompMatr(size), fourier(size));
        for (auto [matrix, size] : {std::pair{&diag3, 3}, {&diagHalf, n / 2}})
            setDiagMatr(*matrix = createDiagMatr(size), phases(1 << size));
        setFullStateDiagMatr(full = createFullStateDiagMatr(n), 0, amps);
        str = getPauliStr("XYZ", three), sum = ring(n, {"XX", "YY", "ZZ"}), zSum = ring(n, {"ZZ"});
        hermitian = createFullStateDiagMatrFromPauliStrSum(zSum);
        setKrausMap(kraus1, {fourier(1, 0.6), fourier(1, 0.8)});
        setKrausMap(kraus2, {fourier(2, 0.6), fourier(2, 0.8)});
        setSuperOp(super, fourier(2));
    }

    ~Fixture() {
        for (auto qureg : {q, other, work}) destroyQureg(qureg);
        for (auto matrix : {dense3, dense5, dense6}) destroyCompMatr(matrix);
        for (auto matrix : {diag3, diagHalf}) destroyDiagMatr(matrix);
        for (auto matrix : {full, hermitian}) destroyFullStateDiagMatr(matrix);
        for (auto terms : {sum, zSum}) destroyPauliStrSum(terms);
        for (auto map : {kraus1, kraus2}) destroyKrausMap(map);
        destroySuperOp(super);
    }

    void prepare() {
        for (auto qureg : {q, other}) {
            initPlusState(qureg);
            applyFullStateDiagMatr(qureg, full);
        }
        applyRotateY(other, 0, 0.3);
        syncQuESTEnv();
    }
};

#define FAMILY(name, ...) Family(name, [&f] { [[maybe_unused]] Qureg q = f.q; __VA_ARGS__; })
#define LIST(qubits) f.qubits.data(), f.qubits.size()

std::vector<Family> onAnyRegister(Fixture& f) {
    return {
        FAMILY("hadamard", applyHadamard(q, f.three[1])),
        FAMILY("rotation", applyRotateX(q, f.three[1], 0.3)),
        FAMILY("phase", applyTwoQubitPhaseShift(q, f.three[1], f.three[2], 0.3)),
        FAMILY("toffoli", applyMultiControlledPauliX(q, &f.three[1], 2, 0)),
        FAMILY("manyControls", applyMultiControlledHadamard(q, &f.all[1], q.numQubits - 1, 0)),
        FAMILY("swap", applySwap(q, 0, f.three[2])),
        FAMILY("pauliString", applyPauliStr(q, f.str)),
        FAMILY("pauliGadget", applyPauliGadget(q, f.str, 0.3)),
        FAMILY("phaseGadget", applyPhaseGadget(q, LIST(three), 0.3)),
        FAMILY("matrix1", applyCompMatr1(q, 0, f.one)),
        FAMILY("matrix2", applyCompMatr2(q, 0, f.three[2], f.two)),
        FAMILY("matrix3", applyCompMatr(q, LIST(three), f.dense3)),
        FAMILY("matrix5", applyCompMatr(q, LIST(five), f.dense5)),
        FAMILY("matrix6", applyCompMatr(q, spread(q, 6), f.dense6)),
        FAMILY("diagonal3", applyDiagMatr(q, LIST(three), f.diag3)),
        FAMILY("diagonalHalf", applyDiagMatr(q, LIST(half), f.diagHalf)),
        FAMILY("diagonalPower", applyDiagMatrPower(q, LIST(half), f.diagHalf, 0.3)),
        FAMILY("fullDiagonal", applyFullStateDiagMatr(q, f.full)),
        FAMILY("fullDiagonalPower", applyFullStateDiagMatrPower(q, f.full, 0.3)),
        FAMILY("leftMatrix2", leftapplyCompMatr2(q, 0, 1, f.two)),
        FAMILY("leftFullDiagonal", leftapplyFullStateDiagMatr(q, f.full)),
        FAMILY("leftPauliSum", leftapplyPauliStrSum(q, f.sum, f.work)),
        FAMILY("fourier", applyQuantumFourierTransform(q, LIST(five), false)),
        FAMILY("trotter", applyTrotterizedUnitaryTimeEvolution(q, f.zSum, 0.1, 1, 1, false)),
        FAMILY("projector", applyQubitProjector(q, f.three[1], 0)),
        FAMILY("projectorHalf", applyMultiQubitProjector(q, f.half.data(), f.zeros.data(), f.half.size())),
        FAMILY("projectorAll", applyMultiQubitProjector(q, f.all.data(), f.zeros.data(), q.numQubits)),
        FAMILY("measure", applyQubitMeasurement(q, f.three[1])),
        FAMILY("measureAll", applyMultiQubitMeasurement(q, LIST(all))),
        FAMILY("forceHalf", applyForcedMultiQubitMeasurement(q, f.half.data(), f.zeros.data(), f.half.size())),
        FAMILY("probBasis", calcProbOfBasisState(q, 5)),
        FAMILY("probQubit", calcProbOfQubitOutcome(q, f.three[1], 0)),
        FAMILY("probHalf", calcProbOfMultiQubitOutcome(q, f.half.data(), f.zeros.data(), f.half.size())),
        FAMILY("probsThree", calcProbsOfAllMultiQubitOutcomes(f.probs.data(), q, LIST(three))),
        FAMILY("probsHalf", calcProbsOfAllMultiQubitOutcomes(f.probs.data(), q, LIST(half))),
        FAMILY("probsAll", calcProbsOfAllMultiQubitOutcomes(f.probs.data(), q, LIST(all))),
        FAMILY("totalProb", calcTotalProb(q)),
        FAMILY("purity", calcPurity(q)),
        FAMILY("innerProduct", calcInnerProduct(q, f.other)),
        FAMILY("distance", calcDistance(q, f.other)),
        FAMILY("expecString", calcExpecPauliStr(q, f.str)),
        FAMILY("expecSum", calcExpecPauliStrSum(q, f.sum)),
        FAMILY("expecDiagonal", calcExpecFullStateDiagMatr(q, f.hermitian)),
        FAMILY("expecDiagonalPower", calcExpecFullStateDiagMatrPower(q, f.hermitian, 0.5)),
        FAMILY("initZero", initZeroState(q)),
        FAMILY("initPlus", initPlusState(q)),
        FAMILY("initDebug", initDebugState(q)),
        FAMILY("initArbitrary", initArbitraryPureState(q, f.amps.data())),
        FAMILY("initRandom", initRandomPureState(q)),
        FAMILY("clone", setQuregToClone(q, f.other)),
        FAMILY("weightedSum", setQuregToWeightedSum(f.work, {0.6, 0.8}, {q, f.other})),
        FAMILY("renormalize", setQuregToRenormalized(q)),
        FAMILY("createQureg", destroyQureg(createCloneQureg(q))),
    };
}

std::vector<Family> onStateVector(Fixture& f) {
    return {
        FAMILY("fidelity", calcFidelity(q, f.other)),
        FAMILY("getAmp", getQuregAmp(q, 5)),
        FAMILY("getAmps", getQuregAmps(f.ampsRead.data(), q, 0, q.numAmps)),
        FAMILY("setAmps", setQuregAmps(q, 0, f.amps.data(), q.numAmps)),
        FAMILY("createMatrix", destroyCompMatr(createCompMatr(3))),
        FAMILY("createDiagonal", destroyDiagMatr(createDiagMatr(3))),
        FAMILY("createKrausMap", destroyKrausMap(createKrausMap(1, 4))),
        FAMILY("createSuperOp", destroySuperOp(createSuperOp(1))),
        FAMILY("createPauliSum", destroyPauliStrSum(createPauliStrSum(f.sum.strings, f.sum.coeffs, f.sum.numTerms))),
        // QuEST's memory is placed only when it is first set.
        FAMILY("createFullDiagonal", auto matrix = createFullStateDiagMatr(q.numQubits);
               setFullStateDiagMatr(matrix, 0, f.amps.data(), q.numAmps); destroyFullStateDiagMatr(matrix)),
        FAMILY("setFullDiagonal", setFullStateDiagMatr(f.full, 0, f.amps.data(), q.numAmps)),
        FAMILY("diagonalFromPaulis", setFullStateDiagMatrFromPauliStrSum(f.hermitian, f.zSum)),
        FAMILY("syncMatrix", syncCompMatr(f.dense3), applyCompMatr(q, LIST(three), f.dense3)),
        FAMILY("syncKrausMap", syncKrausMap(f.kraus2)),
    };
}

std::vector<Family> onDensityMatrix(Fixture& f) {
    return {
        FAMILY("dephasing", mixDephasing(q, 1, 1e-4)),
        FAMILY("dephasing2", mixTwoQubitDephasing(q, 0, 2, 1e-4)),
        FAMILY("depolarising", mixDepolarising(q, 1, 1e-4)),
        FAMILY("depolarising2", mixTwoQubitDepolarising(q, 0, 2, 1e-4)),
        FAMILY("damping", mixDamping(q, 1, 1e-4)),
        FAMILY("paulis", mixPaulis(q, 1, 1e-4, 2e-4, 3e-4)),
        FAMILY("kraus1", mixKrausMap(q, Qubits{1}, f.kraus1)),
        FAMILY("kraus2", mixKrausMap(q, Qubits{0, 2}, f.kraus2)),
        FAMILY("superOp", mixSuperOp(q, Qubits{1}, f.super)),
        FAMILY("mixQureg", mixQureg(q, f.other, 0.1)),
        FAMILY("rightMatrix2", rightapplyCompMatr2(q, 0, 1, f.two)),
        FAMILY("rightFullDiagonal", rightapplyFullStateDiagMatr(q, f.full)),
        FAMILY("traceOne", destroyQureg(calcPartialTrace(q, Qubits{1}))),
        FAMILY("traceHalf", destroyQureg(calcPartialTrace(q, LIST(half)))),
        FAMILY("reduceToOne", destroyQureg(calcReducedDensityMatrix(q, Qubits{1}))),
        FAMILY("fromPauliSum", setQuregToPauliStrSum(q, f.sum)),
    };
}

double secondsPerCall(const std::function<void()>& call) {
    double best = INFINITY;
    for (int batch = 0, count = 1; batch < 3;) {
        double seconds = timed([&] {
            for (int i = 0; i < count; i++) call(), syncQuESTEnv();
        });
        if (seconds < 5e-4) {
            count *= 4;
            continue;
        }
        best = std::min(best, seconds / count);
        batch += seconds > 0.1 ? 2 : 1;
    }
    return best;
}

void measure(int size, bool isDensity, const std::vector<std::string>& wanted) {
    Fixture f(isDensity ? size / 2 : size, isDensity ? createDensityQureg : createQureg);
    for (auto& families : {onAnyRegister(f), isDensity ? onDensityMatrix(f) : onStateVector(f)})
        for (auto& [family, call] : families) {
            std::string name = (isDensity ? "density." : "") + family;
            if (!wanted.empty() && std::find(wanted.begin(), wanted.end(), name) == wanted.end()) continue;
            f.prepare();
            std::printf("%-28s %2d %.11f %s\n", name.c_str(), size, secondsPerCall(call), f.q.isGpuAccelerated ? "gpu" : "cpu");
            std::fflush(stdout);
        }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        std::fprintf(stderr, "usage: calls QUBITS[,QUBITS...] [NAME[,NAME...]]\n");
        return 2;
    }
    initQuESTEnv();
    // QuEST's sums over a large state are too rough for its own default.
    setQuESTValidationEpsilon(1000 * getQuESTValidationEpsilon());
    for (auto& size : listed(argv[1]))
        for (bool isDensity : {false, true}) measure(std::stoi(size), isDensity, listed(argc > 2 ? argv[2] : ""));
    finalizeQuESTEnv();
}
