// Moves amplitudes in place. Each block exchanges two tiles, permuting the qubits within them on the way.
#include "walk.cuh"

// Which bit of a tile's number each qubit is.
struct Numbering {
    u8 bits[2 * WARP];
};

// Tile t starts at `starts` and goes to `destinations`. Its element e is offsets(e) further on, waits in shared
// memory at written(e), and is replaced by what waits at read(e). A tile that is smaller than a block repeats.
struct Permutation {
    amp* amps;
    u64 count;
    Numbering starts, destinations;
    Coset offsets, written, read;
};

template <int TILES>
DEVICE void exchange(const Permutation& p, amp (*waiting)[ITEMS * THREADS], const u64* start, u64 offset, u32 written, u32 read) {
    amp own[TILES][ITEMS];
    UNROLLED(h, TILES) UNROLLED(k, ITEMS) own[h][k] = byParts(p.amps[start[h] | (offset ^ p.offsets.ofItem(k))]);
    UNROLLED(h, TILES) UNROLLED(k, ITEMS) waiting[h][written ^ p.written.ofItem(k)] = byParts(own[h][k]);
    __syncthreads();
    UNROLLED(h, TILES) UNROLLED(k, ITEMS) own[h][k] = byParts(waiting[h][read ^ p.read.ofItem(k)]);
    __syncthreads();
    UNROLLED(h, TILES) UNROLLED(k, ITEMS) p.amps[start[TILES - 1 - h] | (offset ^ p.offsets.ofItem(k))] = byParts(own[h][k]);
}

DEVICE void permute(const Permutation& p) {
    __shared__ amp waiting[2][ITEMS * THREADS];
    u32 lane = threadIdx.x % WARP;
    u32 bits[2][2] = {{p.starts.bits[lane], p.starts.bits[lane + WARP]},
                      {p.destinations.bits[lane], p.destinations.bits[lane + WARP]}};
    u64 offset = p.offsets.ofThread(0);
    u32 written = p.written.ofThread(0), read = p.read.ofThread(0);
    FOR_EACH_BLOCK(tile, p.count) {
        u64 start[2] = {};
        UNROLLED(h, 2) UNROLLED(word, 2) start[h] |= u64(__ballot_sync(ALL_LANES, tile >> bits[h][word] & 1)) << WARP * word;
        if (start[1] < start[0]) continue;  // the other tile's block moves both
        if (start[1] == start[0]) exchange<1>(p, waiting, start, offset, written, read);
        else exchange<2>(p, waiting, start, offset, written, read);
    }
}
