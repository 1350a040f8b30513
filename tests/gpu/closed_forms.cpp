// The tour on a real GPU: closed_forms [QUBITS | largest]. What needs two states gets one qubit fewer, and the density
// matrix half as many as that.
#include "tour.hpp"

#include <cstdio>
#include <cstdlib>

// The most qubits that fit, with a GiB to spare.
static int mostQubits() {
    Qureg spare = createCustomQureg(sizeof(qreal) == 4 ? 27 : 26, 0, 0, 1, 0);
    int numQubits = 40;
    for (; numQubits > Tour::FEWEST_QUBITS; numQubits--) try {
        destroyQureg(createCustomQureg(numQubits, 0, 0, 1, 0));
        break;
    } catch (const Refusal&) {}
    destroyQureg(spare);
    return numQubits;
}

int main(int argc, char** argv) {
    setenv("QUEST_GPU", "on", true);
    initQuESTEnv();
    if (!getQuESTEnv().isGpuAccelerated) return std::puts("skipped: there is no usable GPU"), 77;

    Tour tour;
    watchErrors(tour);
    int numQubits = argc == 1 ? 23 : argv[1] == std::string("largest") ? mostQubits() : std::atoi(argv[1]);
    tour.numRefusals = 0;
    tour.play = [&](const std::string& name, const Tour::Action& scene) {
        int before = tour.numWrong + tour.numRefusals;
        try {
            scene();
        } catch (const Refusal& refusal) {
            std::puts(refusal.what());
        }
        if (tour.numWrong + tour.numRefusals > before) std::printf("FAIL %s\n", name.c_str());
    };
    tour.oneState(numQubits);
    tour.twoStates(numQubits - 1);
    tour.densityMatrix((numQubits - 1) / 2);
    finalizeQuESTEnv();
    std::printf("%d qubits: %d answers, %d wrong, %d errors\n", numQubits, tour.numAnswers, tour.numWrong, tour.numRefusals);
    return tour.numWrong || tour.numRefusals;
}
