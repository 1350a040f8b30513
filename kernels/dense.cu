// Dense matrices on two or more targets. A group is the amplitudes that one product mixes.
#include "walk.cuh"

// Each thread sums this many rows at once.
constexpr int ROWS = 4;

struct StridedMatrix {
    const amp* elements;
    u64 rowStride, columnStride, conjugate;

    DEVICE amp operator()(u64 row, u64 column) const {
        amp element = elements[row * rowStride + column * columnStride];
        return conjugate ? conj(element) : element;
    }
};

// A tile is whole groups, as many as fit: it spans the targets and the qubits in `near`. Its element e, of `size`, is
// offsets(e) from its start, and its place in shared memory is slots(e): a row number above a group number.
struct GroupTiles {
    Site at;
    u64 count, near;
    u32 size;
    Coset offsets, slots;

    DEVICE u64 start(u64 tile) const {
        Pattern controls = at.selected();
        u64 fixed = controls.mask | at.targets.mask() | near;
        // Most of those are the lowest qubits, which one shift passes.
        int lowest = __popcll(fixed & ~(fixed + 1)) % 64;
        return insertZeros(tile, fixed >> lowest) << lowest | controls.value;
    }
};

constexpr int GROUPS = 2, HELD = ROWS * GROUPS;
static_assert(HELD * THREADS == 1 << TILE_QUBITS);

template <bool IS_WIDE, class Elements> DEVICE void multiplyTiles(const GroupTiles& p, amp* tile, Elements matrix) {
    u32 groupBits = TILE_QUBITS - p.at.targets.len;
    // Rows are padded by one, so that low targets do not send a warp to one bank.
    auto at = [&](u32 slot) -> amp& { return tile[slot + (slot >> groupBits)]; };
    u32 half = 1 << (groupBits - 1), group = threadIdx.x % half, firstRow = threadIdx.x / half * ROWS;
    u32 pitch = 2 * half + 1, dimension = 1 << p.at.targets.len;
    bool isIdle = group * dimension >= p.size;
    FOR_EACH_BLOCK(block, p.count) {
        // No register is free to keep these between tiles. A zero that seems to vary stops the compiler from trying.
        // With a wide matrix, working out the slot again would instead cost a register in the inner loop.
        u64 zero = block >> 63, index = p.start(block) | p.offsets.ofThread(zero);
        u32 slot = p.slots.ofThread(IS_WIDE ? 0 : zero);
        amp own[HELD] = {}, sums[ROWS][GROUPS] = {};
        UNROLLED(k, HELD) if (k * THREADS + threadIdx.x < p.size) own[k] = byParts(p.at.amps[index ^ p.offsets.ofItem(k)]);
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
            p.at.amps[index ^ p.offsets.ofItem(k)] = at(slot ^ p.slots.ofItem(k));
    }
}

template <int CAPACITY> struct Dense {
    GroupTiles tiles;
    amp elements[CAPACITY];
};

template <int CAPACITY> DEVICE void dense(const Dense<CAPACITY>& p) {
    amp* elements = reinterpret_cast<amp*>(dynamicShared);
    u32 targets = p.tiles.at.targets.len;
    for (u32 i = threadIdx.x; i < 1u << 2 * targets; i += THREADS) elements[i] = p.elements[i];
    multiplyTiles<false>(p.tiles, elements + CAPACITY, [=](u32 row, u32 column) { return elements[(row << targets) + column]; });
}

struct WideDense {
    GroupTiles tiles;
    StridedMatrix matrix;
};

DEVICE void wideDense(const WideDense& p) { multiplyTiles<true>(p.tiles, reinterpret_cast<amp*>(dynamicShared), p.matrix); }

// For groups too large for a tile. `inputs` is a copy of 2^groupBits groups from `firstGroup` on, with a row number above
// a group number. A block computes SIDE rows of SIDE groups.
struct Product {
    Site at;
    StridedMatrix matrix;
    const amp* inputs;
    u64 firstGroup, groupBits;
};

constexpr int SIDE = WARP;
static_assert(SIDE * SIDE == ROWS * THREADS);

DEVICE void product(const Product& p) {
    __shared__ amp elements[SIDE][SIDE + 1], inputs[SIDE][SIDE];
    u64 dimension = bit(p.at.targets.len), groups = bit(p.groupBits), across = (groups + SIDE - 1) / SIDE;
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
        Pattern controls = p.at.selected();
        u64 start = insertZeros(p.firstGroup + group, controls.mask | p.at.targets.mask()) | controls.value;
        UNROLLED(r, ROWS) if (group < groups && line + r < side)
            p.at.amps[start | p.at.targets.scatter(firstRow + line + r)] = narrow(sums[r]);
    }
}
