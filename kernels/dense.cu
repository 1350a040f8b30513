// Dense matrices on two or more targets. A group is the amplitudes that one product mixes.
#include "walk.cuh"

// Each thread sums this many rows at once.
constexpr int ROWS = 4;

struct Matrix {
    const amp* elements;
    u64 rowStride, columnStride, conjugate;

    DEVICE amp operator()(u64 row, u64 column) const {
        amp element = elements[row * rowStride + column * columnStride];
        return conjugate ? conj(element) : element;
    }
};

// A tile is whole groups, as many as fit. Its element e, of `size`, is at indices(e), and its place in shared memory
// is slots(e): a row number above `groupBits` bits of group number.
struct Tiles {
    amp* amps;
    u64 count;
    u32 size, groupBits;
    Span indices, slots;
};

constexpr int GROUPS = 2, HELD = ROWS * GROUPS;
static_assert(HELD * THREADS == 1 << TILE_QUBITS);

template <class Elements> DEVICE void multiplyTiles(const Tiles& p, amp* tile, Elements matrix) {
    // Rows are padded by one, so that low targets do not send a warp to one bank.
    auto at = [&](u32 slot) -> amp& { return tile[slot + (slot >> p.groupBits)]; };
    u32 half = 1 << (p.groupBits - 1), group = threadIdx.x % half, firstRow = threadIdx.x / half * ROWS;
    u32 slot = p.slots.ofThread(0), pitch = 2 * half + 1, dimension = 1 << (TILE_QUBITS - p.groupBits);
    bool isIdle = group * dimension >= p.size;
    FOR_EACH_BLOCK(block, p.count) {
        u64 index = p.indices.ofThread(block, TILE_QUBITS);
        amp own[HELD] = {}, sums[ROWS][GROUPS] = {};
        UNROLLED(k, HELD) if (k * THREADS + threadIdx.x < p.size) own[k] = byParts(p.amps[index ^ p.indices.ofItem(k)]);
        UNROLLED(k, HELD) at(slot ^ p.slots.ofItem(k)) = byParts(own[k]);
        __syncthreads();
        if (!isIdle) {
#pragma unroll 2
            for (u32 column = 0; column < dimension; column++) {
                amp inputs[GROUPS] = {tile[column * pitch + group], tile[column * pitch + group + half]};
                UNROLLED(r, ROWS) {
                    amp element = matrix(firstRow + r, column);
                    UNROLLED(g, GROUPS) sums[r][g] = addProduct(sums[r][g], element, inputs[g]);
                }
            }
        }
        __syncthreads();
        UNROLLED(r, ROWS) UNROLLED(g, GROUPS) tile[(firstRow + r) * pitch + group + g * half] = sums[r][g];
        __syncthreads();
        // A thread reads only the slots that it fills next, so no barrier follows.
        UNROLLED(k, HELD) if (k * THREADS + threadIdx.x < p.size)
            p.amps[index ^ p.indices.ofItem(k)] = at(slot ^ p.slots.ofItem(k));
    }
}

template <int CAPACITY> struct Dense {
    amp elements[CAPACITY];
    Tiles tiles;
};

template <int CAPACITY> DEVICE void dense(const Dense<CAPACITY>& p) {
    amp* elements = reinterpret_cast<amp*>(dynamicShared);
    u32 targets = TILE_QUBITS - p.tiles.groupBits;
    for (u32 i = threadIdx.x; i < 1u << 2 * targets; i += THREADS) elements[i] = p.elements[i];
    multiplyTiles(p.tiles, elements + CAPACITY, [=](u32 row, u32 column) { return elements[(row << targets) + column]; });
}

struct WideDense {
    Matrix matrix;
    Tiles tiles;
};

DEVICE void wideDense(const WideDense& p) { multiplyTiles(p.tiles, reinterpret_cast<amp*>(dynamicShared), p.matrix); }

// For groups too large for a tile. `inputs` is a copy of the amplitudes at `indices`, whose numbers are a row above
// `groupBits` bits of group. A block computes SIDE rows of SIDE groups.
struct Product {
    Matrix matrix;
    amp* amps;
    const amp* inputs;
    u32 targets, groupBits;
    Span indices;
};

constexpr int SIDE = WARP;
static_assert(SIDE * SIDE == ROWS * THREADS);

DEVICE void product(const Product& p) {
    __shared__ amp elements[SIDE][SIDE + 1], inputs[SIDE][SIDE];
    u64 dimension = bit(p.targets), groups = bit(p.groupBits), across = (groups + SIDE - 1) / SIDE;
    u32 lane = threadIdx.x % SIDE, line = threadIdx.x / SIDE * ROWS;
    u32 side = dimension < SIDE ? dimension : SIDE;
    bool isTransposed = p.matrix.rowStride == 1;
    FOR_EACH_BLOCK(block, dimension / side * across) {
        u64 firstRow = block / across * SIDE, group = block % across * SIDE + lane;
        c64 sums[ROWS] = {};
        for (u64 firstColumn = 0; firstColumn < dimension; firstColumn += SIDE) {
            UNROLLED(r, ROWS) {
                u32 row = isTransposed ? lane : line + r, column = isTransposed ? line + r : lane;
                bool isInput = group < groups && line + r < side;
                elements[row][column] = row < side && column < side ? p.matrix(firstRow + row, firstColumn + column) : amp{};
                inputs[line + r][lane] = isInput ? p.inputs[(firstColumn + line + r) * groups + group] : amp{};
            }
            __syncthreads();
            if (group < groups) {
                amp parts[ROWS] = {};
#pragma unroll 8
                for (int column = 0; column < SIDE; column++)
                    UNROLLED(r, ROWS) parts[r] = addProduct(parts[r], elements[line + r][column], inputs[column][lane]);
                UNROLLED(r, ROWS) sums[r] += widen(parts[r]);
            }
            __syncthreads();
        }
        UNROLLED(r, ROWS) if (group < groups && line + r < side)
            p.amps[p.indices.member((firstRow + line + r) * groups + group)] = narrow(sums[r]);
    }
}
