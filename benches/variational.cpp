// Times gradients, shots and sparse matrices, and checks their results. variational.py compares them with peers.
#include "quest.h"
#include "repeats.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <numeric>

namespace {

const char* const USAGE =
    "usage: variational gradient QUBITS       a gradient of three entangling layers, beside the circuit itself\n"
    "       variational jacobian QUBITS       their Jacobian for a Z on each wire: its time, then its entries\n"
    "       variational shots QUBITS          a million shots, beside calcTotalProb, and their chi-squared test\n"
    "       variational sparse QUBITS MASKS   a matrix with MASKS non-zeros a row, beside its Pauli sum\n"
    "       variational csr QUBITS FOLDER     the matrix and state that variational.py wrote\n";

constexpr double TOLERANCE = sizeof(qreal) == 4 ? 1e-4 : 1e-10;

template <class... Values> void say(const char* format, Values... values) {
    if (getQuESTEnv().rank == 0) std::printf(format, values...);
    std::fflush(stdout);
}

// The median, in seconds. With more than one repeat, it is not the one that compiles kernels.
template <class Work> double timed(int repeats, Work work) {
    std::vector<double> seconds;
    while (repeats-- > 0) {
        syncQuESTEnv();
        auto begin = std::chrono::steady_clock::now();
        work();
        syncQuESTEnv();
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count());
    }
    return median(seconds);
}

// PennyLane's StronglyEntanglingLayers. Angle k is 3 sin(k + 1), plus `shift` if k is `shifted`.
void entanglingLayers(Qureg qureg, int shifted = 0, qreal shift = 0) {
    int n = qureg.numQubits, k = -1;
    auto angle = [&] { return k++, 3 * std::sin(k + 1) + (k == shifted ? shift : 0); };
    initZeroState(qureg);
    startRecordingQureg(qureg);
    for (int layer = 0; layer < 3; layer++) {
        for (int wire = 0; wire < n; wire++) {
            applyRotateZ(qureg, wire, angle());
            applyRotateY(qureg, wire, angle());
            applyRotateZ(qureg, wire, angle());
        }
        for (int wire = 0; wire < n; wire++) applyControlledPauliX(qureg, wire, (wire + layer % (n - 1) + 1) % n);
    }
    stopRecordingQureg(qureg);
}

