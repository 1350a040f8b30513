// Starting, ending and checkpoints, each as a whole job: mpi_jobs NAME [FILE...]
#include "job.hpp"

#include <mpi.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iterator>
#include <map>
#include <vector>

// What a rank other than the first has written.
static off64_t startOfWrites = INT64_MAX, endOfWrites;

// The library's writes come through this. NFS needs each to lie within the file's size.
extern "C" ssize_t pwrite64(int file, const void* bytes, size_t count, off64_t offset) {
    if (isQuESTEnvInit()) {
        struct stat found;
        CHECK(fstat(file, &found) == 0 && offset + off64_t(count) <= found.st_size);
        if (getQuESTEnv().rank > 0)
            startOfWrites = std::min(startOfWrites, offset), endOfWrites = std::max(endOfWrites, offset + off64_t(count));
    }
    return syscall(SYS_pwrite64, file, bytes, count, offset);
}

namespace {

std::vector<std::string> files;

// Rotates the top qubit, which every rank must take part in.
void checkRotation(qreal angle) {
    Qureg qureg = createForcedQureg(4);
    CHECK(qureg.numNodes == getQuESTEnv().numNodes);
    applyRotateY(qureg, 3, 2 * angle);
    CHECK(isNear(getQuregAmp(qureg, 8), std::sin(angle)));
    destroyQureg(qureg);
}

void ownedByTheProgram() {
    CHECK(isRefused([] { initCustomMpiQuESTEnv(1, true, 0, 0); }, "Call MPI_Init first"));
    MPI_Init(nullptr, nullptr);
    CHECK(isRefused(initQuESTEnv, "already initialised"));
    initCustomMpiQuESTEnv(1, true, 0, 0);
    QuESTEnv env = getQuESTEnv();
    CHECK(env.isDistributed && env.isMpiUserOwned && env.numNodes == 2);

    // A receive that would take any message must not take the library's.
    int received = -1, peer = 1 - env.rank;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    checkRotation(0.3);
    Qureg survivor = createForcedQureg(4);
    finalizeQuESTEnv();
    MPI_Send(&env.rank, 1, MPI_INT, peer, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == peer);
    MPI_Finalize();
    destroyQureg(survivor);
}

#if QUEST_COMPILE_SUBCOMM
void communicators() {
    int rank;
    MPI_Comm three, pair;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 3 ? 0 : MPI_UNDEFINED, rank, &three);
    CHECK(isRefused([&] { initCustomMpiCommQuESTEnv(three, 0, 0); }, rank < 3 ? "power-of-2" : "MPI_COMM_NULL"));

    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &pair);
    initCustomMpiCommQuESTEnv(pair, 0, 0);
    MPI_Comm_free(&pair);
    CHECK(getQuESTEnv().numNodes == 2 && getQuESTEnv().rank == 1 - rank / 2);
    // The two pairs run different programs.
    for (int round = 0; round <= rank % 2; round++) checkRotation(0.3 + rank % 2);
    finalizeQuESTEnv();
    MPI_Finalize();
}
#endif

