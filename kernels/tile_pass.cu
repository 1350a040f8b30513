// A tile pass: each block loads a tile, runs the stages on it, and stores it. Three blocks share a multiprocessor, so
// one's memory traffic overlaps the others' arithmetic.
#include "tile_logic.cuh"
#include "tile_stages.cuh"
#include "tile_steps.cuh"

// The address of this thread's first amplitude in a tile.
DEVICE char* locate(const Pass& pass, const u64* offsets, u32 tileNumber) {
    // Each lane works out one bit of each half of the tile's first index.
    auto half = [&](int qubit) {
        u64 isSet = pass.outside >> qubit & u64(tileNumber) >> __popcll(pass.outside & (bit(qubit) - 1));
        return u64(__ballot_sync(ALL_LANES, isSet & 1));
    };
    u64 offset = (half(threadIdx.x % WARP) | half(threadIdx.x % WARP + WARP) << WARP) * sizeof(amp);
    UNROLLED(b, THREAD_BITS) if (threadIdx.x >> b & 1) offset |= offsets[b];
    return pass.state + offset;
}

// Writes zeros, and reads nothing, unless the amplitudes are live. It fetches whole cache lines, since where a run is
// shorter the next block wants the rest.
DEVICE void startCopy(amp* to, const char* from, bool isLive) {
#if !ASYNC_COPIES
    UNROLLED(i, 1 << COPY_BITS) {
        to[i] = {};
        if (isLive) to[i] = reinterpret_cast<const amp*>(from)[i];
    }
#else
    asm volatile("{.reg .pred p; setp.eq.u32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p;}"
                 :
                 : "r"(u32(__cvta_generic_to_shared(to))), "l"(from), "r"(u32(isLive))
                 : "memory");
#endif
}

DEVICE void finishCopies() {
#if ASYNC_COPIES
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

DEVICE void startLoading(const Pass& pass, u32 tileNumber) {
    constexpr int BITS = HELD - COPY_BITS;
    const u64* offsets = pass.load + THREAD_BITS;
    const u32* slots = pass.loading.registerSlots;
    const char* first = locate(pass, pass.load, tileNumber);
    u32 own = firstSlot(pass.loading, threadIdx.x);
    u32 live = (threadIdx.x & pass.source.controls) == pass.source.states ? pass.source.copies : 0;
    ROLLED(quarter, 4) {
        const char* from[1 << (BITS - 2)];
        from[0] = first + (quarter & 1 ? offsets[BITS - 2] : 0) + (quarter & 2 ? offsets[BITS - 1] : 0);
        u32 slot = own ^ (quarter & 1 ? slots[BITS - 2] : 0) ^ (quarter & 2 ? slots[BITS - 1] : 0);
        UNROLLED(j, 1 << (BITS - 2)) {
            if (j) from[j] = from[j & (j - 1)] + offsets[changedBit(j)];
            u32 to = slot;
            UNROLLED(b, BITS - 2) if (j >> b & 1) to ^= slots[b];
            startCopy(&inTile(to), from[j], live >> j & 1);
        }
        live >>= 1 << (BITS - 2);
    }
}

DEVICE void store(const Amps& amps, const Pass& pass, u32 tileNumber) {
    const u64* offsets = pass.store + THREAD_BITS;
    char* to[AMPS] = {locate(pass, pass.store, tileNumber)};
    UNROLLED(j, AMPS) {
        if (j) to[j] = to[j & (j - 1)] + offsets[changedBit(j)];
        *reinterpret_cast<amp*>(to[j]) = amps[j];
    }
}

// One thread alone adds to each sum, so the order is fixed.
DEVICE void addIf(bool condition, double* sum, double term) {
#if PORTABLE
    if (condition) *sum += term;
#else
    asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p red.global.add.f64 [%1], %2;}" ::"r"(u32(condition)), "l"(sum), "d"(term));
#endif
}

DEVICE void addSquares(const Amps& amps, const Sink& sink, u32 who) {
    double squares[AMPS];
    UNROLLED(j, AMPS) squares[j] = normSquared(widen(amps[j]));
    u32 own = 0, summedLanes = WARP - 1;
    UNROLLED(b, MAX_BINS) own |= u32((who & sink.who[b]) != 0) << b, summedLanes &= ~sink.who[b];
    c64* row = sink.rows + ((blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP) << sink.numBins);
    u32 held = 0;
#pragma unroll 1
    do {
        AmpSet selected = ~AmpSet(0);
        UNROLLED(b, MAX_BINS) selected &= held >> b & 1 ? sink.ones[b] : ~sink.ones[b];
        double parts[4] = {};
        UNROLLED(j, AMPS) parts[j % 4] += has(selected, j) ? squares[j] : 0;
        double sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
        UNROLLED(b, 5) {
            double other = __shfl_xor_sync(ALL_LANES, sum, 1 << b);
            sum += summedLanes >> b & 1 ? other : 0;
        }
        addIf(!(threadIdx.x & summedLanes), &row[own | held].re, sum);
        held = (held - sink.held) & sink.held;
    } while (held);
}

// The last stage is always one in registers, and stores from there.
DEVICE void runStages(const Pass& pass, u32 tile) {
    for (u32 next = 0;;) {
        const Stage& stage = pass.stages[next];
        u32 slot = firstSlot(stage, threadIdx.x + stage.zero);
        if (stage.kind) {
            wideStage(pass, stage, slot, tile | threadIdx.x);
            next++;
            continue;
        }
        Amps amps;
        if (stage.numGates) {
            gatherTile(amps, pass.masks + stage.firstWord + (threadIdx.x & stage.zero), stage.numGates, slot, tile);
        } else {
            awaitTile(stage);
            readTile(amps, stage.registerSlots, slot);
        }
        next = interpret(amps, pass, stage.first, tile);
        const Stage& ended = pass.stages[next - 1];
        if (next == pass.numStages) {
            store(amps, pass, (tile >> THREAD_BITS) + ended.zero);
            if (pass.sink.rows) addSquares(amps, pass.sink, tile | threadIdx.x);
            return;
        }
        writeTile(amps, ended.registerSlots, firstSlot(ended, threadIdx.x + ended.zero));
    }
}

DEVICE void tilePass(const Pass& pass) {
    // As FOR_EACH_BLOCK, in one register.
    for (u32 tileNumber = blockIdx.x; tileNumber < u32(pass.numTiles); tileNumber += gridDim.x) {
        if (tileNumber != blockIdx.x) __syncthreads();
        u32 tile = tileNumber << THREAD_BITS | pass.source.fixed;
        startLoading(pass, tileNumber);
        if (HAS_GROUPS) multiplyGroups(pass, tile);
        finishCopies();
        runStages(pass, tile);
    }
}
