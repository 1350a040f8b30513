// Runs the steps: each by itself, and in random programs with long runs of gates between reads.
#include "suite.hpp"

#include <algorithm>

std::vector<const Step*>& allSteps() {
    static std::vector<const Step*> steps;
    return steps;
}

Step::Step(const char* name, Effect effect, Kinds kinds, int minQubits, void (*run)(Twin&))
    : name(name), effect(effect), kinds(kinds), minQubits(minQubits), run(run) {
    allSteps().push_back(this);
}

bool Step::suits(Shape shape) const {
    return (kinds & (shape.isDensity ? DENSITIES : VECTORS)) && shape.numQubits >= minQubits && fitsRanks(shape);
}

namespace {

// Each call has a seed of its own, so that it stays the same when others are taken out.
struct Call {
    const Step* step;
    uint64_t seed;
    Ints favoured;
};
using Program = std::vector<Call>;

// What went wrong and the calls that led to it, or "".
std::string run(const Program& program, Shape shape) {
    Twin twin(shape);
    std::string fault = failureOf([&] {
        for (const Call& call : program) {
            twin.random = {call.seed};
            twin.favoured = call.favoured;
            twin.log += std::string("\n    ") + call.step->name;
            std::string fault = failureOf([&] { call.step->run(twin); });
            // As in QuEST, a rank must have room for a column of a dense matrix. A refusal changes nothing.
            bool isCramped = twin.qureg.isDistributed && twin.qureg.logNumAmpsPerNode < 2;
            require(fault.empty() || (isCramped && fault.find("cannot simultaneously store") != fault.npos), fault);
        }
        twin.check();
    });
    return fault.empty() ? "" : "on a " + describe(shape) + ", " + fault + ", after" + twin.log;
}

// On failure, drops as many calls as it can within a budget, and reports the program that is left.
void check(Program program, Shape shape) {
    std::string fault = run(program, shape);
    if (fault.empty()) return;
    int budget = 150;
    for (size_t width = program.size() / 2; width > 0; width /= 2)
        for (size_t start = 0; start + width <= program.size() && budget-- > 0;) {
            Program shorter = program;
            shorter.erase(shorter.begin() + start, shorter.begin() + start + width);
            std::string again = run(shorter, shape);
            if (again.empty()) start += width;
            else program = shorter, fault = again;
        }
    throw Failure{fault};
}

using Steps = std::vector<const Step*>;

Steps stepsFor(Shape shape, Effect effect) {
    Steps steps;
    for (const Step* step : allSteps())
        if (step->effect == effect && step->suits(shape)) steps.push_back(step);
    return steps;
}

// Half of the runs keep to a few kinds of gate, and a third to a few qubits, as real circuits do.
// That is when neighbouring gates merge.
void appendRun(Program& program, Random& random, Shape shape, int length) {
    Steps all = stepsFor(shape, GATE), kinds;
    // Most steps have controls, and would crowd out the plain gates that planners work hardest on.
    for (const Step* step : Steps(all))
        if (std::string(step->name).find("Multi") == std::string::npos) all.insert(all.end(), 2, step);
    for (int i = random.between(2, 6); i > 0; i--) kinds.push_back(all[random.below(all.size())]);
    if (random.oneIn(2)) kinds = all;
    Ints favoured;
    if (random.oneIn(3)) favoured = random.choose(firstQubits(shape.numQubits), std::min(3, shape.numQubits));
    while (length-- > 0) program.push_back({kinds[random.below(kinds.size())], random.next(), favoured});
}

Program drawProgram(Random& random, Shape shape, size_t length) {
    Program program;
    auto appendOne = [&](Effect effect) {
        Steps steps = stepsFor(shape, effect);
        program.push_back({steps[random.below(steps.size())], random.next(), {}});
    };
    while (program.size() < length) {
        appendRun(program, random, shape, random.oneIn(3) ? random.below(4) : random.between(1, length / 2));
        if (random.oneIn(2)) appendOne(READS);
    }
    for (int i = random.below(4); i > 0; i--) {
        appendOne(DISTORTS);
        appendRun(program, random, shape, random.below(6));
    }
    return program;
}

// Gives the number that it ran.
int checkPrograms(Shape shape, int count, size_t length) {
    Random random{options.seed * 1000 + 2 * shape.numQubits + shape.isDensity};
    int numTrials = fitsRanks(shape) ? count * options.rounds : 0;
    for (int i = 0; i < numTrials; i++) check(drawProgram(random, shape, length), shape);
    return numTrials;
}

}  // namespace

void checkStep(const Step& step) {
    Random random{options.seed};
    for (const char* letter = step.name; *letter; letter++) random.state = random.next() + *letter;
    int numTrials = 0;
    auto trials = [&](Shape shape, int count) {
        for (int i = 0; i < count * options.rounds && step.suits(shape); i++, numTrials++)
            check({{&step, random.next(), {}}}, shape);
    };
    if (options.light) {
        trials({std::max(6, step.minQubits), false}, 1);
        trials({std::max(4, step.minQubits), true}, 1);
        return REQUIRE(numTrials > 0);
    }
    for (int n : {1, 2, 3, 5, 10}) trials({n, false}, n);
    for (int n : {1, 2, 3, 5}) trials({n, true}, n);
    trials({14, false}, 2);
    REQUIRE(numTrials > 0);
    // A large register takes as long as all the rest, so each round has one of the two kinds.
    for (int i = 0; i < options.rounds; i++) {
        Shape shape = largeShape(step.kinds == BOTH ? random.oneIn(4) : step.kinds == DENSITIES);
        check({{&step, random.next(), {}}}, shape);
    }
}

CASE(programsOnSmallRegisters) {
    int onVectors = 0, onDensities = 0;
    for (int n = 1; n <= 13; n += options.light ? 4 : 1)
        onVectors += checkPrograms({n, false}, n < 11 && !options.light ? 2 : 1, 100);
    for (int n = 1; n <= 6; n += options.light ? 3 : 1)
        onDensities += checkPrograms({n, true}, n < 6 && !options.light ? 2 : 1, 100);
    REQUIRE(onVectors > 0 && onDensities > 0);
}

CASE(programsAroundATile) {
    if (options.light) throw Skip{"not part of a light run"};
    for (int n : {14, 15, 16}) REQUIRE(checkPrograms({n, false}, 1, 200) > 0);
    for (int n : {7, 8}) REQUIRE(checkPrograms({n, true}, 1, 80) > 0);
}

CASE(programsPastATile) {
    REQUIRE(checkPrograms(largeShape(false), options.light ? 1 : 2, options.light ? 120 : 200) > 0);
    REQUIRE(checkPrograms(largeShape(true), 1, options.light ? 30 : 60) > 0);
}
