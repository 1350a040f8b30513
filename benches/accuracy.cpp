// How far rounding takes a state in a long circuit, through the QuEST 4.3 API alone.
//
//   accuracy QUBITS GATES    prints for each kind of circuit: its name, the error of the norm after the gates, and the
//                            distance from the start once they have been undone

#include "quest.h"

#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace {

struct Gate {
    int kind, target, control;
    double angle;
};

enum Kind { RX, RY, RZ, CNOT, HADAMARD, T_GATE };

void apply(Qureg qureg, Gate gate, int sign) {
    switch (gate.kind) {
        case RX: return applyRotateX(qureg, gate.target, sign * gate.angle);
        case RY: return applyRotateY(qureg, gate.target, sign * gate.angle);
        case RZ: return applyRotateZ(qureg, gate.target, sign * gate.angle);
        case CNOT: return applyControlledPauliX(qureg, gate.control, gate.target);
        case HADAMARD: return applyHadamard(qureg, gate.target);
        default: return applyPhaseShift(qureg, gate.target, sign * M_PI / 4);
    }
}

// The kinds run from `first` to `last`, and the gates repeat after `period`.
void measure(const char* name, int numQubits, size_t numGates, Kind first, Kind last, size_t period) {
    std::mt19937_64 random(1);
    std::vector<Gate> gates;
    while (gates.size() < period) {
        int kind = first + random() % (last - first + 1), target = random() % numQubits;
        int control = (target + 1 + random() % (numQubits - 1)) % numQubits;
        gates.push_back({kind, target, control, std::ldexp(random(), -64) * 2 * M_PI});
    }
    Qureg qureg = createQureg(numQubits);
    for (size_t i = 0; i < numGates; i++) apply(qureg, gates[i % period], 1);
    double drift = std::abs(calcTotalProb(qureg) - 1);
    for (size_t i = numGates; i-- > 0;) apply(qureg, gates[i % period], -1);
    std::vector<qcomp> amps = getQuregAmps(qureg, 0, qureg.numAmps);
    amps[0] -= 1;
    double squared = 0;
    for (qcomp amp : amps) squared += std::norm(amp);
    std::printf("%-12s %.1e %.1e\n", name, drift, std::sqrt(squared));
    destroyQureg(qureg);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return std::fputs("usage: accuracy QUBITS GATES\n", stderr), 2;
    int numQubits = std::stoi(argv[1]);
    size_t numGates = std::stoul(argv[2]);
    initQuESTEnv();
    measure("rotations", numQubits, numGates, RX, CNOT, numGates);
    measure("clifford+t", numQubits, numGates, CNOT, T_GATE, numGates);
    measure("repeated", numQubits, numGates, RX, CNOT, 100);
    finalizeQuESTEnv();
}
