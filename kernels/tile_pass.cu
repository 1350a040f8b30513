// A tile pass: each block loads a tile, runs the stages on it, and stores it. Three blocks share a multiprocessor, so
// one's memory traffic overlaps the others' arithmetic.
#include "tile_stages.cuh"
#include "tile_steps.cuh"

// The address of this thread's first amplitude in a tile.
DEVICE char* locate(const Pass& pass, const u64* offsets, u64 tileNumber) {
    // Each lane works out one bit of each half of the tile's first index.
    auto half = [&](int qubit) {
        u64 isSet = pass.outside >> qubit & tileNumber >> __popcll(pass.outside & (bit(qubit) - 1));
        return u64(__ballot_sync(ALL_LANES, isSet & 1));
    };
    u64 offset = (half(threadIdx.x % WARP) | half(threadIdx.x % WARP + WARP) << WARP) * sizeof(amp);
    UNROLLED(b, THREAD_BITS) if (threadIdx.x >> b & 1) offset |= offsets[b];
    return pass.state + offset;
}

#define COPIES_ASYNCHRONOUSLY (ARCHITECTURE >= 80 && !PORTABLE)

DEVICE void startCopy(amp* to, const char* from) {
#if !COPIES_ASYNCHRONOUSLY
    UNROLLED(i, 1 << COPY_BITS) to[i] = reinterpret_cast<const amp*>(from)[i];
#else
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(u32(__cvta_generic_to_shared(to))), "l"(from) : "memory");
#endif
}

DEVICE void finishCopies() {
#if COPIES_ASYNCHRONOUSLY
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

DEVICE void startLoading(const Pass& pass, u64 tileNumber) {
    constexpr int BITS = HELD - COPY_BITS;
    const u64* offsets = pass.load + THREAD_BITS;
    const u32* slots = pass.loading.registerSlots;
    const char* first = locate(pass, pass.load, tileNumber);
    u32 own = firstSlot(pass.loading, threadIdx.x);
    ROLLED(quarter, 4) {
        const char* from[1 << (BITS - 2)];
        from[0] = first + (quarter & 1 ? offsets[BITS - 2] : 0) + (quarter & 2 ? offsets[BITS - 1] : 0);
        u32 slot = own ^ (quarter & 1 ? slots[BITS - 2] : 0) ^ (quarter & 2 ? slots[BITS - 1] : 0);
        UNROLLED(j, 1 << (BITS - 2)) {
            if (j) from[j] = from[j & (j - 1)] + offsets[changedBit(j)];
            u32 to = slot;
            UNROLLED(b, BITS - 2) if (j >> b & 1) to ^= slots[b];
            startCopy(&inTile(to), from[j]);
        }
    }
}

DEVICE void store(const Amps& amps, const Pass& pass, u64 tileNumber) {
    const u64* offsets = pass.store + THREAD_BITS;
    char* to[AMPS] = {locate(pass, pass.store, tileNumber)};
    UNROLLED(j, AMPS) {
        if (j) to[j] = to[j & (j - 1)] + offsets[changedBit(j)];
        *reinterpret_cast<amp*>(to[j]) = amps[j];
    }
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
        awaitTile(stage);
        readTile(amps, stage.registerSlots, slot);
        next = interpret(amps, pass, stage.first, tile);
        const Stage& ended = pass.stages[next - 1];
        if (next == pass.numStages) return store(amps, pass, (tile >> THREAD_BITS) + ended.zero);
        writeTile(amps, ended.registerSlots, firstSlot(ended, threadIdx.x + ended.zero));
    }
}

DEVICE void tilePass(const Pass& pass) {
    FOR_EACH_BLOCK(tileNumber, pass.numTiles) {
        if (tileNumber != blockIdx.x) __syncthreads();
        u32 tile = u32(tileNumber) << THREAD_BITS;
        startLoading(pass, tileNumber);
        multiplyGroups(pass, tile);
        finishCopies();
        runStages(pass, tile);
    }
}
