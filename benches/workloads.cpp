// The yardstick: fixed workloads written against the QuEST 4.3 API alone, so
// that one source links against any implementation of it.
//
//   workloads NAME[,NAME...] QUBITS[,QUBITS...] [REPEATS]   prints: name qubits median_seconds checksum device
//   workloads NAME QUBITS dump                              prints a workload of gates as a gate list
//
// REPEATS 0 chooses the number of runs by how long they take.
// QUBITS is log2 of the number of amplitudes; `noisy` uses a density matrix of QUBITS/2 qubits.
// Two correct implementations print checksums that agree to about 1e-9.

#include "fingerprint.hpp"
#include "quest.h"
#include "repeats.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace {

using Matrix = std::vector<std::vector<qcomp>>;
constexpr double PI = 3.14159265358979323846;

Matrix unitary(Random& random, int dim) {
    Matrix rows(dim, std::vector<qcomp>(dim));
    for (int r = 0; r < dim; r++) {
        for (auto& x : rows[r]) {
            double re = random.uniform();
            x = qcomp(re, random.uniform());
        }
        for (int sweep = 0; sweep < 2; sweep++)
            for (int p = 0; p < r; p++) {
                qcomp dot = 0;
                for (int c = 0; c < dim; c++) dot += std::conj(rows[p][c]) * rows[r][c];
                for (int c = 0; c < dim; c++) rows[r][c] -= dot * rows[p][c];
            }
        qreal norm = 0;
        for (auto x : rows[r]) norm += std::norm(x);
        for (auto& x : rows[r]) x /= std::sqrt(norm);
    }
    return rows;
}

// One API call, and the same gate as a matrix (first target least significant).
struct Gate {
    std::vector<int> targets;
    Matrix matrix;
    std::function<void(Qureg)> apply;
};
using Circuit = std::vector<Gate>;

Gate hadamard(int t) {
    qreal h = std::sqrt(0.5);
    return {{t}, {{h, h}, {h, -h}}, [=](Qureg q) { applyHadamard(q, t); }};
}
Matrix cornerPhase(qcomp phase) { return {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, phase}}; }
Gate phaseShift(int a, int b, qreal angle) {
    return {{a, b}, cornerPhase(std::polar(qreal(1), angle)), [=](Qureg q) { applyTwoQubitPhaseShift(q, a, b, angle); }};
}
Gate phaseFlip(int a, int b) {
    return {{a, b}, cornerPhase(-1), [=](Qureg q) { applyControlledPauliZ(q, a, b); }};
}
Gate swapGate(int a, int b) {
    return {{a, b}, {{1, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}}, [=](Qureg q) { applySwap(q, a, b); }};
}
Gate dense1(int t, const Matrix& m) {
    return {{t}, m, [t, u = getCompMatr1(m)](Qureg q) { applyCompMatr1(q, t, u); }};
}
Gate dense2(int a, int b, const Matrix& m) {
    return {{a, b}, m, [a, b, u = getCompMatr2(m)](Qureg q) { applyCompMatr2(q, a, b, u); }};
}
// The matrix of a NOT on the last of `numQubits` targets where all the others are 1.
Matrix controlledFlip(int numQubits) {
    int dim = 1 << numQubits, controls = dim / 2 - 1;
    Matrix m(dim, std::vector<qcomp>(dim));
    for (int i = 0; i < dim; i++) m[(i & controls) == controls ? i ^ dim / 2 : i][i] = 1;
    return m;
}
Gate cnot(int c, int t) {
    return {{c, t}, controlledFlip(2), [=](Qureg q) { applyControlledPauliX(q, c, t); }};
}
Gate toffoli(int a, int b, int t) {
    return {{a, b, t}, controlledFlip(3), [=](Qureg q) {
                int controls[] = {a, b};
                applyMultiControlledPauliX(q, controls, 2, t);
            }};
}
Gate rotateX(int t, qreal angle) {
    qcomp c = std::cos(angle / 2), s(0, -std::sin(angle / 2));
    return {{t}, {{c, s}, {s, c}}, [=](Qureg q) { applyRotateX(q, t, angle); }};
}
Gate rotateZZ(int a, int b, qreal angle) {
    qcomp odd = std::polar(qreal(1), angle / 2), even = std::conj(odd);
    return {{a, b}, {{even, 0, 0, 0}, {0, odd, 0, 0}, {0, 0, odd, 0}, {0, 0, 0, even}}, [=](Qureg q) {
                int targets[] = {a, b};
                applyPhaseGadget(q, targets, 2, angle);
            }};
}

