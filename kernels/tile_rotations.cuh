// Runs of rotations, which is what most one-qubit gates become. Below, x and y are the amplitudes that differ in
// register bit K.
//
// The register file has two banks, so an FMA stalls unless one operand is a uniform register or is the one that the FMA
// before it used. Double precision takes the first way, and single precision (LANE_SIGNS) the second.
#pragma once
#include "tile_phases.cuh"

DEVICE void rotate(amp& x, amp& y, real tangent, real upper, real lower) {
#if PORTABLE
    amp weighed = {y.re - tangent * y.im, y.im + tangent * y.re};
    y = weighed + lower * x;
    x += upper * weighed;
#else
    asm("{.reg " PTX_REAL " u, v; neg" PTX_REAL " u, %3;" FMA "u, u, %4, %2;" FMA "v, %2, %4, %3;"
        FMA "%2, %0, %6, u;" FMA "%0, u, %5, %0;" FMA "%3, %1, %6, v;" FMA "%1, v, %5, %1;}"
        : IN_OUT(x.re), IN_OUT(x.im), IN_OUT(y.re), IN_OUT(y.im)
        : IN(tangent), IN(upper), IN(lower));
#endif
}

DEVICE void shear(amp& x, amp& y, real upper, real lower) {
#if PORTABLE
    x += upper * y;
    y += lower * x;
#else
    asm(FMA "%0, %2, %4, %0;" FMA "%1, %3, %4, %1;" FMA "%2, %0, %5, %2;" FMA "%3, %1, %5, %3;"
        : IN_OUT(x.re), IN_OUT(x.im), IN_OUT(y.re), IN_OUT(y.im)
        : IN(upper), IN(lower));
#endif
}

// An instruction with the signs that `who` gives it.
struct Rotation {
    u32 code, sign;
    real tangent, upper, lower;
};

DEVICE Rotation fetch(const Instruction& step, u32 who) {
    Rotation by = {step.code, u32(__popc(who & step.signs)) << 31, step.rotation.tangent, step.rotation.upper, step.rotation.lower};
    negateIf(by.upper, by.sign), negateIf(by.lower, by.sign);
    return by;
}

// The register bits around bit k on a ring, nearest first.
DEVICE constexpr int around(int k, int i) { return (k + (i & 1 ? HELD - 1 - i / 2 : 1 + i / 2)) % HELD; }

template <int K, bool IS_SHEARS> DEVICE void rotate(Amps& amps, Rotation by) {
    UNROLLED(i, AMPS / 2) {  // a Gray code in which the two neighbours change least often
        int j = 0, changed = HELD - 2 - changedBit(i);
        UNROLLED(r, HELD - 1) j |= (gray(i) >> (HELD - 2 - r) & 1) << around(K, r);
        if (i && changed < 2) {
            // Never taken. It keeps the compiler from mixing the quarters, which breaks up the runs of one coefficient.
            if (LANE_SIGNS && __builtin_expect(by.code >> (UNUSED_SHIFT + i / (AMPS / 8)) & 1, 0)) return;
            u32 neighbour = by.code << (31 - NEIGHBOUR_SHIFT - changed);
            negateIf(by.upper, neighbour), negateIf(by.lower, neighbour);
        }
        if (IS_SHEARS) shear(amps[j], amps[j | 1 << K], by.upper, by.lower);
        else rotate(amps[j], amps[j | 1 << K], by.tangent, by.upper, by.lower);
    }
}

// Multiplies y by ±upper. In double precision a bare sign is cheaper on the integer pipe.
template <int K> DEVICE void weigh(Amps& amps, Rotation by) {
    auto y = [&](int i) -> amp& { return amps[withZeroAt(gray(i), K) | 1 << K]; };
    auto signChange = [&](int i) { return i ? by.code << (31 - OPERAND_SHIFT - changedBit(i)) : 0; };
    if (SINGLE_PRECISION || by.code & STRETCHES) {
        UNROLLED(i, AMPS / 2) {
            if (i) negateIf(by.upper, signChange(i));
            y(i) = by.upper * y(i);
        }
    } else {
        UNROLLED(i, AMPS / 2) negateIf(y(i), by.sign ^= signChange(i));
    }
}

// Runs the instructions from `at` on for as long as their register bits ascend. Each is fetched during the one before
// it, unless that would take it out of uniform registers.
template <int K = 0> DEVICE void runRound(Amps& amps, Rotation& next, const Pass& pass, u32& at, u32 tile) {
    auto advance = [&](bool isUniform) {
        u32 who = tile | threadIdx.x;
        Rotation due = LANE_SIGNS ? next : fetch(pass.instructions[isUniform ? uniform(at) : at], isUniform ? tile : who);
        next = fetch(pass.instructions[++at], who);
        return due;
    };
    if (next.code & 1 << K) {
        if (__builtin_expect(next.code & WEIGHS, 0)) {
            if (next.code & HAS_PHASES) {
                applyPhases<K>(amps, pass, at, next.code, tile | threadIdx.x);
                advance(false);
            } else {
                weigh<K>(amps, advance(false));
            }
        }
        u32 form = next.code & (WEIGHS | SHEARS | 1 << K);
        if (form == 1 << K) rotate<K, false>(amps, advance(true));
        else if (form == (SHEARS | 1 << K)) rotate<K, true>(amps, advance(true));
    }
    if constexpr (K + 1 < HELD) runRound<K + 1>(amps, next, pass, at, tile);
}

// Leaves `at` on the first instruction of another kind, and returns its code.
DEVICE u32 runRotations(Amps& amps, const Pass& pass, u32& at, u32 tile) {
    Rotation next = fetch(pass.instructions[at], tile | threadIdx.x);
    while (next.code & (AMPS - 1)) runRound(amps, next, pass, at, tile);
    return next.code;
}
