// Forked children, and threads that cannot be had.
#include "system.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <thread>

namespace {

void work() {
    Qureg q = createQureg(17);
    scramble(q);
    requireNear(calcTotalProb(q), 1, "the norm", TOL);
    destroyQureg(q);
}

void requirePassesInChild(const std::function<void()>& body) {
    std::string fault = runInChild([&] { alarm(30), body(); }).fault();
    require(fault.empty(), "the child: " + fault);
}

std::string outcomes() {
    std::string drawn;
    Qureg q = createQureg(1);
    for (int shot = 0; shot < 64; shot++) initPlusState(q), drawn += char('0' + applyQubitMeasurement(q, 0));
    return drawn;
}

std::string outcomesInChild() {
    std::string drawn = runInChild([] { std::fputs(outcomes().c_str(), stdout), std::fflush(stdout); }).output;
    require(drawn.size() == 64, "the child printed " + drawn);
    return drawn;
}

}  // namespace

CPU_CASE(unseededChildrenDrawApart) {
    startUnseeded();
    for (int round = 0; round < 2; round++) {
        std::string first = outcomesInChild(), second = outcomesInChild(), own = outcomes();
        require(first != second && first != own && second != own, "two processes both measured " + first);
        setQuESTSeeds({1});
        setQuESTSeedsToDefault();
    }
}

CPU_CASE(seededChildrenGoOnFromTheirParent) {
    start();
    outcomes();
    std::string first = outcomesInChild(), second = outcomesInChild();
    require(first == second && first == outcomes(), "the outcomes differ, though the program chose the seeds");
}

CPU_CASE(aChildHasThreadsOfItsOwn) {
    setenv("OMP_NUM_THREADS", "3", true);
    start();
    work();
    requirePassesInChild([] {
        work();
        requireNear(statusField("Threads:"), 3, "the number of threads");
        requirePassesInChild(work);
    });
}

CPU_CASE(aChildOfABusyParentFinishes) {
    start();
    Qureg busy = createQureg(17), idle = createQureg(3);
    applyPauliX(idle, 1);
    std::atomic<bool> done = false;
    std::thread computing([&] {
        for (scramble(busy); !done;) applyHadamard(busy, 3), calcTotalProb(busy);
    });
    // Between them these take every lock that the process has.
    std::thread churning([&] {
        while (!done) {
            Qureg q = createQureg(1);
            applyQubitMeasurement(q, 0), destroyQureg(q), destroyCompMatr(createCompMatr(1));
            setQuESTSeeds({1}), setQuESTMaxNumReportedSigFigs(5), refusalOf([] { createQureg(-1); });
        }
    });
    for (int turn = 0; turn < 25; turn++) {
        usleep(2000);
        requirePassesInChild([&] {
            qreal norm = 1;
            std::string refusal = refusalOf([&] { norm = calcTotalProb(busy); });
            require(refusal.empty() || refusal.find("forked") != std::string::npos, refusal);
            requireNear(norm, 1, "the norm of the register that was in use", 100 * TOL);
            requireNear(applyQubitMeasurement(idle, 1), 1, "the idle register's outcome");
            destroyCompMatr(createCompMatr(1)), destroyQureg(createQureg(4)), setQuESTMaxNumReportedSigFigs(4);
            syncQuESTEnv(), finalizeQuESTEnv();
        });
    }
    done = true;
    computing.join(), churning.join();
}

CPU_CASE(zeroThreadsMeansTheDefault) {
    setenv("OMP_NUM_THREADS", "0", true);
    start();
    work();
}

CPU_CASE(aThreadCountThatIsNoNumberIsNamed) {
    setenv("OMP_NUM_THREADS", "many", true);
    requireExit(initQuESTEnv, {"OMP_NUM_THREADS", "many"});
}

static bool refusingThreads;

// The library's threads start through this.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) noexcept {
    static auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
    return refusingThreads ? EAGAIN : real(thread, attributes, body, argument);
}

CASE(threadsThatCannotStartAreDoneWithout) {
    setenv("OMP_NUM_THREADS", "4", true);
    start();
    Qureg q = createQureg(14);
    scramble(q), calcTotalProb(q);
    refusingThreads = true;
    work();
    // A long queue is planned on another thread, and a large diagonal is filled by several.
    initZeroState(q);
    for (int gate = 0; gate < 14 * 700; gate++) applyRotateY(q, gate % 14, 1e-3);
    requireNear(calcProbOfQubitOutcome(q, 5, 1), std::pow(std::sin(0.35), 2), "a probability", 10 * TOL);
    FullStateDiagMatr diagonal = createFullStateDiagMatr(18);
    int bits = 18;
    setFullStateDiagMatrFromMultiVarFunc(diagonal, [](qindex* x) { return qcomp(qreal(*x)); }, &bits, 1, 0);
    requireNear(diagonal.cpuElems[200000], 200000, "an element");
}

CPU_CASE(threadsLeaveRoomToWork) {
    setenv("OMP_NUM_THREADS", "200", true);
    start();
    leaveRoom(64);
    work();
}