// The Fourier transform, written gate by gate as users do.
Circuit qft(int n) {
    Circuit gates;
    for (int t = n - 1; t >= 0; t--) {
        gates.push_back(hadamard(t));
        for (int c = t - 1; c >= 0; c--) gates.push_back(phaseShift(c, t, std::ldexp(PI, c - t)));
    }
    for (int t = 0; t < n / 2; t++) gates.push_back(swapGate(t, n - 1 - t));
    return gates;
}

// Twenty cycles of random one-qubit gates and CZ couplers on a grid five qubits wide.
Circuit grid(int n) {
    Random random{1};
    Circuit gates;
    for (int cycle = 0; cycle < 20; cycle++) {
        for (int t = 0; t < n; t++) gates.push_back(dense1(t, unitary(random, 2)));
        int parity = cycle / 2 % 2;
        for (int t = 0; t < n; t++) {
            int row = t / 5, col = t % 5;
            if (cycle % 2 == 0 && col % 2 == parity && col < 4 && t + 1 < n) gates.push_back(phaseFlip(t, t + 1));
            if (cycle % 2 == 1 && row % 2 == parity && t + 5 < n) gates.push_back(phaseFlip(t, t + 5));
        }
    }
    return gates;
}

// Quantum volume: ten layers of random two-qubit gates on random pairs.
Circuit volume(int n) {
    Random random{2};
    Circuit gates;
    for (int layer = 0; layer < 10; layer++) {
        auto order = random.permutation(n);
        for (int i = 0; i + 1 < n; i += 2) gates.push_back(dense2(order[i], order[i + 1], unitary(random, 4)));
    }
    return gates;
}

// Four ripple-carry additions (majority and unmajority gates), b += a and a += b in turn.
// Qubit 0 is the carry in, the two operands follow, and the last qubit is the carry out.
Circuit adder(int n) {
    Circuit gates;
    int width = (n - 2) / 2, a = 1, b = 1 + width;
    for (int round = 0; round < 4; round++, std::swap(a, b)) {
        auto carry = [&](int i) { return i ? a + i - 1 : 0; };
        for (int i = 0; i < width; i++)
            gates.insert(gates.end(), {cnot(a + i, b + i), cnot(a + i, carry(i)), toffoli(carry(i), b + i, a + i)});
        gates.push_back(cnot(carry(width), n - 1));
        for (int i = width - 1; i >= 0; i--)
            gates.insert(gates.end(), {toffoli(carry(i), b + i, a + i), cnot(a + i, carry(i)), cnot(carry(i), b + i)});
    }
    return gates;
}

// Five rounds of QAOA for MaxCut on a ring with a random matching added.
Circuit qaoa(int n) {
    Random random{8};
    Circuit gates;
    auto matching = random.permutation(n);
    for (int round = 0; round < 5; round++) {
        qreal gamma = random.uniform(), beta = random.uniform();
        for (int t = 0; t < n; t++) gates.push_back(rotateZZ(t, (t + 1) % n, 2 * gamma));
        for (int i = 0; i + 1 < n; i += 2) gates.push_back(rotateZZ(matching[i], matching[i + 1], 2 * gamma));
        for (int t = 0; t < n; t++) gates.push_back(rotateX(t, 2 * beta));
    }
    return gates;
}

