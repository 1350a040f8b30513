// Random circuits that measure, reset and branch, against the sum over all of their outcomes.
#include "../suite/suite.hpp"

#include <cmath>
#include <cstdio>
#include <iostream>
#include <sstream>
#include <unistd.h>

namespace {

using std::to_string;

constexpr int NUM_BITS = 3;

struct Statement {
    enum { GATE, MEASURE, RESET } kind;
    Operator op;
    Controls controls;
    // It runs if the bits in `mask` have `value`.
    int bit, mask, value;
};

struct Circuit {
    std::string text;
    std::vector<Statement> statements;
};

// The last `numClassical` statements take basis states to basis states.
Circuit drawCircuit(Random& random, int numQubits, int length, int numClassical) {
    Circuit circuit{"qubit[" + to_string(numQubits) + "] q; bit[3] c;", {}};
    Ints used = random.choose(firstQubits(numQubits), 4);
    for (int i = -length; i < NUM_BITS; i++) {
        Ints at = random.choose(used, 2);
        std::string first = "q[" + to_string(at[0]) + "]", second = "q[" + to_string(at[1]) + "]", text;
        Statement statement{Statement::GATE, {{at[0]}, pauli("X")}, {}, i < 0 ? random.below(NUM_BITS) : i, 0, 0};
        switch (i < 0 ? random.below(i < -numClassical ? 8 : 5) : 0) {
        case 0: statement.kind = Statement::MEASURE, text = "c[" + to_string(statement.bit) + "] = measure " + first; break;
        case 1: statement.kind = Statement::RESET, text = "reset " + first; break;
        case 2: statement.controls = {{at[1]}, {1}}, text = "cx " + second + ", " + first; break;
        case 3: statement.op.matrix = rotation(pauli("Z"), 2), text = "rz(2) " + first; break;
        case 4: text = "x " + first; break;
        case 5: statement.op = {at, rotation(pauli("XX"), 1)}, text = "rxx(1) " + first + ", " + second; break;
        default: statement.op.matrix = hadamard(), text = "h " + first;
        }
        if (random.oneIn(3) && i != 0) {
            int bit = random.below(NUM_BITS), isWhole = random.oneIn(3), value = random.below(isWhole ? 4 : 2);
            statement.mask = isWhole ? 7 : 1 << bit, statement.value = isWhole ? value : value << bit;
            text = "if (c" + (isWhole ? "" : "[" + to_string(bit) + "]") + " == " + to_string(value) + ") " + text;
        }
        if (i < 0 || random.below(4)) circuit.text += text + ";\n", circuit.statements.push_back(statement);
    }
    return circuit;
}

// States are left unnormalised, so the norm at the end is the probability of the whole path.
void addOutcomes(const Circuit& circuit, size_t next, State state, int bits, std::vector<double>& probabilities) {
    for (; next < circuit.statements.size(); next++) {
        const Statement& statement = circuit.statements[next];
        if ((bits & statement.mask) != statement.value) continue;
        if (statement.kind == Statement::GATE) {
            state.apply(statement.op, statement.controls);
            continue;
        }
        auto weights = state.probabilities(statement.op.targets);
        for (int outcome : {0, 1}) {
            if (weights[outcome] < 1e-14) continue;
            State part = state;
            part.apply({statement.op.targets, projector({outcome})});
            if (statement.kind == Statement::RESET && outcome) part.apply(statement.op);
            int recorded = (bits & ~(1 << statement.bit)) | outcome << statement.bit;
            addOutcomes(circuit, next + 1, part, statement.kind == Statement::RESET ? bits : recorded, probabilities);
        }
        return;
    }
    probabilities[bits] += state.probabilities({})[0];
}

// The first quarter of the shots must be a fair sample too.
void requireDistribution(const Ints& bits, const std::vector<double>& probabilities, const std::string& what) {
    for (size_t numShots : {bits.size() / NUM_BITS, bits.size() / NUM_BITS / 4}) {
        std::vector<double> counts(probabilities.size());
        for (const int* row = bits.data(); row < bits.data() + NUM_BITS * numShots; row += NUM_BITS) counts.at(row[0] + 2 * row[1] + 4 * row[2])++;
        for (size_t i = 0; i < counts.size(); i++) {
            double p = probabilities[i], allowed = p == 0 ? 0 : 3 + 5 * std::sqrt(numShots * p * std::abs(1 - p));
            requireNear(counts[i], numShots * p, "the count of " + to_string(i) + " in " + what, allowed);
        }
    }
}

void checkShots(Shape shape, int numClassical, int numShots, bool oneByOne) {
    Twin twin(shape);
    for (int trial = 0; trial < (options.light ? 2 : 8) * options.rounds; trial++) {
        State start = sampleState(shape);
        if (trial % 2) start.scale(0), start.amps[shape.isDensity ? 5 + 5 * start.dim() : 5] = 1;
        Circuit circuit = drawCircuit(twin.random, shape.numQubits, 16, numClassical);
        std::vector<double> probabilities(1 << NUM_BITS);
        addOutcomes(circuit, 0, start, 0, probabilities);

        QasmProgram program = createQasmProgram(circuit.text);
        Ints bits;
        for (int shot = 0; shot < (oneByOne ? numShots : 1); shot++) {
            twin.load(start);
            Ints more = oneByOne ? applyQasmProgram(twin.qureg, program) : sampleQasmProgram(twin.qureg, program, {}, numShots);
            bits.insert(bits.end(), more.begin(), more.end());
        }
        destroyQasmProgram(program);
        if (!oneByOne) twin.check("the state after sampling");
        requireDistribution(bits, probabilities, circuit.text);
    }
}

CASE(sampleQasmProgram) { checkShots({5, false}, 0, 4000, false); }
CASE(sampleQasmProgramOnDensityMatrix) { checkShots({4, true}, 0, 4000, false); }
CASE(sampleQasmProgramWithClassicalEnd) { checkShots({13, false}, 11, 1000, false); }
CASE(oneShotOfQasmProgram) { checkShots({5, false}, 0, options.light ? 20 : 100, true); }
CASE(oneShotOfQasmProgramOnDensityMatrix) { checkShots({4, true}, 0, options.light ? 20 : 100, true); }

CASE(qasmProgramCollapsesAsMeasurementsDo) {
    Twin twin({5, false}), byHand({5, false});
    QasmProgram program = createQasmProgram("qubit[4] q; bit[4] c = measure q;");
    setQuESTSeeds(std::vector<unsigned>{16});
    Ints bits = applyQasmProgram(twin.qureg, program);
    setQuESTSeeds(std::vector<unsigned>{16});
    for (int qubit = 0; qubit < 4; qubit++) REQUIRE(applyQubitMeasurement(byHand.qureg, qubit) == bits[qubit]);
    requireNear(readAmps(twin.qureg), readAmps(byHand.qureg), "the state");
    destroyQasmProgram(program);
}

CASE(qasmProgramFromFile) {
    std::string path = "program_" + to_string(getpid()) + ".qasm";
    FILE* file = std::fopen(path.c_str(), "w");
    std::fputs("input int n; qubit[2] q; bit[3] c;\nx q[0];\nx q[n];", file), std::fclose(file);
    QasmProgram program = createQasmProgramFromFile(path);
    std::remove(path.c_str());
    REQUIRE(program.numQubits == 2 && program.numBits == 3 && program.numParams == 1);

    std::stringbuf report;
    std::streambuf* screen = std::cout.rdbuf(&report);
    reportQasmProgram(program);
    std::cout.rdbuf(screen);
    REQUIRE(getQuESTEnv().rank > 0 || report.str().find("3 (c[3])") != std::string::npos);

    // A fault that depends on no outcome is found before the state changes.
    Twin twin({5, false});
    std::string failure = failureOf([&] { applyQasmProgram(twin.qureg, program, {2}); });
    REQUIRE(failure.find(path + "\", line 3, column 1: The index 2") != std::string::npos);
    twin.check();
    destroyQasmProgram(program);
}

}  // namespace
