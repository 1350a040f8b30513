// Sums, in double precision and in an order that depends only on their shape.
#include "walk.cuh"

enum Format : u32 { AS_C64, AS_REAL_PART, AS_AMP };

// A term's number is, from its lowest bit: the thread, `serialBits` that the thread walks, and the block. The term is
// a function of two indices, first(number) and second(number), and it is added to result places(number).
struct Summation {
    c64 exponent;
    const void* operands[3];
    u64 argument;
    void* results;
    u64 blocks;
    u32 threads, serialBits, summedThreadBits;
    Format format;
    Coset first, second, places;
};

DEVICE c64 read(const Summation& p, int operand, u64 index) {
    return widen(amp(static_cast<const amp*>(p.operands[operand])[index]));
}

struct Partial {
    static DEVICE c64 of(const Summation& p, u64 i, u64) { return static_cast<const c64*>(p.operands[0])[i]; }
};
struct Value {
    static DEVICE c64 of(const Summation& p, u64 i, u64) { return read(p, 0, i); }
};
struct Norm {
    static DEVICE c64 of(const Summation& p, u64 i, u64) { return {normSquared(read(p, 0, i)), 0}; }
};
template <class Measure, bool RAISED> struct Weighted {
    static DEVICE c64 of(const Summation& p, u64 i, u64 j) {
        return Measure::of(p, i, j) * (RAISED ? power(read(p, 1, j), p.exponent) : read(p, 1, j));
    }
};
struct Overlap {
    static DEVICE c64 of(const Summation& p, u64 i, u64) { return conj(read(p, 0, i)) * read(p, 1, i); }
};
// The exponent holds a factor on the second operand.
struct Distance {
    static DEVICE c64 of(const Summation& p, u64 i, u64) {
        return {normSquared(read(p, 0, i) - p.exponent * read(p, 1, i)), 0};
    }
};
// The argument is the number of row qubits.
struct Sandwich {
    static DEVICE c64 of(const Summation& p, u64 i, u64) {
        return conj(read(p, 1, i & (bit(p.argument) - 1))) * read(p, 0, i) * read(p, 2, i >> p.argument);
    }
};
// What term j brings to amplitude i. The argument is the number of terms.
struct Image {
    static DEVICE c64 of(const Summation& p, u64 i, u64 j) {
        if (j >= p.argument) return {0, 0};
        Term term = static_cast<const Term*>(p.operands[1])[j];
        return term.factorTo(i) * read(p, 0, i ^ term.x);
    }
};

template <class Summand> DEVICE c64 sumOfThread(const Summation& p, u64 block) {
    int blockBit = THREAD_BITS + p.serialBits;
    u64 i = p.first.ofThread(block, blockBit), j = p.second.ofThread(block, blockBit);
    auto item = [&](int k) { return Summand::of(p, i ^ p.first.ofItem(k), j ^ p.second.ofItem(k)); };
    if (p.serialBits == 0) return item(0);
    if (p.serialBits == 1) return item(0) + item(1);
    static_assert(ITEMS == 4);
    c64 sum = {}, lost = {};  // Kahan's compensation
    for (u64 step = 1;; step++) {
        c64 part = (item(0) + item(1)) + (item(2) + item(3)) - lost, next = sum + part;
        lost = next - sum - part, sum = next;
        if (step >> (p.serialBits - ITEM_BITS)) return sum;
        int changed = THREAD_BITS + ITEM_BITS + __ffsll(step) - 1;  // a Gray code
        i ^= p.first.generators[changed], j ^= p.second.generators[changed];
    }
}

template <class Summand> DEVICE void reduce(const Summation& p) {
    __shared__ c64 sums[THREADS];
    FOR_EACH_BLOCK(block, p.blocks) {
        bool holdsSum = threadIdx.x < p.threads;
        c64 sum = holdsSum ? sumOfThread<Summand>(p, block) : c64{};
        // Each thread hands its sum on at most once, so one barrier a level is enough.
        for (u32 rest = p.summedThreadBits; rest; rest &= rest - 1) {
            u32 level = rest & -rest;
            if (holdsSum && threadIdx.x & level) sums[threadIdx.x] = sum, holdsSum = false;
            __syncthreads();
            if (holdsSum) sum += sums[threadIdx.x | level];
        }
        if (holdsSum) {
            u64 place = p.places.ofThread(block, THREAD_BITS + p.serialBits);
            if (p.format == AS_C64) static_cast<c64*>(p.results)[place] = sum;
            if (p.format == AS_REAL_PART) static_cast<double*>(p.results)[place] = sum.re;
            if (p.format == AS_AMP) static_cast<amp*>(p.results)[place] = narrow(sum);
        }
        if (block + gridDim.x < p.blocks) __syncthreads();
    }
}