Circuit circuitNamed(const std::string& name, int n) {
    const std::map<std::string, Circuit (*)(int)> circuits{
        {"qft", qft}, {"grid", grid}, {"volume", volume}, {"adder", adder}, {"qaoa", qaoa}};
    return circuits.count(name) ? circuits.at(name)(n) : Circuit{};
}

// Eight rounds of gates. Each but the last ends by measuring three qubits and resetting them to 0.
// Returns a number that depends on every outcome.
double measuredRounds(Qureg q) {
    Random random{9};
    int n = q.numQubits, numMeasured = 0;
    double record = 0;
    for (int round = 0; round < 8; round++) {
        for (int t = 0; t < n; t++) applyRotateY(q, t, PI / 2 + random.uniform());
        for (int t = round % 2; t + 1 < n; t += 2) applyControlledPauliX(q, t, t + 1);
        for (int i = 0; i < 3 && round < 7; i++) {
            int t = random.next() % n, outcome = applyQubitMeasurement(q, t);
            if (outcome) applyPauliX(q, t);
            record += outcome / std::sqrt(++numMeasured);
        }
    }
    return record;
}

// A million gates on random qubits, meant for a register of about 16 qubits.
void millionGates(Qureg q) {
    Random random{10};
    int n = q.numQubits;
    for (int i = 0; i < 1000000; i++) {
        int a = random.next() % n, b = (a + 1 + random.next() % (n - 1)) % n;
        switch (random.next() % 5) {
            case 0: applyHadamard(q, a); break;
            case 1: applyRotateX(q, a, PI * random.uniform()); break;
            case 2: applyRotateZ(q, a, PI * random.uniform()); break;
            case 3: applyControlledPauliX(q, a, b); break;
            default: applyControlledPauliZ(q, a, b);
        }
    }
}

// A Heisenberg ring in a random field.
PauliStrSum heisenberg(int n) {
    Random random{3};
    std::vector<PauliStr> strings;
    std::vector<qcomp> coeffs;
    for (int t = 0; t < n; t++) {
        for (std::string pair : {"XX", "YY", "ZZ"}) {
            strings.push_back(getPauliStr(pair, std::vector<int>{t, (t + 1) % n}));
            coeffs.push_back(1);
        }
        strings.push_back(getPauliStr("Z", std::vector<int>{t}));
        coeffs.push_back(random.uniform());
    }
    return createPauliStrSum(strings, coeffs);
}

// 400 terms shaped like Jordan-Wigner double excitations: 100 qubit quadruples, four strings each.
PauliStrSum chemistry(int n) {
    Random random{4};
    std::vector<PauliStr> strings;
    std::vector<qcomp> coeffs;
    for (int group = 0; group < 100; group++) {
        auto at = random.permutation(n);
        std::sort(at.begin(), at.begin() + 4);
        for (std::string flips : {"XXYY", "YYXX", "XYYX", "YXXY"}) {
            std::string paulis(n, 'I');
            for (int t = 0; t < n; t++)
                if ((at[0] < t && t < at[1]) || (at[2] < t && t < at[3])) paulis[n - 1 - t] = 'Z';
            for (int i = 0; i < 4; i++) paulis[n - 1 - at[i]] = flips[i];
            strings.push_back(getPauliStr(paulis));
            coeffs.push_back(random.uniform());
        }
    }
    return createPauliStrSum(strings, coeffs);
}

void noisyLayers(Qureg q) {
    Random random{5};
    for (int layer = 0; layer < 4; layer++) {
        for (int t = 0; t < q.numQubits; t++) {
            applyRotateY(q, t, random.uniform());
            mixDamping(q, t, 0.01);
        }
        for (int t = layer % 2; t + 1 < q.numQubits; t += 2) {
            applyControlledPauliX(q, t, t + 1);
            mixTwoQubitDepolarising(q, t, t + 1, 0.02);
        }
    }
}

// An entangled start with no zero amplitudes, prepared outside the timed region.
Circuit preparation(int n) {
    Random random{6};
    Circuit gates;
    for (int t = 0; t < n; t++) gates.push_back(dense1(t, unitary(random, 2)));
    for (int t = 0; t + 1 < n; t++) gates.push_back(phaseShift(t, t + 1, 0.7));
    return gates;
}

