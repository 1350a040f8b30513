// Fails every call that the tour makes to the stand-in driver, in every way. The process forks at each call, and the
// child meets the failure, plays its scene to the end and once more, and cleans up.
//
// Most calls only enter or leave the context around another. Without the argument `all`, one in seven of those is failed.
#include "stand_in/stand_in.hpp"
#include "tour.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

Tour tour;
int numTried = 0, numFailed = 0;
bool hasRecovered = false, failsAll = false;

bool isChild() { return standIn().callToFail; }

void require(bool condition, const std::string& otherwise) {
    if (condition) return;
    std::printf("FAIL %s, when call %ld (%s) failed in way %d\n", otherwise.c_str(), standIn().callToFail,
                standIn().failedCall.c_str(), int(standIn().failure));
    std::exit(1);
}

void forkForEachFailure(const std::string& call, bool isQueued) {
    static int numContextCalls = 0;
    bool isForContext = call.find("Current_v2") != call.npos || call == "hipGetDevice" || call == "hipSetDevice";
    if (isForContext && numContextCalls++ % 7 && !failsAll) return;
    for (Failure failure : {Failure::AT_ONCE, Failure::LATE, Failure::STICKY}) {
        if (isChild() || (failure == Failure::LATE && !isQueued)) continue;
        std::fflush(stdout);
        // Unlike fork, this does not tell the library, which would refuse to use its parent's GPU.
        if (pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
            int status = -1;
            waitpid(child, &status, 0);
            if (WIFSIGNALED(status)) std::printf("FAIL a crash, when call %ld failed\n", standIn().numCalls);
            numTried++, numFailed += status != 0;
        } else {
            standIn().callToFail = standIn().numCalls, standIn().failure = failure;
        }
    }
}

bool isRefused(const Tour::Action& call) {
    bool refused = false;
    try {
        call();
    } catch (const Refusal&) {
        refused = true;
    }
    require(!standIn().pendingCopies, "a copy to the host was pending when a call ended");
    require(!pushedContexts(), "our context was current when a call ended");
    return refused;
}

// A refused call has changed nothing, so that making it again gives the right answers, or else has lost a register.
void makeCall(const Tour::Action& call) {
    if (!isRefused(call) || !isRefused(call)) return;
    bool lost = false;
    for (Qureg q : tour.registers) lost |= isRefused([&] { calcTotalProb(q); });
    require(lost || standIn().failure == Failure::STICKY, "a call failed twice, but no register was lost");
    throw Refusal("the scene cannot go on");
}

void play(const std::string& name, const Tour::Action& scene) {
    if (hasRecovered) return;
    isRefused(scene);
    hasRecovered = isChild();
    if (hasRecovered && standIn().failure == Failure::STICKY) {
        for (Qureg q : tour.registers) require(isRefused([&] { calcTotalProb(q); }), "a register outlived a sticky fault");
    } else if (hasRecovered) {
        // The failure may still be on its way, or have hit an object that the scene was done with.
        for (Qureg q : tour.registers) isRefused([&] { calcTotalProb(q); }), isRefused([&] { initZeroState(q); });
        require(!isRefused(scene), "initialising did not revive the registers of " + name);
    }
    require(!tour.numWrong, "a wrong number came from " + name);
}

}  // namespace

int main(int argc, char** argv) {
    failsAll = argc > 1 && argv[1] == std::string("all");
    if (standIn().isAmd()) require(proveKernels(), "the tour failed with no fault");
    watchErrors(tour);
    tour.makeCall = makeCall, tour.play = play;
    standIn().beforeCall = forkForEachFailure;
    if (!isRefused([] { initCustomQuESTEnv(0, 1, 0); })) {
        // Checking that a matrix is unitary would take most of the time.
        setQuESTValidationEpsilon(0);
        if (!hasRecovered) isRefused([] { tour.oneState(Tour::FEWEST_QUBITS); });
        if (!hasRecovered) isRefused([] { tour.twoStates(6); });
        if (!hasRecovered) isRefused([] { tour.densityMatrix(4); });
        isRefused(finalizeQuESTEnv);
    }
    require(!standIn().bytesInUse && !standIn().liveStreams, "device memory or a stream leaked");
    require(isChild() == (tour.numRefusals > 0), "the handler did not hear of just what happened");
    if (isChild()) _exit(0);

    std::ifstream kernels(KERNEL_LIST);
    int numKernels = 0;
    for (std::string name; kernels >> name; numKernels++)
        require(standIn().launches.count(name) == standIn().launchesKernel(name), "the tour's use of " + name + " is unexpected");
    std::printf("%d kernels, %ld driver calls, %d failures tried, %d mishandled\n", numKernels, standIn().numCalls, numTried, numFailed);
    return numFailed || !numKernels;
}
