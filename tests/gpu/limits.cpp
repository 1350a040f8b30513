// What the library asks of the stand-in driver, and how it copes with a GPU that is small.
#include "on_stand_in.hpp"

#include <dlfcn.h>

#include <numeric>
#include <set>
#include <utility>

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

// A thread for each amplitude, or for each pair, would pass AMD's limit from 32 or 33 qubits on.
void largestRegistersOfAnMi355xRun() {
    startWithEndlessMemory();
    standIn().memory = 288ull << 30;
    for (int fusion : {0, 1})
        for (int n = 31; n <= 34; n++) {
            setQuESTFusion(fusion);
            Qureg q = createQureg(n);
            initDebugState(q), syncQuESTEnv();
            for (auto gate : {applyPauliZ, applyHadamard})
                for (int target : {0, n - 1}) {
                    standIn().mostWorkItems = 0;
                    gate(q, target), syncQuESTEnv();
                    require(standIn().mostWorkItems && standIn().mostWorkItems < 1ull << 32, "a gate's launch was missing or too large");
                }
            destroyQureg(q);
        }
    requireRefusal([] { createQureg(36); }, "available");
}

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

// How the parameter of a lone gate's kernel starts.
struct Qubits {
    uint32_t len;
    uint8_t entries[64];
};
struct Site {
    Qubits controls, targets;
    uint64_t states;
};

// No register has 64 qubits. So each launch is given the controls that a small one lacks, all on 0 and ahead of its
// own, which must change nothing. Its own are on 1, so a kernel that stopped short would act elsewhere.
void kernelsTakeAllTheirControls() {
    constexpr int N = 11;
    static int numGiven;
    static Qubits lastTargets;
    static std::set<std::string> kernels;
    start(), setQuESTFusion(0), setQuESTValidationEpsilon(0);
    Qureg q = createCustomQureg(N, 0, 0, 1, 0);
    auto check = [&](const Ints& controls, int numTargets, const std::function<void()>& apply) {
        auto run = [&](auto beforeLaunch) {
            initDebugState(q), syncQuESTEnv();
            auto* plain = std::exchange(standIn().beforeLaunch, beforeLaunch);
            apply(), syncQuESTEnv();
            standIn().beforeLaunch = plain;
            return readAmps(q);
        };
        numGiven = 0;
        Amps wanted = run(standIn().beforeLaunch), widened = run([](const std::string& kernel, void* argument) {
            if (kernel.find("reduce") != std::string::npos) return true;
            auto& [own, targets, states] = *static_cast<Site*>(argument);
            std::copy_backward(own.entries, own.entries + own.len, own.entries + own.len + 64 - N);
            std::iota(own.entries, own.entries + 64 - N, N);
            states <<= 64 - N;
            numGiven = own.len += 64 - N, lastTargets = targets, kernels.insert(kernel);
            return true;
        });
        require(numGiven == int(controls.size()) + 64 - N && int(lastTargets.len) == numTargets, "a list was not passed");
        require(widened == wanted, "a kernel misread " + std::to_string(numGiven) + " controls");
    };
    // The controls are every qubit but the targets, so one target makes 63 of them.
    for (Ints targets : {Ints{0}, {5}, {7, 2}, {8, 1, 3, 2}, {1, 2, 3, 4, 5, 6}, {9, 8, 7, 6, 5, 4, 3, 2, 1}}) {
        Ints controls;
        for (int qubit = 0; qubit < N; qubit++)
            if (!std::count(targets.begin(), targets.end(), qubit)) controls.push_back(qubit);
        CompMatr dense = createCompMatr(targets.size());
        DiagMatr diagonal = createDiagMatr(targets.size());
        for (qindex i = 0; i < dense.numRows * dense.numRows; i++) dense.cpuElemsFlat[i] = qcomp(i % 7, 1);
        for (qindex i = 0; i < diagonal.numElems; i++) diagonal.cpuElems[i] = qcomp(i, 1);
        syncCompMatr(dense), syncDiagMatr(diagonal);
        Ints states(controls.size(), 1);
        check(controls, targets.size(), [&] { applyMultiStateControlledCompMatr(q, controls, states, targets, dense); });
        check(controls, targets.size(), [&] { applyMultiStateControlledDiagMatr(q, controls, states, targets, diagonal); });
    }
    // Single precision has no use for mixLanes here, nor AMD's cards for dense_1024.
    require(int(kernels.size()) == 9 - (sizeof(qreal) == 4) - standIn().isAmd(), "only " + std::to_string(kernels.size()) + " kernels were tried");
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
    Qureg q = createCustomQureg(3, 0, 0, 1, 0);
    auto step = [&] { applyHadamard(q, 0), syncQuESTEnv(); };
    step();
    standIn().deviceWaits = standIn().streamWaits = 0;
    step();
    require(standIn().deviceWaits == 1 && !standIn().streamWaits, "a gate and a sync did not wait just once");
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
        {"the largest registers of an MI355X run", largestRegistersOfAnMi355xRun},
        {"gates copy nothing", gatesCopyNothing},
        {"kernels take all their controls", kernelsTakeAllTheirControls},
        {"a smaller register follows out of memory", smallerRegisterFollowsOutOfMemory},
        {"rounds leak nothing", roundsLeakNothing},
        {"the host's memory is checked first where the GPU shares it", hostMemoryIsCheckedFirst},
        {"syncQuESTEnv waits for the whole device", syncWaitsForTheWholeDevice},
        {"a forked child is refused", forkedChildIsRefused},
    });
    return tally.finish();
}
