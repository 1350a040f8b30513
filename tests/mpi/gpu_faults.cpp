// Two ranks on the stand-in CUDA driver, one of which meets a failure.
#include "../gpu/stand_in/stand_in.hpp"
#include "job.hpp"

#include <mpi.h>

namespace {

// The least and the greatest over the ranks.
std::pair<int, int> rangeOf(int own) {
    int bounds[] = {own, -own};
    MPI_Allreduce(MPI_IN_PLACE, bounds, 2, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return {bounds[0], -bounds[1]};
}

void program(Qureg qureg, Qureg other) {
    initClassicalState(qureg, 1);
    applyRotateY(qureg, 5, 0.6);
    CHECK(isNear(calcExpecPauliStr(qureg, getPauliStr("X", {5})), std::sin(0.6)));
    applySwap(qureg, 5, 2);
    applyHadamard(qureg, 5);
    setQuregToClone(other, qureg);
    CHECK(isNear(getQuregAmp(other, 37), std::sin(0.3) * std::sqrt(0.5)));
    syncQuESTEnv();
}

// Each of the program's driver calls fails in turn. Both ranks must hear of it in the same words, and then recover.
void failEachCall(Failure failure) {
    Qureg qureg = createForcedQureg(6), other = createForcedQureg(6);
    program(qureg, other);
    standIn().failure = failure;
    for (long call = 1;; call++) {
        standIn().failedCall.clear();
        if (qureg.rank == 1) standIn().callToFail = standIn().numCalls + call;
        std::string error = errorOf([&] { program(qureg, other); });
        standIn().callToFail = 0;
        if (rangeOf(standIn().failedCall.empty()).first) {
            CHECK(call > 50 && error.empty());
            break;
        }
        CHECK(error.find("On rank 1: The GPU failed") != std::string::npos);
        auto [shortest, longest] = rangeOf(error.size());
        CHECK(shortest == longest);
        initZeroState(other);
        program(qureg, other);
    }
    destroyQureg(qureg);
    destroyQureg(other);
}

// A state that fits only when it is spread is loaded so, each rank reading its own share.
void loadWhatOneRankCannotHold(int numQubits) {
    Qureg saved = createCustomQureg(numQubits, 0, 1, 0, 0);
    initDebugState(saved);
    saveQuregToFile(saved, "spread.npy");
    Qureg loaded = createQuregFromFile("spread.npy");
    CHECK(loaded.isDistributed && loaded.isGpuAccelerated);
    for (qindex index : {qindex(3), loaded.numAmpsPerNode + 5, loaded.numAmps - 1})
        CHECK(getQuregAmp(loaded, index) == getQuregAmp(saved, index));
    std::remove("spread.npy");
    destroyQureg(saved);
    destroyQureg(loaded);
}

// A row has an element in every column, and each copy waits for the GPU.
void writeARowInOneCopy() {
    Qureg qureg = createForcedDensityQureg(6);
    initDebugState(qureg);
    qcomp below = getDensityQuregAmp(qureg, 4, 40);
    long before = standIn().copiesToDevice;
    setDensityQuregAmps(qureg, 3, 0, {std::vector<qcomp>(64, 7)});
    CHECK(standIn().copiesToDevice == before + 1);
    for (qindex column : {0, 31, 32, 63}) CHECK(getDensityQuregAmp(qureg, 3, column) == qcomp(7));
    CHECK(getDensityQuregAmp(qureg, 4, 40) == below);
    destroyQureg(qureg);
}

// A CUDA-aware MPI needs the context in order to unmap the other ranks' memory.
void finaliseInContext() {
    int key, contexts = -1;
    auto onFinalising = [](MPI_Comm, int, void* contexts, void*) {
        return *static_cast<int*>(contexts) = pushedContexts(), MPI_SUCCESS;
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, onFinalising, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &contexts);
    int isDirect = getQuESTEnv().isMpiGpuAware;
    finalizeQuESTEnv();
    CHECK(contexts == isDirect && pushedContexts() == 0);
}

}  // namespace

int main() {
    // Half of this is each rank's part of the card.
    standIn().memory = 7 * sizeof(qcomp) << 20;
    CHECK(isRefused([] { initCustomQuESTEnv(1, 1, 0); }, "Ranks [0, 1] were bound to the same GPU"));
    setenv("QUEST_PERMIT_NODES_TO_SHARE_GPU", "1", true);
    initCustomQuESTEnv(1, 1, 0);
    CHECK(standIn().isThreadBound);

    failEachCall(Failure::AT_ONCE);
    failEachCall(Failure::LATE);
    writeARowInOneCopy();
    loadWhatOneRankCannotHold(22);
    if (getQuESTEnv().rank == 1) standIn().memory = standIn().bytesInUse;
    CHECK(isRefused([] { createForcedQureg(12); }, "GPU memory"));
    finaliseInContext();
    CHECK(standIn().bytesInUse == 0);
}
