// What only a real driver can show: its memory and contexts, as another user of CUDA in the process sees them.
#include "cuda_calls.hpp"

using namespace cases;

namespace {

size_t freeBytes() {
    size_t free, total;
    cuda("cuMemGetInfo_v2", &free, &total);
    return free;
}

void useRegister(int numQubits) {
    Qureg q = createCustomQureg(numQubits, 0, 0, 1, 0);
    for (int qubit = 0; qubit < numQubits; qubit++) applyHadamard(q, qubit);
    requireNear(calcProbOfQubitOutcome(q, numQubits - 1, 1), 0.5, "a probability");
    destroyQureg(q);
}

void callersContextStays() {
    void *own, *current;
    cuda("cuInit", 0), cuda("cuCtxCreate_v2", &own, 0, 0);
    initQuESTEnv(), useRegister(16), finalizeQuESTEnv();
    cuda("cuCtxGetCurrent", &current), cuda("cuCtxSynchronize");
    require(current == own, "another context is current");
}

void smallerRegisterFollowsOutOfMemory() {
    initQuESTEnv();
    setQuESTInputErrorHandler([](const char*, const char*) {});
    require(!createCustomQureg(40, 0, 0, 1, 0).gpuAmps && std::strstr(getQuESTLastError(), "available"), "40 qubits fitted");
    useRegister(20);
}

// Other processes' allocations would show too, so this needs the GPU to itself.
void roundsLeakNothing() {
    enterPrimaryContext(), initQuESTEnv(), useRegister(12);
    size_t before = freeBytes();
    for (int round = 0; round < 10'000; round++) destroyQureg(createCustomQureg(12, 0, 0, 1, 0));
    require(freeBytes() >= before, "device memory shrank by " + std::to_string(before - freeBytes()) + " bytes");
}

}  // namespace

int main(int, char** argv) {
    chooseNvidia(argv);
    Tally tally;
    if (hasArgument(argv, "alone")) tally.runApart({{"rounds leak nothing", roundsLeakNothing}});
    tally.runApart({
        {"the caller's context stays", callersContextStays},
        {"a smaller register follows out of memory", smallerRegisterFollowsOutOfMemory},
    });
    return tally.finish();
}
