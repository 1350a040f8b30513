// What the library asks of the stand-in driver, and how it copes with a GPU that is small.
#include "on_stand_in.hpp"

#include <dlfcn.h>

#include <numeric>

using namespace cases;

namespace {

constexpr int MOST_QUBITS = 40;

void startWithEndlessMemory() {
    standIn().memory = 1ull << 50, standIn().computes = tour.checksAnswers = false;
    start();
    setQuESTValidationEpsilon(0);
}

// The driver itself ends the process at a launch beyond its limits.
void launchesStayWithinLimits() {
    startWithEndlessMemory();
    for (int n = 1; n <= MOST_QUBITS; n++) {
        standIn().mostBytesInUse = 0;
        tour.oneState(n);
        require(standIn().mostBytesInUse <= (sizeof(qcomp) << n) + (256 << 20), "a register took over 256 MiB more than its size");
        tour.twoStates(n);
        if (n % 2 == 0) tour.densityMatrix(n / 2);
    }
    require(standIn().mostWorkItems >= 1u << 30, "no launch was large");
    require(standIn().mostWorkItems < 1ull << 32, "a launch reached 2^32 work-items");
}

// No register has 64 qubits. A gate's controls are two words of its kernel's parameter, however many there are.
void gatesCopyNothing() {
    startWithEndlessMemory();
    Qureg q = createQureg(MOST_QUBITS);
    CompMatr1 flip = getCompMatr1({{0, 1}, {1, 0}});
    Ints targets = standIn().isAmd() ? Ints{0, 1, 2} : Ints{0, 1, 2, 3, 4};
    CompMatr dense = createCompMatr(targets.size());
    syncCompMatr(dense);
    long copies = standIn().copiesToDevice, calls = standIn().numCalls;
    // On AMD's cards a pass, or a matrix on over 3 targets, is too large for a parameter.
    for (int fusion = 0; fusion <= !standIn().isAmd(); fusion++) {
        setQuESTFusion(fusion);
        for (int count = 0; count < MOST_QUBITS; count++) {
            Ints controls(count), states(count, count % 2);
            std::iota(controls.rbegin(), controls.rend(), MOST_QUBITS - count);
            applyMultiStateControlledCompMatr1(q, controls, states, 0, flip);
            applyMultiControlledRotateZ(q, controls, 0, 0.3);
            if (count + 2 <= MOST_QUBITS) applyMultiControlledSwap(q, controls, 0, 1);
            if (count + dense.numQubits <= MOST_QUBITS) applyMultiControlledCompMatr(q, controls, targets, dense);
        }
        syncQuESTEnv();
    }
    require(standIn().numCalls > calls && standIn().copiesToDevice == copies, "a gate copied to the device");
}

void smallerRegisterFollowsOutOfMemory() {
    standIn().memory = 1 << 20;
    start();
    requireRefusal([] { createQureg(20); }, "available");
    if (standIn().isAmd()) {
        auto lastError = reinterpret_cast<int (*)()>(dlsym(dlopen("libamdhip64.so.7", RTLD_NOW), "hipGetLastError"));
        require(!lastError(), "the program's own checks would see our failure");
    }
    runBellPair();
}

void roundsLeakNothing() {
    start();
    for (int round = 0; round < 10'000; round++) destroyQureg(createCustomQureg(3, round % 2, 0, 1, 0));
    require(!standIn().bytesInUse && !standIn().liveStreams, "device memory or a stream leaked");
}

void hostMemoryIsCheckedFirst() {
    standIn().sharesHostMemory = true, standIn().memory = 1ull << 50;
    start();
    requireRefusal([] { createCustomQureg(MOST_QUBITS, 0, 0, 1, 0); }, "available");
    runBellPair();
}

void syncWaitsForTheWholeDevice() {
    start();
    syncQuESTEnv();
    require(standIn().deviceWaits == 1, "the program's own streams were not waited for");
}

void forkedChildIsRefused() {
    start(), runBellPair();
    std::string fault = runInChild([] {
        long calls = standIn().numCalls;
        requireRefusal(runBellPair, "forked");
        require(standIn().numCalls == calls, "a child called its parent's driver");
    }).fault();
    require(fault.empty(), fault);
}

}  // namespace

int main() {
    // Without their verdicts, kernels that compute nothing would be refused.
    if (standIn().isAmd()) require(proveKernels(), "the tour failed");
    Tally tally;
    tally.runApart({
        {"launches stay within limits", launchesStayWithinLimits},
        {"gates copy nothing", gatesCopyNothing},
        {"a smaller register follows out of memory", smallerRegisterFollowsOutOfMemory},
        {"rounds leak nothing", roundsLeakNothing},
        {"the host's memory is checked first where the GPU shares it", hostMemoryIsCheckedFirst},
        {"syncQuESTEnv waits for the whole device", syncWaitsForTheWholeDevice},
        {"a forked child is refused", forkedChildIsRefused},
    });
    return tally.finish();
}
