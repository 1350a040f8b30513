// Dense matrices on a tile in shared memory: on the fp64 tensor cores where they are fast, and with FMAs elsewhere.
#pragma once
#include "tile_program.cuh"

// Writes one row's results for several vectors. A row is numbered by the lowest BITS register bits.
template <int BITS, int VECTORS>
DEVICE void writeRow(const amp (&sums)[VECTORS], int row, const Stage& stage, u32 slot, AmpSet selected) {
    UNROLLED(b, BITS) slot ^= row >> b & 1 ? stage.registerSlots[b] : 0;
    UNROLLED(v, VECTORS) {
        slot ^= v ? stage.registerSlots[BITS + changedBit(v)] : 0;
        writeTileIf(has(selected, gray(v) << BITS), slot, sums[gray(v)]);
    }
}

#if FP64_TENSOR_CORES && !SINGLE_PRECISION && HELD == MAX_HELD

// A warp's 16×8 by 8×8 matrix product on the fp64 tensor cores. A lane's `top` and `bottom` lie in rows lane / 4 and 8
// below it: in columns lane % 4 and 4 beyond going in, and in columns 2 · (lane % 4) and 1 beyond coming out.
DEVICE void addTensorProduct(amp& topSum, amp& bottomSum, amp top, amp bottom, amp weights) {
#if PORTABLE
    int lane = threadIdx.x % WARP;
    auto from = [](amp value, int source) {
        return amp{__shfl_sync(ALL_LANES, value.re, source), __shfl_sync(ALL_LANES, value.im, source)};
    };
    auto dot = [](amp a, amp b) { return a.re * b.re + a.im * b.im; };
    ROLLED(k, 4) {
        amp upper = from(top, lane / 4 * 4 + k), lower = from(bottom, lane / 4 * 4 + k);
        amp left = from(weights, lane % 4 * 8 + k), right = from(weights, lane % 4 * 8 + 4 + k);
        topSum += amp{dot(upper, left), dot(upper, right)}, bottomSum += amp{dot(lower, left), dot(lower, right)};
    }
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(topSum.re), "+d"(topSum.im), "+d"(bottomSum.re), "+d"(bottomSum.im)
        : "d"(top.re), "d"(bottom.re), "d"(top.im), "d"(bottom.im), "d"(weights.re), "d"(weights.im));
#endif
}

// A two-qubit gate is a real 8×8 matrix on three bits: two qubits, and real or imaginary. The product contracts lane
// bits 0 and 1 with one register bit and may deal the three back in any order. So each gate can leave the part bit and
// one qubit in the lanes, ready for a next gate between that qubit and another register bit.
template <int LENGTH = 1> DEVICE void chainStage(const Pass& pass, const Stage& stage, u32 slot) {
    if constexpr (LENGTH < MAX_TENSOR_CHAIN)
        if (stage.kind > CHAIN_STAGE + LENGTH) return chainStage<LENGTH + 1>(pass, stage, slot);
    constexpr int BITS = LENGTH > 3 ? LENGTH - 1 : 2, SIZE = 1 << BITS;
    constexpr bool READS_AHEAD = BITS < HELD - 1;
    amp weights[LENGTH], amps[SIZE], ahead[SIZE];
    UNROLLED(gate, LENGTH) weights[gate] = readScattered(pass.coefficients + stage.first + WARP * gate + threadIdx.x % WARP);
    u32 registerSlots[HELD];
    UNROLLED(k, HELD) registerSlots[k] = stage.registerSlots[k];
    awaitTile(stage);
    if (READS_AHEAD) readTile(ahead, registerSlots, slot);
    UNROLLED(chunk, AMPS / SIZE) {  // a few amplitudes at a time, so that loads and stores overlap the products
        bool isLast = chunk + 1 == AMPS / SIZE;
        u32 nextSlot = isLast ? 0 : slot ^ registerSlots[BITS + changedBit(chunk + 1)];
        if (READS_AHEAD) {
            UNROLLED(j, SIZE) amps[j] = ahead[j];
            if (!isLast) readTile(ahead, registerSlots, nextSlot);
        } else {
            readTile(amps, registerSlots, slot);
        }
        UNROLLED(gate, LENGTH) UNROLLED(j, SIZE / 2) {
            int k = gate ? gate - 1 : 0;
            amp &x = amps[withZeroAt(j, k)], &y = amps[withZeroAt(j, k) | 1 << k];
            amp top = {x.re, gate ? y.re : x.im}, bottom = {gate ? x.im : y.re, y.im};
            addTensorProduct(x = {}, y = {}, top, bottom, weights[gate]);
        }
        writeTile(amps, registerSlots, slot);
        slot = nextSlot;
    }
}

