// How the kernels that stream through memory divide their work.
//
// Items are numbered by a block, then one of a thread's ITEMS, then the thread, so that a warp takes neighbours and
// each thread has several loads in flight.
#pragma once
#include "common.cuh"

constexpr int THREAD_BITS = 8, ITEM_BITS = 2, ITEMS = 1 << ITEM_BITS;
static_assert(THREADS == 1 << THREAD_BITS);

#define FOR_EACH_BLOCK_OF_ITEMS(block, count) FOR_EACH_BLOCK(block, ((count) + ITEMS * THREADS - 1) / (ITEMS * THREADS))

DEVICE u64 itemNumber(u64 block, int item) { return (block * ITEMS + item) * THREADS + threadIdx.x; }

// Maps a number to `base` XOR the generators that its bits select.
struct Coset {
    u64 base, generators[64];

    // What `bits` add when they stand for the generators from `first` on.
    DEVICE u64 shift(u64 bits, int first) const {
        u64 total = 0;
        for (; bits; bits &= bits - 1) total ^= generators[first + __ffsll(bits) - 1];
        return total;
    }

    DEVICE u64 member(u64 number) const { return base ^ shift(number, 0); }

    // The member for this thread, when `block` stands for the generators from `first` on.
    DEVICE u64 ofThread(u64 block, int first = THREAD_BITS + ITEM_BITS) const {
        u64 total = base ^ shift(block, first);
        UNROLLED(b, THREAD_BITS) total ^= threadIdx.x >> b & 1 ? generators[b] : 0;
        return total;
    }

    // What a thread's item adds. It is a constant wherever this is called.
    DEVICE u64 ofItem(int item) const {
        u64 total = 0;
        UNROLLED(b, 3) total ^= item >> b & 1 ? generators[THREAD_BITS + b] : 0;
        return total;
    }
};

// Where a lone gate acts. It leads the parameter of every such kernel.
struct Site {
    Qubits controls, targets;
    u64 states;  // bit i is that of control i
    amp* amps;

    DEVICE Pattern selected() const { return {controls.mask(), controls.scatter(states)}; }
};

// coefficient · X^x · Z^z
struct Term {
    c64 coefficient;
    u64 x, z;

    // The factor that arrives at `index`, from `index ^ x`.
    DEVICE c64 factorTo(u64 index) const { return odd((index ^ x) & z) ? -coefficient : coefficient; }
};

DEVICE c64 polar(double size, double angle) {
    double sine, cosine;
    sincos(angle, &sine, &cosine);
    return {size * cosine, size * sine};
}

// Whole exponents are multiplied out, so that a real or zero base gives an exactly real or zero power.
DEVICE c64 power(c64 base, c64 exponent) {
    if (exponent.im == 0 && fabs(exponent.re) < 32768 && exponent.re == int(exponent.re)) {
        if (exponent.re < 0) base = 1 / normSquared(base) * conj(base);
        c64 product = {1, 0};
        for (u32 rest = fabs(exponent.re); rest; rest /= 2, base = base * base)
            if (rest & 1) product = product * base;
        return product;
    }
    if (base.re == 0 && base.im == 0 && exponent.re > 0) return {0, 0};
    bool isPositive = base.im == 0 && base.re > 0;
    c64 logarithm = {log(isPositive ? base.re : hypot(base.re, base.im)), 0};
    if (!isPositive) logarithm.im = atan2(base.im, base.re);
    logarithm = exponent * logarithm;
    return logarithm.im == 0 ? c64{exp(logarithm.re), 0} : polar(exp(logarithm.re), logarithm.im);
}
