// The program of one tile pass, as src/device/gpu/pass/program.rs writes it, and access to the tile in shared memory.
//
// A block holds one tile. In each stage a thread takes AMPS of its amplitudes, which differ in the stage's HELD register
// bits. The other bits of their index make up `who`: the tile's number, above the thread's.
#pragma once
#include "common.cuh"

constexpr int AMPS = 1 << HELD, THREAD_BITS = TILE - HELD;
static_assert(THREADS == 1 << THREAD_BITS);

// A set of a thread's amplitudes.
#if MAX_HELD == 5
using AmpSet = u32;
#else
using AmpSet = u64;
#endif
DEVICE bool has(AmpSet set, int j) { return u32(set >> j / 32 * 32) & 1u << j % 32; }
// Moves amplitude j's bit to the top of a word.
DEVICE u32 asSign(AmpSet set, int j) { return u32(set >> j / 32 * 32) << (31 - j % 32); }

struct alignas(16) Instruction {
    u32 code;
    u32 signs;  // bits of `who`
    union {
        struct {
            real tangent, upper, lower;
        } rotation;
        struct {
            u32 controls, states;  // bits of `who`
            AmpSet selected;       // the amplitudes that the controls among the register bits select
            AmpSet negated;        // those in which the signs among the register bits are odd
            u32 first, count;      // in `coefficients` and `masks`
        } other;
    };

    DEVICE bool selects(u32 who) const { return (who & other.controls) == other.states; }
    DEVICE AmpSet selectedFor(u32 who) const { return other.selected & -AmpSet(selects(who)); }
    DEVICE AmpSet negatedFor(u32 who) const { return other.negated ^ -AmpSet(__popc(who & signs) & 1); }
};

struct Stage {
    // Byte offsets into the tile, combined by XOR.
    u32 threadSlots[MAX_THREAD_BITS], registerSlots[MAX_HELD];
    u32 kind, first;
    u32 numGates, firstWord;  // the NOTs before a stage in registers, in `masks`
    u32 sameWarps;  // each warp reads only what it wrote in the stage before
    u32 zero;       // adding this stops the compiler from spending registers on what it can work out again
};

// Which amplitudes hold data.
struct Source {
    u32 fixed;             // the bits of `who` that are 1 in every tile
    u32 controls, states;  // the threads that copy from memory,
    u32 copies;            // and which of their copies they make
};

// The sums of squared sizes that the pass takes.
struct Sink {
    c64* rows;  // one for each warp of each block, or null
    u32 numBins;
    u32 held;  // the bits of a sum's number that are register bits
    // For each bit of a sum's number, the amplitudes in which it is 1, or else the bit of `who` that it is.
    AmpSet ones[MAX_BINS];
    u32 who[MAX_BINS];
};

struct Pass {
    char* state;
    u64 numTiles, outside;  // `outside`: the qubits that number the tiles
    Source source;
    Sink sink;
    // Byte offsets into the state of each thread bit, then each register bit.
    u64 load[MAX_THREAD_BITS + MAX_HELD], store[MAX_THREAD_BITS + MAX_HELD];
    u32 numStages, numGroups;
    Stage loading, stages[MAX_STAGES];
    u32 groups[MAX_GROUPS];  // ranges of phases that depend on the tile's number alone
    u32 masks[MAX_COEFFICIENTS];
    Instruction instructions[MAX_INSTRUCTIONS];
    amp coefficients[MAX_COEFFICIENTS];
};

// Walking amplitudes in Gray code order costs one XOR for each address.
DEVICE constexpr int gray(int i) { return i ^ i >> 1; }
DEVICE constexpr int changedBit(int i) { return i & 1 ? 0 : i & 2 ? 1 : i & 4 ? 2 : i & 8 ? 3 : i & 16 ? 4 : 5; }
DEVICE constexpr bool bitRose(int i) { return gray(i) >> changedBit(i) & 1; }
DEVICE constexpr int withZeroAt(int j, int k) { return (j >> k << (k + 1)) | (j & ((1 << k) - 1)); }

DEVICE amp& inTile(u32 slot) { return *reinterpret_cast<amp*>(dynamicShared + slot); }