std::vector<int> allQubits(Qureg qureg) {
    std::vector<int> qubits(qureg.numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
    return qubits;
}

PauliStrSum sumOfZ(const std::vector<int>& wires) {
    std::vector<PauliStr> strings;
    for (int wire : wires) strings.push_back(getPauliStr("Z", &wire, 1));
    return createPauliStrSum(strings, std::vector<qcomp>(wires.size(), 1));
}

bool gradient(Qureg qureg) {
    PauliStrSum sum = sumOfZ(allQubits(qureg));
    std::vector<qreal> derivatives;
    auto energy = [&](int k, qreal shift) { return entanglingLayers(qureg, k, shift), calcExpecPauliStrSum(qureg, sum); };
    double forward = timed(5, [&] { energy(0, 0); });
    double both = timed(3, [&] { entanglingLayers(qureg), calcGradientOfExpecPauliStrSum(derivatives, qureg, sum); });
    // Two derivatives from each layer.
    double error = 0, length = 0;
    for (int k = 1; k < int(derivatives.size()); k += qureg.numQubits / 2 * 3 + 3) {
        double shifted = (energy(k, std::acos(0)) - energy(k, -std::acos(0))) / 2;
        error = std::hypot(error, derivatives[k] - shifted), length = std::hypot(length, shifted);
    }
    say("%zu parameters; circuit and expectation %.4f s, circuit and gradient %.4f s, ratio %.2f; "
        "off parameter shift by %.1e in %.1e\n", derivatives.size(), forward, both, both / forward, error, length);
    return error < TOLERANCE;
}

bool jacobian(Qureg qureg) {
    std::vector<PauliStrSum> sums;
    for (int wire : allQubits(qureg)) sums.push_back(sumOfZ({wire}));
    std::vector<qreal> entries;
    say("%.6f\n", timed(3, [&] { entanglingLayers(qureg), entries = calcJacobianOfExpecPauliStrSums(qureg, sums); }));
    for (qreal entry : entries) say("%.17g\n", entry);
    return true;
}

bool shots(Qureg qureg) {
    entanglingLayers(qureg);
    std::vector<qindex> outcomes;
    double total = timed(3, [&] { calcTotalProb(qureg); });
    double sampling = timed(3, [&] { outcomes = sampleQureg(qureg, allQubits(qureg), 1000000); });
    say("calcTotalProb %.4f s, a million shots %.4f s; ", total, sampling);

    // The lowest and the highest qubits: the first are found within a block, and the second choose the block.
    int n = qureg.numQubits;
    std::vector<qreal> probs = calcProbsOfAllMultiQubitOutcomes(qureg, {0, 1, 2, 3, 4, n - 5, n - 4, n - 3, n - 2, n - 1});
    std::vector<double> counts(probs.size());
    for (qindex outcome : outcomes) counts[(outcome & 31) | outcome >> (n - 5) << 5]++;
    double statistic = 0, freedom = probs.size() - 1;
    for (size_t i = 0; i < probs.size(); i++)
        statistic += std::pow(counts[i] - probs[i] * outcomes.size(), 2) / (probs[i] * outcomes.size());
    say("chi-squared %.0f with %.0f degrees of freedom\n", statistic, freedom);
    return std::abs(statistic - freedom) < 5 * std::sqrt(2 * freedom);
}

bool sparse(Qureg qureg, int numMasks) {
    int n = qureg.numQubits;
    std::vector<PauliStr> strings;
    std::vector<qcomp> coeffs;
    for (int k = 0; k < numMasks; k++) {
        strings.push_back(getPauliStr(k % 2 ? "XY" : "XX", std::vector<int>{k % n, (k + 1 + k / n) % n}));
        coeffs.push_back(std::cos(k));
    }
    PauliStrSum sum = createPauliStrSum(strings, coeffs);
    SparseMatr matrix{};
    double building = timed(1, [&] { matrix = createSparseMatrFromPauliStrSum(sum, n); });
    say("%lld non-zeros built in %.2f s; ", matrix.numNonZeros, building);

    initRandomPureState(qureg);
    qreal got = 0, wanted = calcExpecPauliStrSum(qureg, sum);
    say("first expectation %.3f s, ", timed(1, [&] { calcExpecSparseMatr(qureg, matrix); }));
    say("later ones %.4f s; ", timed(3, [&] { got = calcExpecSparseMatr(qureg, matrix); }));
    Qureg twin = createCloneQureg(qureg), workspace = createCloneQureg(qureg);
    leftapplySparseMatr(qureg, matrix);
    leftapplyPauliStrSum(twin, sum, workspace);
    setQuregToWeightedSum(workspace, {1, -1}, {qureg, twin});
    double distance = std::sqrt(calcTotalProb(workspace) / calcTotalProb(twin));
    say("expectation %.12e, the sum's %.12e; the products differ by %.1e of their length\n", got, wanted, distance);
    return std::abs(got - wanted) < TOLERANCE && distance < TOLERANCE;
}

template <class T> std::vector<T> readArray(const std::string& path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    std::vector<T> values(std::max<std::streamoff>(file.tellg(), 0) / sizeof(T));
    file.seekg(0).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
}

bool csr(Qureg qureg, const std::string& folder) {
    SparseMatr matrix = createSparseMatr(
        qureg.numQubits, readArray<qindex>(folder + "/offsets"), readArray<qindex>(folder + "/columns"),
        readArray<qcomp>(folder + "/values"));
    setQuregAmps(qureg, 0, readArray<qcomp>(folder + "/state"));
    qreal mean = 0;
    double seconds = timed(3, [&] { mean = calcExpecSparseMatr(qureg, matrix); });
    say("%.6f %.17g %.17g\n", seconds, mean, calcVarianceSparseMatr(qureg, matrix));
    leftapplySparseMatr(qureg, matrix);
    saveQuregToFile(qureg, (folder + "/product.npy").c_str());
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    std::string mode = argc > 2 ? argv[1] : "";
    bool takesMore = mode == "sparse" || mode == "csr";
    if (argc != 3 + takesMore || !(takesMore || mode == "gradient" || mode == "jacobian" || mode == "shots"))
        return std::fputs(USAGE, stderr), 2;
    initQuESTEnv();
    Qureg qureg = createForcedQureg(std::atoi(argv[2]));
    const char* device = qureg.isGpuAccelerated ? "GPU" : "CPU";
    if (qureg.rank == 0) std::fprintf(stderr, "%s, %d qubits, %d x %s: ", argv[1], qureg.numQubits, qureg.numNodes, device);
    bool right = mode == "gradient"   ? gradient(qureg)
                 : mode == "jacobian" ? jacobian(qureg)
                 : mode == "shots"    ? shots(qureg)
                 : mode == "sparse"   ? sparse(qureg, std::atoi(argv[3]))
                                      : csr(qureg, argv[3]);
    if (!right) say("%s\n", "WRONG RESULT");
    finalizeQuESTEnv();
    return !right;
}
