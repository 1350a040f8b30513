// Runs gate lists through the QuEST 4.3 API, with the call that a user would write for each gate.
//
//   circuits REPEATS FILE...    prints: name qubits best_seconds fingerprint mean_outcome device
//
// The time ends at the first numbers read back, the outcome probabilities of four qubits. It starts at initZeroState
// or, if the list prepares a start, once that has been synced.

#include "fingerprint.hpp"
#include "gate_list.hpp"
#include "quest.h"
#include "repeats.hpp"

namespace {

void apply(Qureg q, ListedGate& gate) {
    const std::string& name = gate.name;
    int *controls = gate.controls.data(), count = gate.controls.size(), t = gate.targets[0];
    auto m = [&](int i) { return qcomp(gate.matrix[i]); };
    if (name == "x") return applyMultiControlledPauliX(q, controls, count, t);
    if (name == "y") return applyMultiControlledPauliY(q, controls, count, t);
    if (name == "z") return applyMultiControlledPauliZ(q, controls, count, t);
    if (name == "h") return applyMultiControlledHadamard(q, controls, count, t);
    if (name == "rx") return applyMultiControlledRotateX(q, controls, count, t, gate.angle);
    if (name == "ry") return applyMultiControlledRotateY(q, controls, count, t, gate.angle);
    if (name == "rz") return applyMultiControlledRotateZ(q, controls, count, t, gate.angle);
    if (name == "swap") return applyMultiControlledSwap(q, controls, count, t, gate.targets[1]);
    if (name == "rzz") return applyPhaseGadget(q, gate.targets.data(), 2, gate.angle);
    if (name[0] == 'r' && name.size() > 2) return applyPauliGadget(q, getPauliStr(name.substr(1), gate.targets), gate.angle);
    if (gate.targets.size() == 2) {
        CompMatr2 matrix = getCompMatr2({{m(0), m(1), m(2), m(3)},
                                         {m(4), m(5), m(6), m(7)},
                                         {m(8), m(9), m(10), m(11)},
                                         {m(12), m(13), m(14), m(15)}});
        return applyMultiControlledCompMatr2(q, controls, count, t, gate.targets[1], matrix);
    }
    if (m(0) == qcomp(1) && m(1) == qcomp(0)) {
        std::vector<int> qubits = gate.controls;
        qubits.push_back(t);
        return applyMultiQubitPhaseShift(q, qubits.data(), qubits.size(), std::arg(m(3)));
    }
    applyMultiControlledCompMatr1(q, controls, count, t, getCompMatr1({{m(0), m(1)}, {m(2), m(3)}}));
}

void measure(const char* path, int repeats) {
    GateList list = readGateList(path);
    int n = list.numQubits;
    Qureg q = createQureg(n);
    std::vector<int> probes = list.probes();
    std::vector<qreal> probabilities(1 << probes.size());
    auto prepare = [&] {
        if (list.start.empty()) return;
        initZeroState(q);
        for (auto& gate : list.start) apply(q, gate);
        syncQuESTEnv();
    };
    double seconds = bestSeconds(repeats, q.isGpuAccelerated, prepare, [&] {
        if (list.start.empty()) initZeroState(q);
        for (auto& gate : list.timed) apply(q, gate);
        calcProbsOfAllMultiQubitOutcomes(probabilities.data(), q, probes.data(), probes.size());
    });
    double amps = fingerprint(n, q.numAmps, [&](qindex row, qindex) { return getQuregAmp(q, row); });
    if (q.rank == 0) report(path, n, seconds, amps, probabilities, q.isGpuAccelerated ? "gpu" : "cpu");
    destroyQureg(q);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 3) {
        std::fprintf(stderr, "usage: circuits REPEATS FILE...\n");
        return 2;
    }
    initQuESTEnv();
    for (int i = 2; i < argc; i++) measure(argv[i], std::stoi(argv[1]));
    finalizeQuESTEnv();
}