DEVICE u32 firstSlot(const Stage& stage, u32 thread) {
    u32 slot = 0;
    UNROLLED(b, THREAD_BITS) if (thread >> b & 1) slot ^= stage.threadSlots[b];
    return slot;
}

// What the slot of the next chunk of 2^BITS amplitudes differs by.
template <int BITS> DEVICE u32 toNextChunk(const Stage& stage, int chunk) {
    return stage.registerSlots[BITS] ^ (BITS + 1 < HELD && chunk & 1 ? stage.registerSlots[HELD - 1] : 0);
}

template <int SIZE> DEVICE void readTile(amp (&amps)[SIZE], const u32* registerSlots, u32 slot) {
    UNROLLED(j, SIZE) amps[gray(j)] = inTile(slot ^= j ? registerSlots[changedBit(j)] : 0);
}

template <int SIZE> DEVICE void writeTile(const amp (&amps)[SIZE], const u32* registerSlots, u32 slot) {
    UNROLLED(j, SIZE) inTile(slot ^= j ? registerSlots[changedBit(j)] : 0) = amps[gray(j)];
}

DEVICE void awaitTile(const Stage& stage) {
    if (stage.sameWarps) __syncwarp();
    else __syncthreads();
}

using Amps = amp[AMPS];

// Updates of amplitudes are PTX so that each value dies where its successor is born. From C++ the compiler reorders
// them, and then copies registers at every branch.
#define FMA "fma.rn" PTX_REAL " "

#if SINGLE_PRECISION
#define PTX_REAL ".f32"
#define IN(value) "f"(value)
#define OUT(value) "=f"(value)
#define IN_OUT(value) "+f"(value)
#else
#define PTX_REAL ".f64"
#define IN(value) "d"(value)
#define OUT(value) "=d"(value)
#define IN_OUT(value) "+d"(value)
#endif

// Reads the program where lanes want different addresses, which the constant cache would serve in turns.
DEVICE amp readScattered(const amp* at) {
#if PORTABLE
    return *at;
#else
    amp value;
    asm volatile("ld.v2" PTX_REAL " {%0, %1}, [%2];" : OUT(value.re), OUT(value.im) : "l"(at));
    return value;
#endif
}

DEVICE u32 readScattered(const u32* at) {
#if PORTABLE
    return *at;
#else
    u32 value;
    asm volatile("ld.u32 %0, [%1];" : "=r"(value) : "l"(at));
    return value;
#endif
}

// A branch that lanes might take apart would stop the compiler from using uniform registers anywhere in the kernel.
DEVICE void writeTileIf(u32 condition, u32 slot, amp value) {
#if PORTABLE
    if (condition) inTile(slot) = value;
#else
    asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.v2" PTX_REAL " [%1], {%2, %3};}" ::"r"(condition),
                 "r"(u32(__cvta_generic_to_shared(&inTile(slot)))), IN(value.re), IN(value.im)
                 : "memory");
#endif
}

// The same value, in a uniform register. Left to itself the compiler uses those only when it is short of others.
DEVICE u32 uniform(u32 value) {
#if WARP_REDUCTIONS
    return __reduce_or_sync(ALL_LANES, value);
#else
    return value;
#endif
}

DEVICE amp choose(bool condition, amp a, amp b) { return {condition ? a.re : b.re, condition ? a.im : b.im}; }

// Negates `value` if the top bit of `sign` is set, on the integer pipe.
DEVICE void negateIf(real& value, u32 sign) {
#if PORTABLE
    if (sign >> 31) value = -value;
#elif SINGLE_PRECISION
    value = __uint_as_float(__float_as_uint(value) ^ (sign & 0x80000000));
#else
    asm("{.reg .b32 low, high; mov.b64 {low, high}, %0; lop3.b32 high, high, %1, 0x80000000, 0x78;"
        "mov.b64 %0, {low, high};}"
        : IN_OUT(value)
        : "r"(sign));
#endif
}

DEVICE void negateIf(amp& value, u32 sign) { negateIf(value.re, sign), negateIf(value.im, sign); }
