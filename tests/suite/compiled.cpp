// Programs as people and compilers write them: from a product state, with gates in pieces, and with reads on the way.
#include "suite.hpp"

#include <algorithm>

namespace {

// Gives each gate to the register and to its model.
struct Writer {
    Twin& twin;
    Random& random;
    // Only RZ, SX and CNOT are written, as for hardware.
    bool isNative;

    // A multiple of pi/4, perhaps missed by a little that must still act.
    qreal angle() {
        if (random.oneIn(3)) return random.uniform(-PI, PI);
        return random.between(-8, 8) * PI / 4 + (random.oneIn(3) ? random.uniform() * 1e-9 : 0);
    }

    void rz(int t, qreal angle) {
        applyRotateZ(twin.qureg, t, angle);
        twin.model.apply({{t}, rotation(pauli("Z"), angle)});
    }

    void rx(int t, qreal angle) {
        applyRotateX(twin.qureg, t, angle);
        twin.model.apply({{t}, rotation(pauli("X"), angle)});
    }

    void phase(int t, qreal angle) {
        if (isNative) return rz(t, angle);
        applyPhaseShift(twin.qureg, t, angle);
        twin.model.apply({{t}, diagonal({1, std::polar<double>(1, angle)})});
    }

    void h(int t) {
        if (isNative) return rz(t, PI / 2), rx(t, PI / 2), rz(t, PI / 2);
        applyHadamard(twin.qureg, t);
        twin.model.apply({{t}, hadamard()});
    }

    void flip(int t, Ints controls = {}) {
        applyMultiControlledPauliX(twin.qureg, controls.data(), controls.size(), t);
        twin.model.apply({{t}, pauli("X")}, {controls, Ints(controls.size(), 1)});
    }

    void swap(int a, int b) {
        if (isNative) return flip(a, {b}), flip(b, {a}), flip(a, {b});
        applySwap(twin.qureg, a, b);
        twin.model.apply({{a, b}, dense({1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1})});
    }

    void controlledPhase(int a, int b, qreal angle) {
        phase(a, angle / 2), flip(b, {a}), phase(b, -angle / 2), flip(b, {a}), phase(b, angle / 2);
    }

    void toffoli(int a, int b, int t) {
        h(t);
        for (int i = 0; i < 4; i++) flip(t, {i % 2 ? a : b}), phase(t, i % 2 ? PI / 4 : -PI / 4);
        h(t);
        controlledPhase(a, b, PI / 2);
    }

    // A rotation about a string of Xs and Zs.
    void ladder(const Ints& qubits) {
        Ints isX = random.bits(qubits.size());
        auto changeBasis = [&] {
            for (size_t i = 0; i < qubits.size(); i++)
                if (isX[i]) h(qubits[i]);
        };
        changeBasis();
        for (size_t i = 1; i < qubits.size(); i++) flip(qubits[i], {qubits[i - 1]});
        rz(qubits.back(), angle());
        for (size_t i = qubits.size() - 1; i > 0; i--) flip(qubits[i], {qubits[i - 1]});
        changeBasis();
    }

    void reset(int t) {
        int outcome = applyQubitMeasurement(twin.qureg, t);
        double probability = twin.model.probabilities({t})[outcome];
        require(probability > TOLERANCE, "an outcome of probability " + std::to_string(probability) + " was drawn");
        twin.model.apply({{t}, projector({outcome})});
        twin.model.scale(twin.model.isDensity ? 1 / probability : 1 / std::sqrt(probability));
        if (outcome) flip(t);
    }

    void piece() {
        Ints q = twin.pick(4);
        switch (random.below(14)) {
            case 0: case 1: return h(q[0]);
            case 2: return flip(q[0]);
            case 3: return rx(q[0], angle());
            case 4: return phase(q[0], angle());
            case 5: return flip(q[0], {q[1]});
            case 6: return flip(q[0], {q[1], q[2]});
            case 7: return swap(q[0], q[1]);
            case 8: return controlledPhase(q[0], q[1], angle());
            case 9: return toffoli(q[0], q[1], q[2]);
            case 10: return ladder({q[0], q[1]});
            case 11: return ladder(q);
            case 12: return flip(q[0]), h(q[0]), flip(q[0], {q[1]}), flip(q[0], {q[2], q[3]});
            default: return reset(q[0]);
        }
    }
};

void runStep(Twin& twin, const std::vector<std::string>& names) {
    std::string name = names[twin.random.below(names.size())];
    twin.log += "\n    " + name;
    for (const Step* step : allSteps())
        if (step->name == name && step->suits(twin.shape())) step->run(twin);
}

void checkCompiled(Shape shape, int count, int numPieces) {
    Twin twin(shape);
    for (int trial = 0; trial < count * options.rounds; trial++) {
        twin.random = {options.seed << 20 | trial << 8 | shape.numQubits};
        twin.log.clear();
        Writer writer{twin, twin.random, twin.random.oneIn(3)};
        std::string fault = failureOf([&] {
            runStep(twin, {"initZeroState", "initClassicalState", "initPlusState"});
            for (int piece = 0; piece < numPieces; piece++) {
                writer.piece();
                if (!twin.random.oneIn(8)) continue;
                runStep(twin, {"calcTotalProb", "calcProbOfBasisState", "calcProbOfQubitOutcome", "calcPurity",
                               "calcProbsOfAllMultiQubitOutcomes", "calcProbOfMultiQubitOutcome", "getQuregAmp",
                               "getDensityQuregAmp", "calcExpecPauliStrSum", "applyMultiQubitMeasurement",
                               "createCloneQureg", "setQuregToRenormalized", "syncQuregFromGpu"});
            }
            if (twin.random.oneIn(2)) runStep(twin, {"setQuregAmps", "setDensityQuregFlatAmps", "syncSubQuregToGpu"});
            writer.toffoli(0, shape.numQubits - 1, 2);
            twin.check();
        });
        require(fault.empty(), "in trial " + std::to_string(trial) + " on a " + describe(shape) + ", " + fault + twin.log);
    }
}

}  // namespace

CASE(programsFromCompilers) {
    checkCompiled({14, false}, options.light ? 1 : 6, 30);
    checkCompiled({7, true}, options.light ? 1 : 2, 15);
    if (options.light) return;
    checkCompiled({17, false}, 2, 40);
    // A GPU's queue is simplified only where that takes less time than its passes do.
    if (options.gpu) checkCompiled({23, false}, 1, 40);
}
