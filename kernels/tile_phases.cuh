// Products of phases. Each is the product of what depends on the tile's number alone (a group), what depends on the
// thread, and a ratio for each register bit. Below, y is the amplitudes in which register bit K is 1.
#pragma once
#include "tile_program.cuh"

DEVICE void multiply(amp& y, amp factor) {
#if PORTABLE
    y = y * factor;
#else
    asm("{.reg " PTX_REAL " u, v; mul" PTX_REAL " u, %1, %3; mul" PTX_REAL " v, %0, %3; neg" PTX_REAL " u, u;"
        FMA "%0, %0, %2, u;" FMA "%1, %1, %2, v;}"
        : IN_OUT(y.re), IN_OUT(y.im)
        : IN(factor.re), IN(factor.im));
#endif
}

DEVICE amp& groupFactor(u32 group) { return inTile(((1 << TILE) + group) * sizeof(amp)); }

// Multiplies out the phases that depend only on which tile this is, eight lanes to a group.
DEVICE void multiplyGroups(const Pass& pass, u32 tile) {
    constexpr int BATCH = 3;  // each round of loads waits behind the tiles that are on their way
    ROLLED(round, int(pass.numGroups + THREADS / 8 - 1) / (THREADS / 8)) {
        u32 group = (round * THREADS + threadIdx.x) / 8;
        u32 range = group < pass.numGroups ? pass.groups[group] : 0;
        amp factor = {1, 0};
#pragma unroll 1
        for (u32 first = (range & 0xffff) + threadIdx.x % 8; first < range >> 16; first += 8 * BATCH) {
            amp terms[BATCH];
            u32 masks[BATCH];
            UNROLLED(j, BATCH) {
                u32 i = first + 8 * j < range >> 16 ? first + 8 * j : first;
                terms[j] = readScattered(pass.coefficients + i), masks[j] = readScattered(pass.masks + i);
            }
            UNROLLED(j, BATCH) if (first + 8 * j < range >> 16 && !(masks[j] & ~tile)) factor = factor * terms[j];
        }
        ROLLED(b, 3) {
            factor = factor * amp{__shfl_xor_sync(ALL_LANES, factor.re, 1 << b), __shfl_xor_sync(ALL_LANES, factor.im, 1 << b)};
        }
        if (group < pass.numGroups && threadIdx.x % 8 == 0) groupFactor(group) = factor;
    }
}

// Multiplies y, or with K = HELD every amplitude. `ratios` holds each other register bit's factor and its inverse.
// Old releases of NVRTC would not unroll so long a loop, and would then keep the amplitudes in memory.
template <int K, int SKIPPED = 0, int I = 0> DEVICE void phases(Amps& amps, const amp* ratios, amp factor, u32 code) {
    if constexpr (K < HELD && !SKIPPED && !I)
        if (code >> NEIGHBOUR_SHIFT & 1) return phases<K, SKIPPED_RATIOS>(amps, ratios, factor, code);
    constexpr int CHANGED = changedBit(I), RATIO = 2 * CHANGED + !bitRose(I), J = (withZeroAt(gray(I), K) | 1 << K) % AMPS;
    if constexpr (I && CHANGED >= SKIPPED) factor = factor * ratios[RATIO];
    multiply(amps[J], factor);
    if constexpr (I + 1 < (K == HELD ? AMPS : AMPS / 2)) phases<K, SKIPPED, I + 1>(amps, ratios, factor, code);
}

template <int K> DEVICE void applyPhases(Amps& amps, const Pass& pass, u32 at, u32 code, u32 who) {
    // An index that looks per-thread sends these loads through the large constant cache, not the uniform ones.
    u32 first = pass.instructions[at + (threadIdx.x & pass.loading.zero)].other.first;
    const amp* coefficients = pass.coefficients + first;
    const u32* masks = pass.masks + first;
    amp factor = HAS_GROUPS ? groupFactor(code >> OPERAND_SHIFT & (MAX_GROUPS - 1)) : amp{1, 0};
    ROLLED(batch, int(pass.instructions[at].other.count)) UNROLLED(i, TERM_BATCH) {
        factor = factor * choose(!(*masks++ & ~who), *coefficients++, {1, 0});
    }
    phases<K>(amps, coefficients, factor, code);
}
