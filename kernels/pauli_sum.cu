// Expectation values and images of Pauli sums, a tile at a time. src/plan/pauli_sum.rs explains the tiles.
//
// The host defines ROWS, the amplitudes that each thread loads, and MAX_TERMS. A tile has THREADS · ROWS places, and
// place j belongs to thread j % THREADS.
#include "common.cuh"

using u16 = unsigned short;

template <int POWER> constexpr int LOG2 = 1 + LOG2<POWER / 2>;
template <> constexpr int LOG2<1> = 0;

constexpr int THREAD_BITS = LOG2<THREADS>;
constexpr int PLACES = THREADS * ROWS;

struct SumTiles {
    const amp* amps;
    u64 len, count;
    u64 leaders;           // the qubits that do not number the tiles
    u64 threadOffsets[8];  // of each bit of a thread's number
    u64 rowOffsets[32];

    DEVICE u64 base(u64 tile) const { return insertZeros(tile, leaders); }

    DEVICE u64 firstIndex(u64 base) const {
        UNROLLED(b, THREAD_BITS) base ^= threadIdx.x >> b & 1 ? threadOffsets[b] : 0;
        return base;
    }

    // A state smaller than a tile is padded with zeros.
    DEVICE void read(const amp* from, u64 first, amp (&values)[ROWS]) const {
        UNROLLED(row, ROWS) {
            u64 index = first ^ rowOffsets[row];
            values[row] = index < len ? from[index] : amp{};
        }
    }

    // Replaces the tile in shared memory, once every thread is done with the last.
    DEVICE void load(u64 first, amp* tile) const {
        amp values[ROWS];
        read(amps, first, values);
        __syncthreads();
        UNROLLED(row, ROWS) tile[row * THREADS + threadIdx.x] = values[row];
        __syncthreads();
    }
};

template <class T> DEVICE T negatedIf(bool negate, T value) { return negate ? -value : value; }

// A mask's pairs of places are numbered by leaving out its top bit. Each pair gives two real products, and a term's
// expectation is a signed sum of one of them. Two terms that take the same product make a couple, and two couples with
// one mask make a batch, whose terms share their shuffles.
constexpr int BATCH = 4;

struct Couple {
    u64 outerZ[2];
    u16 signs[2];  // of the pairs, as a mask
    u16 takesSecond, numTerms;
};

struct TermBatch {
    Couple couples[2];
    u32 x;
};

struct Expectations {
    SumTiles tiles;
    double* sums;  // [term][share]
    u32 shares, numBatches;
    TermBatch batches[MAX_TERMS / BATCH];
};

constexpr int PAIRS = ROWS / 2;

// conj(partner) · amplitude, or without a mask the sum and difference of the two halves' probabilities.
DEVICE void multiplyPairs(const amp* tile, u32 x, real (&first)[PAIRS], real (&second)[PAIRS]) {
    if (x == 0) {
        UNROLLED(pair, PAIRS) {
            const amp* low = tile + pair * THREADS + threadIdx.x;
            real a = normSquared(low[0]), b = normSquared(low[PLACES / 2]);
            first[pair] = a + b, second[pair] = a - b;
        }
        return;
    }
    u32 fromTop = ~0u << (31 - __clz(x));
    auto byteOffset = [=](u32 pair) { return (pair + (pair & fromTop)) * u32(sizeof(amp)); };
    auto at = [=](u32 offset) { return *reinterpret_cast<const amp*>(reinterpret_cast<const char*>(tile) + offset); };
    u32 own = byteOffset(threadIdx.x), partner = own ^ x * u32(sizeof(amp));
    UNROLLED(pair, PAIRS) {
        u32 step = byteOffset(pair * THREADS);
        amp product = conj(at(partner ^ step)) * at(own ^ step);
        first[pair] = product.re, second[pair] = product.im;
    }
}

// The sum of (-1)^|i & signs| · values[i].
template <int COUNT> DEVICE real signedSum(const real (&values)[COUNT], u32 signs) {
    if constexpr (COUNT == 1) {
        return values[0];
    } else {
        real sign = negatedIf(signs & COUNT / 2, real(1)), folded[COUNT / 2];
        UNROLLED(i, COUNT / 2) folded[i] = values[i] + sign * values[i + COUNT / 2];
        return signedSum(folded, signs);
    }
}

// Of two lanes, the lower adds up their values of `low` and the upper those of `high`.
DEVICE double deal(u32 laneBit, double low, double high) {
    bool upper = threadIdx.x & laneBit;
    return (upper ? high : low) + __shfl_xor_sync(ALL_LANES, upper ? low : high, laneBit);
}