// A matrix on lane bits 0 and 1 and the lowest K - 2 register bits, in blocks of 4×4. Two lanes share each element of
// a block: one weighs the real part of a result, and the other its imaginary part.
template <int K> DEVICE void matrixStage(const amp* matrix, const Stage& stage, u32 slot, AmpSet selected) {
    constexpr int SIZE = 1 << (K - 2), VECTORS = AMPS / 2 / SIZE;
    const amp* own = matrix + (threadIdx.x % WARP / 8 << K) + threadIdx.x % 4;
    ROLLED(half, 2) {
        amp amps[AMPS / 2];
        readTile(amps, stage.registerSlots, slot);
        ROLLED(row, SIZE) {
            amp sums[VECTORS] = {};
            UNROLLED(column, SIZE) {
                amp element = readScattered(own + (4 * row << K) + 4 * column);
                amp weights = choose(threadIdx.x & 4, {element.im, element.re}, conj(element));
                UNROLLED(pair, VECTORS / 2) {
                    int v = 2 * pair;
                    addTensorProduct(sums[v], sums[v + 1], amps[v * SIZE + column], amps[(v + 1) * SIZE + column], weights);
                }
            }
            writeRow<K - 2>(sums, row, stage, slot, selected);
        }
        slot ^= stage.registerSlots[HELD - 1], selected >>= AMPS / 2;
    }
}

#else

// A matrix on the lowest K register bits. Each element that is read serves several vectors.
template <int K> DEVICE void matrixStage(const amp* matrix, const Stage& stage, u32 slot, AmpSet selected) {
    constexpr int BITS = K + 2 < HELD ? HELD - 1 : HELD, SIZE = 1 << K, VECTORS = 1 << (BITS - K);
    ROLLED(chunk, AMPS >> BITS) {
        amp amps[SIZE * VECTORS];
        readTile(amps, stage.registerSlots, slot);
        ROLLED(row, SIZE) {
            const amp* elements = matrix + uniform(row) * SIZE;
            amp sums[VECTORS];
            UNROLLED(column, SIZE) UNROLLED(v, VECTORS) {
                amp element = elements[column], value = amps[v * SIZE + column];
                sums[v] = column ? addProduct(sums[v], element, value) : element * value;
            }
            writeRow<K>(sums, row, stage, slot, selected);
        }
        if constexpr (BITS < HELD) slot ^= stage.registerSlots[BITS], selected >>= 1 << BITS;
    }
}

// Gauss's product, in three multiplications: (a + ib)(c + id) = a(c + d) - (a + b)d + i(a(c + d) + (b - a)c).
// A row is its four a, and then its four pairs -(a + b), b - a.
DEVICE amp rowTimes(const amp* row, const amp (&column)[4]) {
    auto product = [&](int i) { return (i & 1 ? row[i / 2].im : row[i / 2].re) * (column[i].re + column[i].im); };
    real shared = product(0) + product(1) + product(2) + product(3);
    amp sum = {shared, shared};
    UNROLLED(i, 4) sum += amp{row[2 + i].re * column[i].im, row[2 + i].im * column[i].re};
    return sum;
}

// Gate g of the chain acts on register bits 0 and g + 1, and leaves in bit 0 the qubit that the next gate shares.
DEVICE void chainStage(const Pass& pass, const Stage& stage, u32 slot) {
    awaitTile(stage);
    constexpr int BITS = MAX_PLAIN_CHAIN + 1, SIZE = 1 << BITS;
    ROLLED(chunk, AMPS / SIZE) {
        amp amps[SIZE];
        readTile(amps, stage.registerSlots, slot);
        UNROLLED(gate, MAX_PLAIN_CHAIN) if (gate == 0 || stage.kind > u32(CHAIN_STAGE + gate)) {
            const amp* matrix = pass.coefficients + uniform(stage.first) + 4 * ROW_WEIGHTS * gate;
            UNROLLED(v, SIZE / 4) {
                auto at = [&](int i) -> amp& { return amps[withZeroAt(2 * v, gate + 1) | (i & 1) | i >> 1 << (gate + 1)]; };
                amp old[4];
                UNROLLED(i, 4) old[i] = at(i);
                UNROLLED(row, 4) at(row) = rowTimes(matrix + ROW_WEIGHTS * row, old);
            }
        }
        writeTile(amps, stage.registerSlots, slot);
        slot ^= toNextChunk<BITS>(stage, chunk);
    }
}

#endif
