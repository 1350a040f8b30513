// The suite's cases that need several ranks.
#include "../suite/suite.hpp"

#include <mpi.h>
#include <sys/resource.h>

#include <fstream>

namespace {

long numCollectives = 0, bytesSent = 0;

}  // namespace

// The library's calls come through these. Each of its collectives opens with a reduction.
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    numCollectives++;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

int MPI_Isend(const void* from, int bytes, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
    bytesSent += bytes;
    return PMPI_Isend(from, bytes, type, peer, tag, comm, request);
}

namespace {

bool isLastRank() {
    QuESTEnv env = getQuESTEnv();
    if (env.numNodes == 1) throw Skip{"it needs several ranks"};
    return env.rank == env.numNodes - 1;
}

bool mentions(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

void requireSameOnAllRanks(long own) {
    long roots = own;
    MPI_Bcast(&roots, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    REQUIRE(own == roots);
}

// Gives the limit to go back to.
rlimit leaveNoRoomIf(bool isChosen) {
    rlimit old;
    getrlimit(RLIMIT_AS, &old);
    rlimit tight = old;
    std::ifstream("/proc/self/statm") >> tight.rlim_cur;
    tight.rlim_cur = tight.rlim_cur * 4096 + (4 << 20);
    if (isChosen) setrlimit(RLIMIT_AS, &tight);
    return old;
}

void applyToTopQubit(Twin& twin) {
    applyHadamard(twin.qureg, twin.qureg.numQubits - 1);
    twin.model.apply({{twin.qureg.numQubits - 1}, hadamard()});
}

CASE(ranksMeasureTheSameOutcomes) {
    unsigned own = isLastRank() ? 99 : getQuESTEnv().rank;
    Owned<Qureg> spread = createRegister({10, false}), copied = createCustomQureg(10, 0, 0, 0, 0);
    for (Qureg qureg : {Qureg(spread), Qureg(copied)}) {
        qureg.isDistributed ? setQuESTSeedsToDefault() : setQuESTSeeds(&own, 1);
        initRandomPureState(qureg);
        requireSameOnAllRanks(applyQubitMeasurement(qureg, 9));
        requireSameOnAllRanks(applyMultiQubitMeasurement(qureg, firstQubits(9)));
    }
    REQUIRE(getQuESTSeeds()[0] == 0);
}

CASE(aDistributedRegisterTakesOneRanksDraws) {
    bool isLast = isLastRank();
    Owned<Qureg> spread = createRegister({6, false}), own = createCustomQureg(2, 0, 0, 0, 0);
    Owned<PauliStrSum> sum = createInlinePauliStrSum("1 XIIIIZ\n0.7 YXIIII\n0.4 ZIIIIX\n0.2 IZIIIY");
    for (int turn = 0; turn < 10; turn++) {
        // The ranks' generators part.
        if (isLast) applyQubitMeasurement(own, 0);
        initRandomPureState(spread);
        applyTrotterizedUnitaryTimeEvolution(spread, sum, 1, 1, 2, true);
        for (qindex shot : sampleQureg(spread, firstQubits(6), 3)) requireSameOnAllRanks(shot);
        requireSameOnAllRanks(applyQubitMeasurement(spread, 5));
        requireSameOnAllRanks(applyMultiQubitMeasurement(spread, {4, 0, 2}));
        requireNear(Complex(calcTotalProb(spread)), 1, "the norm");
    }
}

CASE(oneRankMayBeRefusedAlone) {
    bool isLast = isLastRank();
    Twin twin({6, false});
    applyToTopQubit(twin);
    long before = numCollectives;
    if (isLast) {
        REQUIRE(mentions(failureOf([&] { applyControlledHadamard(twin.qureg, 5, 5); }), "applyControlledHadamard"));
        REQUIRE(mentions(failureOf([&] { calcProbOfQubitOutcome(twin.qureg, 5, 2); }), "calcProbOfQubitOutcome"));
        REQUIRE(mentions(failureOf([&] { getQuregAmp(twin.qureg, 64); }), "getQuregAmp"));
        REQUIRE(mentions(failureOf([&] { createQureg(-1); }), "createQureg"));
    }
    REQUIRE(numCollectives == before);
    twin.check();
}

CASE(onlyMovingARankQubitSendsAmplitudes) {
    isLastRank();
    Twin twin({8, false});
    long before = bytesSent;
    applyControlledHadamard(twin.qureg, 7, 0);
    applyTwoQubitPhaseShift(twin.qureg, 6, 7, 0.3);
    applyPauliGadget(twin.qureg, getPauliStr("ZZXY", {7, 6, 1, 0}), 0.4);
    applyQubitMeasurement(twin.qureg, 1);
    REQUIRE(bytesSent == before);
    twin.load(sampleState(twin.shape()));
    applyToTopQubit(twin);
    twin.check();
    REQUIRE(bytesSent - before == twin.qureg.numAmpsPerNode * long(sizeof(qcomp)));
}

CASE(aRegisterNeedsAColumnForEachRank) {
    int most = __builtin_ctz(getQuESTEnv().numNodes) - 1;
    if (most < 1) throw Skip{"it needs four ranks"};
    REQUIRE(mentions(failureOf([&] { createForcedQureg(most); }), "fewer than one amplitude"));
    REQUIRE(mentions(failureOf([&] { createForcedDensityQureg(most); }), "fewer than a column"));
    REQUIRE(!Owned(createQureg(most)).isDistributed);
}

CASE(anAllocationThatOneRankRefusesFailsOnAll) {
    bool isLast = isLastRank();
    Twin twin({6, false});
    rlimit old = leaveNoRoomIf(isLast);
    std::string spread = failureOf([&] { createCustomQureg(twin.qureg.logNumNodes + 20, 0, 1, 0, 0); });
    std::string copied = failureOf([&] { createCustomQureg(20, 0, 0, 0, 0); });
    setrlimit(RLIMIT_AS, &old);
    REQUIRE(mentions(spread, "host memory") && mentions(copied, "host memory"));
    applyToTopQubit(twin);
    twin.check();
}

CASE(oneRankMaySyncItsMemoryAlone) {
    bool isLast = isLastRank();
    Twin idle({5, false});
    for (int next = 0; next < 5; next++) {
        Twin twin({7, false});
        applyToTopQubit(twin);
        if (isLast) {
            syncQuregFromGpu(twin.qureg);
            qcomp last = twin.qureg.cpuAmps[twin.qureg.numAmpsPerNode - 1];
            requireNear(Complex(last), twin.model.amps.back(), "the last amplitude");
        }
        // Whatever the others do next with the register, destroying it included, must release that rank.
        if (next == 0) continue;
        if (next == 1) syncQuESTEnv();
        if (next == 2) twin.load(sampleState(twin.shape(), 1));
        if (next == 3) applyToTopQubit(twin);
        twin.check();
    }
}

CASE(oneRankMaySyncAnyRegisterAlone) {
    bool isLast = isLastRank();
    auto look = [](Twin& twin) {
        syncQuregFromGpu(twin.qureg);
        qindex first = twin.qureg.rank * twin.qureg.numAmpsPerNode;
        requireNear(Complex(twin.qureg.cpuAmps[0]), twin.model.amps[first], "the rank's first amplitude");
    };
    for (int next = 0; next < 7; next++) {
        Twin first({6, false}), second({6, false}), idle({5, false});
        applyToTopQubit(first), applyToTopQubit(second);
        if (isLast) look(second), look(first);
        if (next % 2) applyToTopQubit(second);
        if (next % 3 == 1) applyToTopQubit(first);
        if (next > 3 && first.qureg.rank == 0) look(first);
        // Any collective call releases a rank that is waiting.
        if (next == 0) syncQuESTEnv();
        if (next == 2) destroyQureg(createQureg(3));
        if (next == 3 || next == 4) idle.check();
        if (next == 5) destroyQureg(createCloneQureg(second.qureg));
        if (next == 6) destroyCompMatr(createCompMatr(1));
        first.check(), second.check();
    }
}

CASE(aRecordingThatOutgrowsOneRankFailsOnAll) {
    bool isLast = isLastRank();
    Owned<Qureg> qureg = createRegister({4, false});
    Owned<PauliStrSum> sum = createInlinePauliStrSum("1 ZI");
    startRecordingQureg(qureg);
    applyRotateY(qureg, 1, 0.5);
    rlimit old = leaveNoRoomIf(isLast);
    // With no angle an evolution has no gates, but room is made for them first.
    applyTrotterizedUnitaryTimeEvolution(qureg, sum, 0, 1, 100000, false);
    setrlimit(RLIMIT_AS, &old);
    applyRotateY(qureg, 1, 0.5);
    stopRecordingQureg(qureg);
    qreal gradient[2];
    REQUIRE(mentions(failureOf([&] { calcGradientOfExpecPauliStrSum(gradient, qureg, sum); }), "host memory"));
    requireNear(Complex(calcExpecPauliStrSum(qureg, sum)), std::cos(1), "the expectation");
}

CASE(distributedAndWholeRegistersMix) {
    isLastRank();
    for (bool isDensity : {false, true}) {
        Twin twin({5, isDensity});
        const State& other = sampleState(twin.shape(), 1);
        Owned<Qureg> whole = createCustomQureg(5, isDensity, 0, 0, 0);
        writeAmps(whole, other.amps);
        requireNear(Complex(calcInnerProduct(twin.qureg, whole)), dot(twin.model.amps, other.amps), "one order");
        requireNear(Complex(calcInnerProduct(whole, twin.qureg)), dot(other.amps, twin.model.amps), "the other");

        Vector phases = twin.random.phases(32);
        Owned<FullStateDiagMatr> matrix = createFullDiagonal(whole, phases);
        applyFullStateDiagMatr(twin.qureg, matrix);
        twin.model.apply({firstQubits(5), diagonal(phases)});
        twin.check();
    }
}

}  // namespace