void dump(const Circuit& gates) {
    for (auto& gate : gates) {
        std::printf("unitary 0 %zu", gate.targets.size());
        for (int t : gate.targets) std::printf(" %d", t);
        std::printf(" 0");
        for (auto& row : gate.matrix)
            for (auto x : row) std::printf(" %.17g %.17g", double(x.real()), double(x.imag()));
        std::printf("\n");
    }
}

// Under mpirun the register is always distributed; left to itself QuEST would copy a small one to every rank.
Qureg createFor(const std::string& name, int n) {
    bool distribute = getQuESTEnv().numNodes > 1;
    if (name == "noisy") return distribute ? createForcedDensityQureg(n / 2) : createDensityQureg(n / 2);
    return distribute ? createForcedQureg(n) : createQureg(n);
}

void measure(const std::string& name, int n, int repeats) {
    Qureg q = createFor(name, n);
    Circuit start = preparation(q.numQubits), gates = circuitNamed(name, n);
    PauliStrSum ring = heisenberg(n), molecule = chemistry(n);
    double result = 0;

    std::function<void()> work;
    if (!gates.empty()) work = [&] { for (auto& gate : gates) gate.apply(q); };
    if (name == "single") work = [&] { for (int t = 0; t < n; t++) { applyHadamard(q, t); syncQuESTEnv(); } };
    if (name == "trotter") work = [&] { applyTrotterizedUnitaryTimeEvolution(q, ring, 0.5, 2, 2, false); };
    if (name == "energy") work = [&] { result = calcExpecPauliStrSum(q, ring); };
    if (name == "chemistry") work = [&] { result = calcExpecPauliStrSum(q, molecule); };
    if (name == "noisy") work = [&] { noisyLayers(q); };
    if (name == "measure") work = [&] { result = measuredRounds(q); };
    if (name == "million") work = [&] { millionGates(q); };
    if (!work) {
        std::fprintf(stderr, "unknown workload '%s'\n", name.c_str());
        std::exit(2);
    }

    std::vector<double> seconds;
    while (wantsAnotherRun(seconds, repeats)) {
        setQuESTSeeds(std::vector<unsigned>{1, 2, 3});
        initZeroState(q);
        for (auto& gate : start) gate.apply(q);
        syncQuESTEnv();
        seconds.push_back(timed([&] { work(), syncQuESTEnv(); }));
    }
    result += fingerprint(q.numQubits, q.numAmps, [&](qindex row, qindex column) {
        return q.isDensityMatrix ? getDensityQuregAmp(q, row, column) : getQuregAmp(q, row);
    });
    const char* device = q.isGpuAccelerated ? "gpu" : "cpu";
    if (q.rank == 0) std::printf("%-10s %2d %.9f %.10f %s\n", name.c_str(), n, median(seconds), result, device);
    std::fflush(stdout);

    destroyPauliStrSum(ring);
    destroyPauliStrSum(molecule);
    destroyQureg(q);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 3) {
        std::fprintf(stderr, "usage: workloads NAME[,NAME...] QUBITS[,QUBITS...] [REPEATS|dump]\n"
                             "names: qft grid volume adder qaoa measure single trotter energy chemistry noisy million\n");
        return 2;
    }
    std::string last = argc > 3 ? argv[3] : "3";

    initQuESTEnv();
    // QuEST's sums over a large state are too rough for its own default, and it then refuses to measure.
    setQuESTValidationEpsilon(1000 * getQuESTValidationEpsilon());
    if (last == "dump") {
        int n = std::stoi(argv[2]);
        std::printf("%d\n", n);
        dump(preparation(n));
        std::printf("timed\n");
        dump(circuitNamed(argv[1], n));
    } else {
        for (auto& size : listed(argv[2]))
            for (auto& name : listed(argv[1])) measure(name, std::stoi(size), std::stoi(last));
    }
    finalizeQuESTEnv();
}
