// Reversible logic, applied to indices and not to amplitudes. A run of controlled NOTs only permutes a tile, so the
// stage after it works out where each of its amplitudes lay before the run, and reads it from there.
//
// The indices are bit-sliced: word p holds bit p of the indices of all of a thread's amplitudes. A gate is then one AND
// for each control and one XOR for each target, for all of them at once.
#pragma once
#include "tile_program.cuh"

constexpr int AMP_BYTE_BITS = 4 - COPY_BITS;
using Slices = AmpSet[TILE];

// Turns indices into slots, or back: each higher bit flips some of the three that choose a bank.
DEVICE void swizzle(Slices& slices) {
    UNROLLED(p, TILE - COPY_BITS) UNROLLED(b, 3) {
        if (p >= 3 && SWIZZLE >> 3 * (p % 7) >> b & 1) slices[COPY_BITS + b] ^= slices[COPY_BITS + p];
    }
}

// From C++ the compiler makes three instructions of each of these, where one with a predicate will do.
#if PORTABLE
DEVICE void andIf(u32 condition, AmpSet& set, AmpSet other) { set &= condition ? other : ~AmpSet(0); }
DEVICE void xorIf(u32 condition, AmpSet& set, AmpSet other) { set ^= condition ? other : 0; }
#else
#define UPDATE_IF(name, Word, instruction, kind)                                     \
    DEVICE void name(u32 condition, Word& set, Word other) {                         \
        asm("{.reg .pred p; setp.ne.u32 p, %2, 0; @p " instruction " %0, %0, %1;}" \
            : "+" kind(set)                                                          \
            : kind(other), "r"(condition));                                          \
    }
UPDATE_IF(andIf, u32, "and.b32", "r") UPDATE_IF(andIf, u64, "and.b64", "l")
UPDATE_IF(xorIf, u32, "xor.b32", "r") UPDATE_IF(xorIf, u64, "xor.b64", "l")
#endif

DEVICE u32 blend(u32 mask, u32 inside, u32 outside) {
#if PORTABLE
    return (inside & mask) | (outside & ~mask);
#else
    asm("lop3.b32 %0, %1, %0, %2, 0xca;" : "+r"(inside) : "r"(mask), "r"(outside));
    return inside;
#endif
}

// Transposes two 16×16 matrices of bits, which lie side by side.
DEVICE void transpose(u32 (&rows)[16]) {
    UNROLLED(round, 4) {
        int size = 8 >> round;
        u32 kept = ~0u / ((1u << size) + 1);
        UNROLLED(i, 16) if (!(i & size)) {
            u32 upper = rows[i], lower = rows[i + size];
            rows[i] = blend(kept, upper, lower << size), rows[i + size] = blend(kept, upper >> size, lower);
        }
    }
}

// `words` holds the slices of the registers' slots, and then for each gate, last first: its controls in the tile with
// its targets 16 bits above, and the mask and the value of its other controls.
DEVICE void gatherTile(amp (&amps)[AMPS], const u32* words, u32 numGates, u32 slot, u32 tile) {
    constexpr int WORDS = sizeof(AmpSet) / sizeof(u32), HALVES = (AMPS + 31) / 32;
    Slices slices;
    UNROLLED(p, TILE) {
        slices[p] = -AmpSet(slot >> (AMP_BYTE_BITS + p) & 1);
        UNROLLED(word, WORDS) slices[p] ^= AmpSet(*words++) << 32 * word;
    }
    swizzle(slices);
    u32 next[3] = {words[0], words[1], words[2]};
    ROLLED(gate, int(numGates)) {
        u32 qubits = next[0];
        bool applies = (tile & next[1]) == next[2];
        words += 3;
        UNROLLED(i, 3) next[i] = words[i];
        if (!__ballot_sync(ALL_LANES, applies)) continue;
        AmpSet flipped = ~AmpSet(0);
        UNROLLED(p, TILE) andIf(qubits & 1 << p, flipped, slices[p]);
        UNROLLED(p, TILE) xorIf(qubits & 1 << (16 + p), slices[p], flipped);
    }
    swizzle(slices);

    __syncthreads();
    UNROLLED(half, HALVES) {
        u32 slots[16] = {};
        UNROLLED(p, TILE) slots[AMP_BYTE_BITS + p] = u32(slices[p] >> 32 * half);
        transpose(slots);
        UNROLLED(j, AMPS / HALVES) amps[32 * half + j] = inTile(j < 16 ? slots[j] & 0xffff : slots[j - 16] >> 16);
    }
    // Other threads will write where this one has read.
    __syncthreads();
}
