// The gates of OpenQASM, with their modifiers and definitions.
#include "../suite/suite.hpp"

#include <cmath>

namespace {

using std::to_string;
using Angles = std::vector<double>;

struct Named {
    const char* name;
    int numAngles, numControls;
    Matrix (*matrix)(const Angles&);
};

Complex cis(double angle) { return std::polar(1.0, angle); }
Matrix phase(double angle) { return diagonal({1, cis(angle)}); }
Matrix turn(const char* letters, double angle) { return rotation(pauli(letters), angle); }
Matrix rootX(double sign) { return cis(sign * PI / 4) * turn("X", sign * PI / 2); }
Matrix swapped() { return 0.5 * (pauli("II") + pauli("XX") + pauli("YY") + pauli("ZZ")); }
Matrix euler(double theta, double phi, double lambda) {
    double c = std::cos(theta / 2), s = std::sin(theta / 2);
    return dense({c, -cis(lambda) * s, cis(phi) * s, cis(phi + lambda) * c});
}
Matrix either(const Matrix& ifZero, const Matrix& ifOne) {
    return kronecker(ifZero, projector({0})) + kronecker(ifOne, projector({1}));
}

#define NAMED(name, numAngles, numControls, matrix) {name, numAngles, numControls, []([[maybe_unused]] const Angles& a) { return matrix; }}
const Named GATES[] = {
    NAMED("id", 0, 0, pauli("I")), NAMED("u0", 1, 0, pauli("I")),
    NAMED("x", 0, 0, pauli("X")), NAMED("cx", 0, 1, pauli("X")), NAMED("CX", 0, 1, pauli("X")),
    NAMED("ccx", 0, 2, pauli("X")), NAMED("c3x", 0, 3, pauli("X")), NAMED("c4x", 0, 4, pauli("X")),
    NAMED("y", 0, 0, pauli("Y")), NAMED("cy", 0, 1, pauli("Y")),
    NAMED("z", 0, 0, pauli("Z")), NAMED("cz", 0, 1, pauli("Z")), NAMED("ccz", 0, 2, pauli("Z")),
    NAMED("h", 0, 0, hadamard()), NAMED("ch", 0, 1, hadamard()),
    NAMED("s", 0, 0, phase(PI / 2)), NAMED("cs", 0, 1, phase(PI / 2)), NAMED("t", 0, 0, phase(PI / 4)),
    NAMED("sdg", 0, 0, phase(-PI / 2)), NAMED("csdg", 0, 1, phase(-PI / 2)), NAMED("tdg", 0, 0, phase(-PI / 4)),
    NAMED("p", 1, 0, phase(a[0])), NAMED("u1", 1, 0, phase(a[0])), NAMED("cp", 1, 1, phase(a[0])), NAMED("cu1", 1, 1, phase(a[0])),
    NAMED("sx", 0, 0, rootX(1)), NAMED("sxdg", 0, 0, rootX(-1)), NAMED("csx", 0, 1, rootX(1)), NAMED("c3sqrtx", 0, 3, rootX(1)),
    NAMED("rx", 1, 0, turn("X", a[0])), NAMED("ry", 1, 0, turn("Y", a[0])), NAMED("rz", 1, 0, turn("Z", a[0])),
    NAMED("crx", 1, 1, turn("X", a[0])), NAMED("cry", 1, 1, turn("Y", a[0])), NAMED("crz", 1, 1, turn("Z", a[0])),
    NAMED("rxx", 1, 0, turn("XX", a[0])), NAMED("ryy", 1, 0, turn("YY", a[0])),
    NAMED("rzz", 1, 0, turn("ZZ", a[0])), NAMED("rzx", 1, 0, turn("ZX", a[0])),
    NAMED("U", 3, 0, euler(a[0], a[1], a[2])), NAMED("u3", 3, 0, euler(a[0], a[1], a[2])), NAMED("u2", 2, 0, euler(PI / 2, a[0], a[1])),
    NAMED("cu3", 3, 1, euler(a[0], a[1], a[2])), NAMED("cu", 4, 1, cis(a[3]) * euler(a[0], a[1], a[2])),
    NAMED("r", 2, 0, rotation(std::cos(a[1]) * pauli("X") + std::sin(a[1]) * pauli("Y"), a[0])),
    NAMED("swap", 0, 0, swapped()), NAMED("cswap", 0, 1, swapped()),
    NAMED("iswap", 0, 0, 0.5 * (pauli("II") + pauli("ZZ") + IMAG * (pauli("XX") + pauli("YY")))),
    NAMED("dcx", 0, 0, (Matrix{4, {{0, 0, 1}, {2, 1, 1}, {3, 2, 1}, {1, 3, 1}}})),
    NAMED("ecr", 0, 0, std::sqrt(0.5) * (pauli("XI") + -1.0 * pauli("YX"))),
    NAMED("rccx", 0, 1, either(pauli("Z"), pauli("Y"))), NAMED("rc3x", 0, 2, either(IMAG * pauli("Z"), IMAG * pauli("Y"))),
    NAMED("gphase", 1, 0, diagonal({cis(a[0])})),
};

int numTargets(const Named& gate) { return std::log2(gate.matrix(Angles(4)).dim); }

std::string listed(const char* before, const Ints& numbers, const char* after) {
    std::string text;
    for (int number : numbers) text += (text.empty() ? "" : ", ") + (before + to_string(number) + after);
    return text;
}

// The angles are inputs. The gate is perhaps called through a definition, and perhaps applied as three cube roots.
void applyNamed(Twin& twin, const Named& gate) {
    Random& random = twin.random;
    int own = gate.numControls + numTargets(gate), extra = random.count(0, std::min(2, twin.model.numQubits - own));
    Ints at = twin.pick(extra + own), states = random.bits(extra);
    bool inverse = random.oneIn(3), inRoots = own <= std::min(2, twin.widestMatrix()) && random.oneIn(3);
    int power = random.oneIn(3) ? random.between(-2, 3) : 1;

    std::vector<qreal> angles;
    std::string text = "qubit[" + to_string(twin.model.numQubits) + "] q;";
    for (int i = 0; i < gate.numAngles; i++) angles.push_back(random.uniform(-7, 7)), text += "input float a" + to_string(i) + ";";
    std::string name = gate.name, arguments = "(" + listed("a", firstQubits(gate.numAngles), "") + ") ", call;
    if (random.oneIn(2)) {
        std::string formal = arguments + listed("w", firstQubits(own), "");
        text += "gate mine" + formal + " { " + name + formal + "; }";
        name = "mine";
    }
    for (int state : states) call += state ? "ctrl @ " : "negctrl @ ";
    call += (inverse ? "inv @ " : "") + (power == 1 ? "" : "pow(" + to_string(power) + ") @ ") + (inRoots ? "pow(1/3) @ " : "");
    text += "for int i in [1:" + to_string(inRoots ? 3 : 1) + "] " + call + name + arguments + listed("q[", at, "]") + ";";
    twin.log += " " + text;

    QasmProgram program = createQasmProgram(text);
    applyQasmProgram(twin.qureg, program, angles);
    destroyQasmProgram(program);

    Matrix matrix = gate.matrix(Angles(angles.begin(), angles.end()));
    if (inverse != (power < 0)) matrix = conjugate(transpose(matrix));
    states.resize(extra + gate.numControls, 1);
    auto firstTarget = at.begin() + states.size();
    for (int i = 0; i < std::abs(power); i++) twin.model.apply({{firstTarget, at.end()}, matrix}, {{at.begin(), firstTarget}, states});
}

STEP(applyQasmProgram, GATE, BOTH, 5) { applyNamed(twin, GATES[twin.random.below(std::size(GATES))]); }

CASE(everyQasmGate) {
    Twin twin({7, false});
    for (const Named& gate : GATES)
        for (int trial = 0; trial < (options.light ? 1 : 6); trial++) {
            twin.log.clear();
            applyNamed(twin, gate);
            twin.check(twin.log);
        }
}

// A definition is undone in reverse order, a root is the principal one, and a large power is as accurate as its angle.
CASE(qasmInversesAndPowers) {
    Twin twin({5, false});
    QasmProgram program = createQasmProgram(
        "gate g(t) a, b { h a; ctrl @ rz(t / 2) a, b; } qubit[5] q;"
        "inv @ g(1) q[4], q[0]; pow(0.5) @ z q[1]; pow(-0.5) @ x q[2]; pow(0.5) @ inv @ z q[3];"
        "ctrl @ pow(-1001) @ U(0.001, 0, 0) q[1], q[0];");
    applyQasmProgram(twin.qureg, program);
    destroyQasmProgram(program);
    twin.model.apply({{0}, turn("Z", -0.5)}, {{4}, {1}});
    for (Operator op : {Operator{{4}, hadamard()}, {{1}, phase(PI / 2)}, {{2}, rootX(-1)}, {{3}, phase(PI / 2)}}) twin.model.apply(op);
    twin.model.apply({{0}, turn("Y", -1.001)}, {{1}, {1}});
    twin.check();
}

}  // namespace
