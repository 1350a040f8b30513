// What belongs to a whole process: starting and ending, environment variables, forks, memory and the error handler.
//
//   process [gpu]
#include "process.hpp"

#include <fstream>

namespace {

void lifeCycle() {
    require(!isQuESTEnvInit(), "initialised from the start");
    initCustomQuESTEnv(0, usesGpu, 0);
    QuESTEnv env = getQuESTEnv();
    require(isQuESTEnvInit() && env.isGpuAccelerated == usesGpu && !env.isMultithreaded, "not the deployment asked for");
    require(!env.isDistributed && env.rank == 0 && env.numNodes == 1, "not a single rank");
    runCircuit(13, 0.4);
    finalizeQuESTEnv();
    require(!isQuESTEnvInit(), "still initialised");
}

void startWithoutMpi() {
    initCustomMpiQuESTEnv(0, false, 0, -1);
    require(!getQuESTEnv().isDistributed, "distributed");
    runCircuit(13, 0.4);
}

void defaultHandler() {
    requireExit([] { initQuESTEnv(), applyHadamard(createQureg(5), 7); }, {"applyHadamard", "7"});
}

void hugeRegister() {
    requireExit([] { initQuESTEnv(), createQureg(44); }, {"createQureg", "memory"});
}

void badVariables() {
    for (const char* name : {"QUEST_GPU", "QUEST_FUSION", "QUEST_SIMD", "QUEST_DEFAULT_VALIDATION_EPSILON"})
        requireExit([&] { setenv(name, "perhaps", true), initQuESTEnv(); }, {name, "perhaps"});
}

// What the stand-in for hipGetLastError reads.
void errorFlag() {
    initQuESTEnv();
    countReports();
    require(!_takeQuESTErrorFlag(), "set from the start");
    createQureg(0);
    require(_takeQuESTErrorFlag() && !_takeQuESTErrorFlag() && getQuESTLastError(), "not set once by an error");
}

void epsilonVariable() {
    setenv("QUEST_DEFAULT_VALIDATION_EPSILON", "0.125", true);
    initQuESTEnv();
    requireNear(getQuESTValidationEpsilon(), 0.125, "the epsilon");
}

void threadsPerBlockVariable() {
    setenv("QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK", "64", true);
    initQuESTEnv();
    require(getQuESTNumGpuThreadsPerBlock() == 64, "the variable was not read");
    setQuESTNumGpuThreadsPerBlock(256);
    require(getQuESTNumGpuThreadsPerBlock() == 256, "the setting was not kept");
}

// By default, a program may read and write cpuAmps between calls with no sync.
void cpuAmpsWithoutSync() {
    unsetenv("QUEST_FUSION");
    initQuESTEnv();
    Qureg q = createCustomQureg(17, false, 0, 0, -1);
    applyPauliX(q, 0);
    applySwap(q, 0, 16);
    requireNear(q.cpuAmps[1 << 16], 1, "the swapped amplitude");
    std::swap(q.cpuAmps[1 << 16], q.cpuAmps[2]);
    applyPauliX(q, 0);
    requireNear(q.cpuAmps[3], 1, "the edited amplitude");
}

// Gates that were queued must run before any that are not.
void fusionChangesInMidCircuit() {
    Qureg q = createQureg(13);
    int t = 0;
    applyPauliX(q, 0);
    for (int mode : {1, 0, 1, -1, 0, -1, 1, 0}) {
        setQuESTFusion(mode);
        applySwap(q, t, t + 1);
        t++;
    }
    requireNear(getQuregAmp(q, 1 << t), 1, "the moved amplitude");
}

void forkBeforeInit() {
    auto program = [] { initQuESTEnv(), runCircuit(17, 0.4), finalizeQuESTEnv(); };
    require(runInChild(program).fault().empty(), "the child failed");
    program();
}

// The child has none of its parent's threads.
void forkAfterInit() {
    initQuESTEnv();
    runCircuit(17, 0.4);
    std::string fault = runInChild([] { runCircuit(17, 0.5); }).fault();
    require(fault.empty(), "the child failed: " + fault);
}

// Leaves the process this much more address space.
void limitMemory(rlim_t mebibytes) {
    rlim_t pages = 0;
    require(bool(std::ifstream("/proc/self/statm") >> pages), "cannot read /proc/self/statm");
    rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (mebibytes << 20);
    rlimit limit{bytes, bytes};
    require(setrlimit(RLIMIT_AS, &limit) == 0, "cannot set a limit");
}

void requireOutOfMemory(const std::string& what, const std::function<void()>& call) {
    numReports = 0;
    call();
    require(numReports == 1, what + " was reported " + std::to_string(numReports) + " times");
    unsigned long long needed = 0, available = 0;
    const char* message = std::strstr(getQuESTLastError(), "failed: ");
    bool parsed = message && std::sscanf(message, "failed: %llu %*[^)]) are needed and %llu", &needed, &available) == 2;
    require(parsed && needed > available, what + " gave the wrong reason: " + getQuESTLastError());
}

// A temporary that cannot be allocated would abort the process, so each large one must be checked first.
void memoryLimit() {
    initCustomQuESTEnv(0, 0, 0);
    countReports();
    Qureg q = createQureg(22);
    Ints qubits;
    for (int t = 0; t < 22; t++) qubits.push_back(t);
    std::vector<qreal> probs(q.numAmps);
    Amps coeffs(1 << 21);
    std::vector<PauliStr> strings(coeffs.size());
    PauliStrSum sum = createPauliStrSum(strings.data(), coeffs.data(), coeffs.size());
    limitMemory(24);
    requireOutOfMemory("a register", [&] { createCloneQureg(q); });
    requireOutOfMemory("a matrix", [] { createCompMatr(11); });
    requireOutOfMemory("a Kraus map", [] { createKrausMap(1, 1 << 20); });
    // They are summed a slice at a time, into the caller's list.
    calcProbsOfAllMultiQubitOutcomes(probs.data(), q, qubits.data(), 22);
    requireNear(probs[0], 1, "the first of all probabilities");
    requireOutOfMemory("a sum's terms", [&] { calcExpecPauliStrSum(q, sum); });
    requireOutOfMemory("a sort", [&] { sortPauliStrSumMagnitude(sum); });
    requireNear(calcTotalProb(q), 1, "the total probability");
    destroyQureg(q);
    destroyPauliStrSum(sum);
    runCircuit(17, 0.4);
}

// A loop that forgets destroyQureg.
void manySmallRegisters() {
    initCustomQuESTEnv(0, 0, 0);
    countReports();
    limitMemory(64);
    requireOutOfMemory("the last register", [] {
        while (createQureg(12).numQubits) {}
    });
    void* room = std::malloc(16 << 20);
    require(room, "the program was left no memory to carry on with");
    std::free(room);
}

// The gates are still queued when the state is saved, which is more than one chunk.
void checkpoint() {
    TemporaryFile file;
    for (Qureg q : {createQureg(19), createForcedDensityQureg(3)}) {
        initDebugState(q);
        applyRotateY(q, 0, 0.3), applySwap(q, 1, q.numQubits - 1);
        saveQuregToFile(q, file.name.c_str());
        Qureg loaded = createQuregFromFile(file.name.c_str());
        require(loaded.isDensityMatrix == q.isDensityMatrix, "the kind of register changed");
        requireAmps(readAmps(loaded), readAmps(q), "the loaded state", 0);
        destroyQureg(q), destroyQureg(loaded);
    }
}

// No lock may be held while the handler runs.
void handlerCallsTheLibrary() {
    static Qureg q = createQureg(13);
    setQuESTInputErrorHandler([](const char*, const char*) { applyPauliX(q, 0), syncQuESTEnv(); });
    applyHadamard(q, 13);
    requireNear(getQuregAmp(q, 1), 1, "the amplitude");
}

void elementFunctionThrows() {
    struct Thrown {};
    DiagMatr matrix = createDiagMatr(2);
    int width = 2;
    try {
        setDiagMatrFromMultiVarFunc(matrix, [](qindex*) -> qcomp { throw Thrown{}; }, &width, 1, 0);
        fail("the exception did not reach the caller");
    } catch (const Thrown&) {
    }
    setDiagMatr(matrix, {1, 1, 1, 1});
    destroyDiagMatr(matrix);
}

// Turning validation off must not turn off the checks that keep memory safe.
void validationOff() {
    countReports();
    Qureg q = createQureg(13);
    CompMatr1 doubling = getCompMatr1({{2, 0}, {0, 2}});
    setQuESTValidationOff();
    applyCompMatr1(q, 0, doubling);
    applyHadamard(q, 40);
    require(numReports == 1, "reported " + std::to_string(numReports) + " of one bad qubit");
    setQuESTValidationOn();
    applyCompMatr1(q, 0, doubling);
    requireNear(getQuregAmp(q, 0), 2, "the amplitude");
}

// A general matrix may hold anything. Fusing it with its neighbours must not hide what is not a number.
void nonFiniteElementsShow() {
    countReports();
    Qureg q = createQureg(17);
    for (qreal bad : {NAN, INFINITY})
        for (int element = 0; element < 6; element++) {
            CompMatr1 dense = getCompMatr1({{0.6, 0.8}, {-0.8, 0.6}});
            DiagMatr1 diagonal = getDiagMatr1({1, -1});
            (element < 4 ? dense.elems[element / 2][element % 2] : diagonal.elems[element % 2]) = bad;
            initPlusState(q);
            for (int t : {0, 16, 9}) applyRotateX(q, t, 0.3), applyControlledPauliZ(q, t, 5);
            if (element < 4) leftapplyCompMatr1(q, 9, dense);
            else leftapplyDiagMatr1(q, 9, diagonal);
            for (int t : {16, 9, 0}) applyControlledPauliX(q, 5, t), applyRotateY(q, t, 0.3);
            std::string what = "with " + show(bad) + " in element " + std::to_string(element) + ", ";
            require(!std::isfinite(calcTotalProb(q)) && numReports == 0, what + "there is a total probability");
            require(applyQubitMeasurement(q, 3) == -1 && numReports.exchange(0) == 1, what + "a qubit was measured");
        }
    destroyQureg(q);
}

const Cases OWN_PROCESS = {
    {"life cycle", lifeCycle},
    {"huge register", hugeRegister},
    {"fork before init", forkBeforeInit},
};

const Cases OWN_PROCESS_WITHOUT_GPU = {
    {"start without MPI", startWithoutMpi},
    {"default handler", defaultHandler},
    {"bad environment variables", badVariables},
    {"error flag", errorFlag},
    {"epsilon variable", epsilonVariable},
    {"threads-per-block variable", threadsPerBlockVariable},
    {"cpuAmps without sync", cpuAmpsWithoutSync},
    {"fork after init", forkAfterInit},
    {"memory limit", memoryLimit},
    {"many small registers", manySmallRegisters},
};

// Those that change a setting for good come last.
const Cases SHARED_PROCESS = {
    {"checkpoint", checkpoint},
    {"element function throws", elementFunctionThrows},
    {"handler calls the library", handlerCallsTheLibrary},
    {"validation off", validationOff},
    {"non-finite elements show", nonFiniteElementsShow},
    {"fusion changes in mid-circuit", fusionChangesInMidCircuit},
};

}  // namespace

int main(int, char** argv) {
    chooseDevice(argv);
    Tally tally;
    tally.runApart(OWN_PROCESS);
    if (!usesGpu) tally.runApart(OWN_PROCESS_WITHOUT_GPU);
    Cases sharing = THREAD_CASES;
    sharing.insert(sharing.end(), SHARED_PROCESS.begin(), SHARED_PROCESS.end());
    tally.runTogether(initQuESTEnv, sharing);
    return tally.finish();
}