DEVICE double sumCouple(const Couple& couple, u64 base, const real (&products)[PAIRS]) {
    double own[2];
    UNROLLED(term, 2) {
        bool negative = odd((base & couple.outerZ[term]) ^ (threadIdx.x & couple.signs[term]));
        own[term] = negatedIf(negative, signedSum(products, couple.signs[term] >> THREAD_BITS));
    }
    return deal(1, own[0], own[1]);
}

// The warp's part of each term's expectation. Lane l gets that of term l % BATCH.
DEVICE double sumBatch(const TermBatch& batch, u64 base, const real (&first)[PAIRS], const real (&second)[PAIRS]) {
    auto of = [&](const Couple& it) { return it.takesSecond ? sumCouple(it, base, second) : sumCouple(it, base, first); };
    double low = of(batch.couples[0]), high = batch.couples[1].numTerms ? of(batch.couples[1]) : 0;
    double sum = deal(2, low, high);
    UNROLLED(b, 3) sum += __shfl_xor_sync(ALL_LANES, sum, BATCH << b);
    return sum;
}

DEVICE void expectations(const Expectations& job) {
    amp* tile = reinterpret_cast<amp*>(dynamicShared);
    double* sums = reinterpret_cast<double*>(tile + PLACES);  // [warp][term]
    u32 lane = threadIdx.x % WARP;
    double* ownSums = sums + threadIdx.x / WARP * MAX_TERMS + lane;

    FOR_EACH_BLOCK(share, job.shares) {
        if (lane < BATCH) ROLLED(batch, int(job.numBatches)) ownSums[batch * BATCH] = 0;
        for (u64 number = share; number < job.tiles.count; number += job.shares) {
            u64 base = job.tiles.base(number);
            job.tiles.load(job.tiles.firstIndex(base), tile);
            for (u32 next = 0; next < job.numBatches;) {
                real first[PAIRS], second[PAIRS];
                u32 x = job.batches[next].x;
                multiplyPairs(tile, x, first, second);
                do {
                    double sum = sumBatch(job.batches[next], base, first, second);
                    if (lane < BATCH) ownSums[next * BATCH] += sum;
                } while (++next < job.numBatches && job.batches[next].x == x);
            }
        }
        __syncthreads();
        for (u32 term = threadIdx.x; term < job.numBatches * BATCH; term += THREADS) {
            double sum = 0;
            UNROLLED(warp, THREADS / WARP) sum += sums[warp * MAX_TERMS + term];
            job.sums[u64(term) * job.shares + share] = sum;
        }
        __syncthreads();
    }
}

struct Shares {
    const double* sums;  // [term][share]
    double* totals;
    u32 shares, numTerms;
};

DEVICE void addShares(const Shares& job) {
    FOR_EACH_BLOCK(term, job.numTerms) {
        double sum = 0;
        for (u32 share = threadIdx.x; share < job.shares; share += THREADS) sum += job.sums[term * job.shares + share];
        sum = blockSum(sum);
        if (threadIdx.x == 0) job.totals[term] = sum;
    }
}

// The terms of a run share a mask and the signs of the rows, so for each thread they add up to one factor.
struct ImageTerm {
    amp coefficient;  // for signs taken from the place written
    u64 outerZ;
    u16 x, z;
    u32 endsRun;
};

struct ImageSum {
    SumTiles source;
    amp* target;
    u64 numTerms;
    ImageTerm terms[MAX_TERMS];
};

DEVICE void addImage(const ImageSum& job) {
    amp* tile = reinterpret_cast<amp*>(dynamicShared);
    FOR_EACH_BLOCK(number, job.source.count) {
        u64 base = job.source.base(number), first = job.source.firstIndex(base);
        job.source.load(first, tile);
        amp sums[ROWS], factor = {};
        job.source.read(job.target, first, sums);
        ROLLED(next, int(job.numTerms)) {
            const ImageTerm& term = job.terms[next];
            factor += negatedIf(odd(base & term.outerZ) != (__popc(term.z & threadIdx.x) & 1), term.coefficient);
            if (!term.endsRun) continue;
            UNROLLED(row, ROWS) {
                amp from = tile[(threadIdx.x ^ term.x) ^ row * THREADS];
                sums[row] = addProduct(sums[row], factor, from);
                // Rows in turn differ in a run of low bits.
                factor = negatedIf(__popc(term.z >> THREAD_BITS & (row ^ (row + 1))) & 1, factor);
            }
            factor = {};
        }
        UNROLLED(row, ROWS) {
            u64 index = first ^ job.source.rowOffsets[row];
            if (index < job.source.len) job.target[index] = sums[row];
        }
    }
}

static_assert(sizeof(SumTiles) == 352 && sizeof(TermBatch) == 56 && sizeof(ImageTerm) == sizeof(amp) + 16);
