// A program's own work on the GPU: own_kernel gpu [emulated]. Its kernel on gpuAmps sees the gate before it with no sync,
// and syncQuESTEnv waits for its streams.
#include "cuda_calls.hpp"

using namespace cases;

namespace {

const char* const COPY_WORD = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry copyWord(.param .u64 to, .param .u64 from) {
    .reg .u64 %target, %source, %word;
    ld.param.u64 %target, [to];
    ld.param.u64 %source, [from];
    ld.u64 %word, [%source];
    st.u64 [%target], %word;
    ret;
})";

// Reads an amplitude with a kernel on the default stream.
class OwnKernel {
public:
    OwnKernel() {
        void* module;
        enterPrimaryContext();
        cuda("cuModuleLoadData", &module, COPY_WORD), cuda("cuModuleGetFunction", &function, module, "copyWord");
        cuda("cuMemAlloc_v2", &result, sizeof(qcomp));
    }

    qreal operator()(const qcomp* address) {
        void* arguments[] = {&result, &address};
        qreal part;
        cuda("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
        cuda("cuMemcpyDtoH_v2", &part, result, sizeof part);
        return part;
    }

private:
    void *function, *result;
};

// The last amplitude is the last to be written, so a kernel that did not wait would miss it.
void gatesAreSeen(int numQubits, const std::function<qreal(const qcomp*)>& realPart) {
    initQuESTEnv();
    Qureg q = createCustomQureg(numQubits, 0, 0, 1, 0);
    qindex last = q.numAmps - 1;
    initClassicalState(q, last / 2);
    for (int round = 0; round < 5; round++) {
        applyPauliX(q, numQubits - 1);
        requireNear(realPart(q.gpuAmps + last), 1 - round % 2, "the amplitude after a NOT");
    }
    applyHadamard(q, 0), applySwap(q, 0, numQubits - 1);
    requireNear(realPart(q.gpuAmps + last / 2), std::sqrt(0.5), "the amplitude after a swap");
}

// The stream is not ordered with any other, and its work is a thousand times longer than the calls that queue it.
void ownStreamIsAwaited() {
    constexpr size_t BYTES = 1 << 30;
    constexpr unsigned NON_BLOCKING = 1;
    initQuESTEnv();
    void *stream, *memory;
    enterPrimaryContext();
    cuda("cuStreamCreate", &stream, NON_BLOCKING), cuda("cuMemAlloc_v2", &memory, BYTES);
    for (int round = 0; round < 100; round++) cuda("cuMemsetD8Async", memory, round, BYTES, stream);
    syncQuESTEnv();
    cuda("cuStreamQuery", stream);
}

}  // namespace

int main(int, char** argv) {
    chooseNvidia(argv);
    // The stand-in cannot run PTX, but its memory is the host's, and it refuses a stream that the default one ignores.
    auto onStandIn = [] { gatesAreSeen(14, [](const qcomp* address) { return address->real(); }); };
    auto onGpu = [] { gatesAreSeen(26, OwnKernel()); };
    Tally tally;
    if (hasArgument(argv, "emulated")) tally.runApart({{"gates are seen", onStandIn}});
    else tally.runApart({{"gates are seen", onGpu}, {"syncQuESTEnv waits for the program's stream", ownStreamIsAwaited}});
    return tally.finish();
}
