// The suite that every device must pass. The environment chooses fusion and SIMD, and mpirun the ranks.
#include "suite.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

Options options;

namespace {

const char* const USAGE =
    "usage: suite [gpu] [light] [seed=N] [rounds=N] [only=TEXT]... [skip=TEXT]... [verbose]\n"
    "  gpu        put every register on the GPU; without one, exit with status 77\n"
    "  light      fewer and smaller registers, for sanitizers and emulators\n"
    "  rounds=N   N times as many random trials\n"
    "  only, skip choose cases by a part of their name; random programs leave out skipped steps too\n"
    "  verbose    name each case before it runs\n";

constexpr int SKIPPED = 77;

using Words = std::vector<std::string>;
Words only, skipped;
bool verbose = false;

bool mentions(const std::string& name, const Words& parts) {
    return std::any_of(parts.begin(), parts.end(), [&](auto& part) { return name.find(part) != std::string::npos; });
}

bool parse(const std::string& word) {
    std::string key = word.substr(0, word.find('=')), value = word.substr(std::min(key.size() + 1, word.size()));
    if (word == "gpu") options.gpu = true;
    else if (word == "light") options.light = true;
    else if (word == "verbose") verbose = true;
    else if (key == "seed") options.seed = std::strtoull(value.c_str(), nullptr, 10);
    else if (key == "rounds") options.rounds = std::max(1, std::atoi(value.c_str()));
    else if (key == "only") only.push_back(value);
    else if (key == "skip") skipped.push_back(value);
    else return false;
    return true;
}

void throwFailure(const char* function, const char* message) { throw Failure{std::string(function) + ": " + message}; }

struct Tally {
    bool prints = getQuESTEnv().rank == 0;
    int numPassed = 0, numFailed = 0, numSkipped = 0;

    template <class Body>
    void run(const char* name, Body body) {
        if (mentions(name, skipped) || !(only.empty() || mentions(name, only))) return;
        if (verbose && prints) std::printf("%s\n", name);
        std::fflush(stdout);
        setQuESTValidationEpsilonToDefault();
        setQuESTSeeds(std::vector<unsigned>{unsigned(options.seed)});
        try {
            body();
            numPassed++;
        } catch (const Failure& failure) {
            numFailed++;
            std::printf("FAIL %s: %s\n", name, failure.why.c_str());
        } catch (const Skip& skip) {
            numSkipped++;
            if (prints) std::printf("SKIP %s: %s\n", name, skip.why.c_str());
        }
    }
};

}  // namespace

std::vector<const Case*>& allCases() {
    static std::vector<const Case*> cases;
    return cases;
}

Case::Case(const char* name, void (*run)()) : name(name), run(run) { allCases().push_back(this); }

int main(int argc, char** argv) {
    if (!std::all_of(argv + 1, argv + argc, parse)) return std::fputs(USAGE, stderr), 2;
    auto& steps = allSteps();
    steps.erase(std::remove_if(steps.begin(), steps.end(), [](auto step) { return mentions(step->name, skipped); }),
                steps.end());
    // By name, so that a seed means the same programs whatever order the files were linked in.
    std::sort(steps.begin(), steps.end(), [](auto a, auto b) { return std::string(a->name) < b->name; });

    setenv("QUEST_GPU", options.gpu ? "on" : "off", true);
    initQuESTEnv();
    if (options.gpu && !getQuESTEnv().isGpuAccelerated) {
        std::puts("skipped: there is no usable GPU");
        finalizeQuESTEnv();
        return SKIPPED;
    }
    setQuESTInputErrorHandler(throwFailure);

    Tally tally;
    for (const Step* step : steps) tally.run(step->name, [&] { checkStep(*step); });
    for (const Case* c : allCases()) tally.run(c->name, c->run);
    if (tally.prints) std::printf("%d passed, %d failed, %d skipped\n", tally.numPassed, tally.numFailed, tally.numSkipped);
    finalizeQuESTEnv();
    return tally.numFailed ? 1 : tally.numPassed ? 0 : SKIPPED;
}