std::string contents(const std::string& name) {
    std::ifstream file(name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

// Saves the first file, and loads the others.
void checkpoints() {
    initCustomQuESTEnv(1, 0, 0);
    QuESTEnv env = getQuESTEnv();
    const std::string& own = files.at(0);
    Qureg whole = createCustomQureg(5, 1, 0, 0, 0), spread = createForcedDensityQureg(5);
    initDebugState(whole);
    saveQuregToFile(whole, own.c_str());
    std::string expected = contents(own);
    initDebugState(spread);
    saveQuregToFile(spread, own.c_str());
    CHECK(expected.size() > 1024 * sizeof(qcomp) && contents(own) == expected);

    rlimit old, tight;
    getrlimit(RLIMIT_FSIZE, &old);
    tight = {100, old.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    initPlusState(spread);
    if (env.rank == env.numNodes - 1) setrlimit(RLIMIT_FSIZE, &tight);
    std::string error = errorOf([&] { saveQuregToFile(spread, own.c_str()); });
    setrlimit(RLIMIT_FSIZE, &old);
    CHECK(error.find("earlier file there is intact") != std::string::npos && contents(own) == expected);
    CHECK(isRefused([&] { createQuregFromFile(env.rank == env.numNodes - 1 ? "absent" : own.c_str()); }, "absent"));

    for (const std::string& name : files) {
        Qureg loaded = createQuregFromFile(name.c_str());
        CHECK(calcDistance(loaded, whole) == 0);
        destroyQureg(loaded);
    }
    finalizeQuESTEnv();
}

// Each share has pages of its own and pages that it shares with its neighbours.
void largeCheckpoint() {
    initCustomQuESTEnv(1, 0, 0);
    Qureg whole = createCustomQureg(17, 0, 0, 0, 0), spread = createForcedQureg(17);
    initDebugState(whole), initDebugState(spread);
    saveQuregToFile(whole, "large_whole.npy"), saveQuregToFile(spread, "large_spread.npy");
    CHECK(contents("large_whole.npy").size() > sizeof(qcomp) << 17 && contents("large_whole.npy") == contents("large_spread.npy"));
    CHECK(endOfWrites == 0 || (startOfWrites % 65536 == 0 && endOfWrites % 65536 == 0));
    CHECK((endOfWrites > 0) == (spread.rank > 0));
    finalizeQuESTEnv();
}

void namesOfTheirOwn() {
    initCustomQuESTEnv(1, 0, 0);
    int rank = getQuESTEnv().rank;
    // The last two ranks give one name.
    int number = std::min(rank, getQuESTEnv().numNodes - 2);
    std::string name = "trajectory" + std::to_string(number) + ".npy";
    std::remove(name.c_str());
    Qureg own = createQureg(3), spread = createForcedQureg(3);
    initClassicalState(own, rank);
    saveQuregToFile(own, name.c_str());
    CHECK(isNear(getQuregAmp(createQuregFromFile(name.c_str()), number), 1));

    std::string before = contents(name);
    CHECK(isRefused([&] { saveQuregToFile(spread, name.c_str()); }, "Give every rank the same name"));
    CHECK(contents(name) == before);
    saveQuregToFile(spread, rank ? "./one_name.npy" : "one_name.npy");
    finalizeQuESTEnv();
}

// Each rank needs 128 MiB, and may have 224 more than it has.
void limitIsPerProcess() {
    initCustomQuESTEnv(1, 0, 0);
    rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    std::ifstream("/proc/self/statm") >> limit.rlim_cur;
    limit.rlim_cur = limit.rlim_cur * sysconf(_SC_PAGESIZE) + (224 << 20);
    setrlimit(RLIMIT_AS, &limit);
    int numQubits = sizeof(qreal) == 4 ? 25 : 24;
    createForcedQureg(numQubits);
    CHECK(isRefused([&] { createForcedQureg(numQubits); }, "host memory"));
    finalizeQuESTEnv();
}

// The program names cpuAmps and has not promised to sync, so no gate may be left for the other ranks to run.
void loneSyncThenOwnBarrier() {
    initQuESTEnv();
    Qureg qureg = createForcedQureg(6);
    applyHadamard(qureg, 5);
    if (qureg.rank == 0) syncQuregFromGpu(qureg), CHECK(isNear(qureg.cpuAmps[0], std::sqrt(0.5)));
    MPI_Barrier(MPI_COMM_WORLD);
    finalizeQuESTEnv();
}

// Runs `last` on the last rank and `others` on the rest. The job must end there.
template <class Last, class Others>
void diverge(Last last, Others others) {
    initQuESTEnv();
    Qureg qureg = createForcedQureg(6);
    qureg.rank == qureg.numNodes - 1 ? void(last(qureg)) : void(others(qureg));
    finalizeQuESTEnv();
}

auto hadamardOn(int target) {
    return [=](Qureg qureg) { applyHadamard(qureg, target), syncQuESTEnv(); };
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> jobs{
        {"ownedByTheProgram", ownedByTheProgram},
#if QUEST_COMPILE_SUBCOMM
        {"communicators", communicators},
#endif
        {"checkpoints", checkpoints},
        {"largeCheckpoint", largeCheckpoint},
        {"namesOfTheirOwn", namesOfTheirOwn},
        {"limitIsPerProcess", limitIsPerProcess},
        {"loneSyncThenOwnBarrier", loneSyncThenOwnBarrier},
        {"errorOnAllRanks", [] { diverge(hadamardOn(6), hadamardOn(6)); }},
        {"errorOnOneRank", [] { diverge(hadamardOn(6), hadamardOn(5)); }},
        {"differentCalls", [] { diverge(calcTotalProb, hadamardOn(5)); }},
        {"differentGates", [] { diverge(hadamardOn(4), hadamardOn(5)); }},
    };
    CHECK(argc >= 2 && jobs.count(argv[1]));
    files.assign(argv + 2, argv + argc);
    jobs.at(argv[1])();
}
