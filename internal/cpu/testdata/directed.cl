// Each kernel is run on grids of many shapes, with every recipe, and must give what the
// interpreter does. in is random; out starts as zeros. Both have ROW words for each
// work-item, and n is the number of work-items.

#define ROW 48
#define KERNEL(name) kernel void name(global const uint *in, global uint *out, int n)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

#define ID ((int)get_global_linear_id())
#define LID ((int)get_local_linear_id())
#define SIZE ((int)(get_local_size(0) * get_local_size(1) * get_local_size(2)))
#define MAX_SIZE 128

KERNEL(ids) {
    for (int d = 0; d < 3; d++)
        out[ID * 3 + d] = get_global_id(d) + 1000 * get_global_size(d) + 100000 * get_global_offset(d);
}

// A stride holds only until its type wraps.
KERNEL(wrapping_indices) {
    uchar small = ID * 3 + 250;
    uint before = ID - 5;
    long wide = (int)get_global_id(0);
    out[ID] = in[small] + in[200 + (char)(ID + 120)] + (wide >> 31) + ((ulong)before >> 29);
    if (before < 40)
        out[n + ID] = in[before] + (in + 50)[-(long)before] + in[(ID * 0x10000001u) & 255];
}

KERNEL(chosen_pointers) {
    local uint shared[MAX_SIZE];
    uint own[3] = {1, 2, 3};
    shared[LID] = 7;
    uint *p = in[ID] % 3 == 0 ? (uint *)&own[in[ID] / 4 % 3] : in[ID] % 3 == 1 ? (uint *)&shared[LID] : (uint *)&out[n + ID];
    SYNC;
    *p += in[ID + 1];
    SYNC;
    out[ID] = own[0] + own[1] * own[2] + shared[SIZE - 1 - LID];
}

// Values that are uniform inside a loop, and are read after lanes have left at different times.
KERNEL(leave_loops) {
    uint i, j = 0, seen = 0;
    for (i = 0; i < 6; i++) {
        for (j = 0; j < 5; j++) {
            seen = in[i * 5 + j];
            uint x = in[ID] >> (i + j);
            if (x % 11 == 0)
                goto done;
            if (x % 13 == 0)
                return;
            if (x % 5 == get_global_id(1) % 5)
                break;
        }
    }
done:
    out[ID] = seen + 100 * i + j;
}

KERNEL(divide_where_active) {
    int d = (int)(in[ID] % 4) - 1;
    long x = in[ID] & 8 ? LONG_MIN : in[ID];
    if (d > 0)
        out[ID] = x / d + INT_MIN % d;
    else if (n < 0)
        out[ID] = 7 / (n - (int)get_global_size(0));
}

KERNEL(tree) {
    local uint sums[MAX_SIZE];
    uint mine = sums[LID] = in[ID];
    for (int left = SIZE; left > 1; left = (left + 1) / 2) {
        SYNC;
        if (LID < left / 2)
            sums[LID] += sums[LID + (left + 1) / 2];
    }
    SYNC;
    out[ID] = sums[0] - mine;
}

// A tile loop may end after the first work-items only if the others have nothing to do.
KERNEL(first_and_others) {
    local uint shared[MAX_SIZE];
    uint kept = in[ID];
    shared[LID] = 1;
    SYNC;
    if (get_local_id(0) < 3)
        kept += shared[LID] = in[ID + 1];
    SYNC;
    if (get_local_id(0) <= in[0] % 40)
        shared[LID] += 5;
    else
        kept ^= shared[LID];
    SYNC;
    if (get_local_id(1) < 1)
        shared[LID] *= 3;
    SYNC;
    out[ID] = kept + shared[SIZE - 1 - LID];
}

// The whole group agrees on the barriers, but the compiler cannot know.
KERNEL(until_settled) {
    local uint values[MAX_SIZE];
    volatile local int changed;
    uint rounds = 0, history[4] = {0};
    values[LID] = in[ID] % 50;
    do {
        SYNC;
        if (LID == 0)
            changed = 0;
        uint next = values[(LID + 1) % SIZE];
        SYNC;
        if (next > values[LID] + 9) {
            history[next % 4] += rounds;
            values[LID] = next - 9;
            atomic_or(&changed, 1);
        }
        rounds++;
        SYNC;
    } while (changed);
    out[ID] = values[LID] + 100 * rounds + 10000 * history[in[ID] % 4];
}

KERNEL(grid_stride_in_sub_groups) {
    uint sum = 0, counts[4] = {0};
    for (size_t i = get_global_id(0) - get_global_offset(0); i < 4 * n; i += get_global_size(0))
        sum += counts[in[i] % 4] += in[i + ID];
    out[ID] = sub_group_scan_inclusive_add(sum) + work_group_reduce_max(sum);
}

KERNEL(grid_stride) {
    uint sum = 0, i;
    for (i = get_global_id(0); i < 150; i += get_global_size(0)) {
        if (in[i % n] % 9 == 0)
            break;
        sum += in[(i + ID) % n];
    }
    out[ID] = sum + i;
}

KERNEL(row_walk) {
    uint sum = 0, last = 0;
    for (int k = in[0] % 3; k < ROW - n % 7; k++) {
        sum = sum * 3 + last;
        last = in[ID * ROW + k];
    }
    out[ID] = sum ^ last;
}

KERNEL(row_walk_in_sub_groups) {
    uint sum = 0;
    for (int k = 0; k < ROW - n % 7; k++)
        sum = sum * 3 + in[ID * ROW + k];
    out[ID] = sub_group_reduce_add(sum) + get_sub_group_id();
}

KERNEL(records) {
    global const ulong *wide = (global const ulong *)in;
    int far = in[ID] % n;
    uint a = in[ID * 5] + in[ID * 5 + 3], b = in[far * 7 + 2] - in[far * 7] + in[far * 7 + 5];
    ulong c = wide[ID * 3 + 2] ^ wide[ID * 3] ^ wide[far * 3] + wide[far * 3 + 1] + wide[far * 3 + 2];
    out[ID * 6 + 1] = a;
    if (a % 3) {
        out[ID * 6 + 4] = b;
        out[ID * 6 + 2] = n;
        out[ID * 6 + 5] = c >> 20;
    }
    if (b % 3)
        vstore3((ulong3)(c, ID, a), ID, (global ulong *)(out + 6 * n));
}

KERNEL(backwards_and_clamped) {
    global const ulong *wide = (global const ulong *)in;
    if (in[ID] % 4)
        out[n - 1 - ID] = in[n - ID] + in[clamp(ID - 3, 0, n - 1)] + in[(ID + 5) % n] + (wide[n - ID] >> 9) + in[ID ^ 1];
}

KERNEL(narrow_types) {
    global const char *bytes = (global const char *)in;
    global const ushort *shorts = (global const ushort *)in;
    char c = bytes[in[ID] % n];
    ushort s = shorts[n - ID];
    for (int i = 0; i < (c & 3); i++)
        s = s * 3 + bytes[ID + i];
    if (c & 4)
        ((global char *)out)[n - 1 - ID] = s;
    if (c & 8)
        ((global short *)out)[n + ID] = c;
    ((global long *)out)[n + ID] = (long)c * s + (uchar)ID;
    vstore_half((float)c, 3 * ID, (global half *)(out + 4 * n));
}

// A Go program may pass bytes that start anywhere.
KERNEL(misaligned_shorts) {
    global const ushort *odd = (global const ushort *)((global const char *)in + 1);
    out[ID] = odd[in[ID] % n] + odd[ID * 3];
}

KERNEL(private_arrays) {
    uchar bytes[5];
    ulong longs[3];
    union { uint words[4]; ushort halves[8]; } mixed;
    for (int i = 0; i < 5 + n % 1; i++)
        bytes[i] = longs[i % 3] = mixed.words[i % 4] = in[ID + i];
    SYNC;
    uint x = in[ID];
    if (x & 1)
        bytes[x % 5] += mixed.halves[x % 8];
    longs[x % 3] <<= 20;
    SYNC;
    out[ID] = bytes[n % 5] + bytes[x / 8 % 5] + (longs[x / 4 % 3] >> 10);
}

KERNEL(counters) {
    local uint tickets;
    if (LID == 0)
        tickets = 0;
    SYNC;
    if (in[ID] % 3)
        atomic_add(&out[0], atomic_add(&tickets, 2));
    atomic_inc(&out[1]);
    atomic_max(&out[2 + in[ID] % 4], in[ID]);
    atomic_sub(&out[6 + get_global_id(1) % 4], 3);
}

KERNEL(wide_and_float_atomics) {
    atomic_fetch_add((global atomic_ulong *)out + in[ID] % 3, (ulong)in[ID] << 8);
    atomic_fetch_add((global atomic_float *)out + 8, (float)(in[ID] % 8));
    uint expected = 0;
    while (!atomic_compare_exchange_weak((global atomic_uint *)out + 9, &expected, expected + ID))
        ;
}

KERNEL(lock_free) {
    uint old = 0, assumed;
    do {
        assumed = old;
        old = atomic_cmpxchg(out, assumed, assumed + in[ID]);
    } while (old != assumed);
}

KERNEL(spin_lock) {
    while (atomic_cmpxchg(out, 0, 1) != 0)
        ;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[1] += in[ID];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(out, 0);
}

// It retries like lock_free, but also for as long as another work-item holds the bit.
KERNEL(lock_in_a_word) {
    uint old = 0, assumed;
    do {
        assumed = old;
        old = atomic_cmpxchg(out, assumed, assumed | 1);
    } while (old != assumed || (old & 1));
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[1] += in[ID];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(out);
}

// The lock is taken in an inner loop, and waited for in the outer one.
KERNEL(lock_in_two_loops) {
    uint old = 0, assumed;
    do {
        do {
            assumed = old;
            old = atomic_cmpxchg(out, assumed, assumed | 1);
        } while (old != assumed);
    } while (old & 1);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[1] += in[ID];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(out);
}

// Indices with a pattern but no stride, of each width, with all lanes and with some.
#define PATTERNS(T) \
    KERNEL(patterns_##T) { \
        global const T *from = (global const T *)in; \
        global T *to = (global T *)out; \
        int id = get_local_id(0) + 128 * (get_group_id(0) + get_global_id(1) * get_num_groups(0)) % (2 * n); \
        T sum = from[id / 4] + 3 * from[id ^ 1] + 5 * from[(id & 7) + n / 8 * (id >> 3 & 3)] + 7 * from[id * 3 + 2] + 11 * from[id * 3]; \
        for (int i = id; i < id + 48; i += 16) \
            sum = sum * 13 + from[(i >> 2) * 8 + (i & 1)] + from[(i ^ i >> 2) + 1] + from[n + 31 - (i & 15) * 2]; \
        if (in[ID] % 32) \
            sum += from[id / 2 * 5] + from[id / 2 * 5 + 1] + from[id / 2 * 5 + 3]; \
        to[3 * ID] = sum; \
        to[3 * ID + 2] = ~sum; \
        if (in[ID] % 16) \
            to[3 * ID + 1] = 1; \
    } \
    KERNEL(butterflies_##T) { \
        local T data[4 * MAX_SIZE]; \
        for (int i = LID; i < 4 * MAX_SIZE; i += SIZE) \
            data[i] = in[i % n]; \
        _Pragma("unroll") for (int p = 1; p < 32; p *= 2) { \
            int j = 2 * LID - (LID & (p - 1)); \
            SYNC; \
            T u = data[j], v = data[j + p]; \
            data[j] = u + v; \
            data[j + p] = u - 3 * v; \
        } \
        SYNC; \
        out[ID] = data[LID] + data[(LID ^ 5) + 16] * 7; \
    }
PATTERNS(uchar)
PATTERNS(ushort)
PATTERNS(uint)
PATTERNS(ulong)

// Checks that move out of their loops, whose counters go both ways and end in each way.
KERNEL(counted_rows) {
    global const uint *row = in + in[ID] % n * 40;
    int length = in[ID + 1] % 9, first = in[ID + 2] % 4;
    uint sum = 0;
    for (int i = first; i < length; i++)
        sum = sum * 3 + row[i] + row[3 * i + 1] + row[40 - i];
    for (long i = length; i >= first; i -= 2)
        sum = sum * 5 + row[i];
    for (uint i = 0; i != length && row[i] % 8; i++)
        sum += row[first];
    for (global const uint *p = row + first; length > 0; length -= 3)
        sum = sum * 7 + *p++;
    // This one could leave the buffer, but never does.
    for (int i = 0; i < INT_MAX - first && i + row[i] % 4 < 5; i++)
        sum++;
    out[ID] = sum;
}

KERNEL(scattered_pairs) {
    uint at = in[ID] % (40 * n);
    out[ID] = in[at] - 3 * in[at + 1];
    if (at % 4)
        out[n + ID] = as_uint(((global const float2 *)in)[at / 2].y) ^ as_uint(((global const float2 *)in)[at / 2].x) >> 1;
}

// Loops whose ends move together, also where they wrap round.
KERNEL(sliding_windows) {
    int r = n % 3, at = ID + 2, edge = INT_MAX - ID % 8;
    uint sum = 0, top = UINT_MAX - ID % 8;
    for (int i = at - r; i <= at + r; i++)
        sum = sum * 3 + in[i];
    for (int i = 4 * at; 4 * (at + 2) > i && in[i] % 16; i += 3)
        sum = sum * 5 + i;
    for (long i = at; i != at + (long)r; i++)
        sum = sum * 7 + in[i];
    for (uint i = top; i < top + 4; i += 2)
        sum = sum * 9 + i;
    for (int i = edge; i < (int)((uint)edge + 3); i++)
        sum = sum * 11 + i;
    for (uint i = top; i < top + r - 1 && i - top < 5; i++)
        sum = sum * 13 + i;
    uint i = top;
    do
        sum = sum * 15 + i;
    while (++i < top + 3);
    out[ID] = sum + i;
}

// Pointers that walk, with and without a counter beside them.
KERNEL(walking_pointers) {
    global const uint *row = in + ID * ROW, *end = row + n % 7;
    uint sum = 0;
    for (global const uint *p = row; p < end; p++)
        sum = sum * 3 + *p;
    for (global const uint *p = end, *q = row + 9; p != row; q += 2)
        sum = sum * 5 + *--p + *q;
    for (global const uint *p = row + 20; p >= end + 1 && *p % 8; p -= 3)
        sum = sum * 7 + *p;
    global const uchar *byte = (global const uchar *)row + 1;
    for (uint i = 0; i < row[0] % 5; i++, byte += 3)
        sum = sum * 9 + *byte;
    for (global const uint *p = row; (global const uchar *)p <= byte; p++)
        sum++;
    out[ID] = sum + (byte - (global const uchar *)row);
}

// Tables that are permuted in registers, of each size and kind of memory.
constant ushort squares[40] = {[1] = 1, 4, 9, 16, 25, 36, [31] = 961, [39] = 1521};

KERNEL(small_tables) {
    local float floats[256];
    for (int i = LID; i < 256; i += SIZE)
        floats[i] = in[i] % 1000;
    SYNC;
    uint x = in[ID], sum = squares[x & 31] + squares[8 + (x >> 27)] + floats[x >> 8 & 255] + floats[n % 9 + x % 21];
    global const uchar *bytes = (global const uchar *)in + n % 5;
    sum = sum * 3 + bytes[x & 255] + bytes[300 + (char)x] + ((global const short *)in)[2 * (x & 7) + 1];
    if (x % 16 == 0)
        sum += in[ROW * n - 4 + (x >> 4 & 3)] + in[ROW * n - 1 - (x >> 30)];
    for (int i = 0; i < n % 4; i++)
        sum = sum * 5 + ((global const uint2 *)in)[i * 40 + (sum & 15)].y;
    out[ID] = sum;
}

// Rows of bytes and shorts, which are loaded a word at a time.
KERNEL(narrow_rows) {
    global const char *bytes = (global const char *)(in + ID * ROW) + n % 4;
    global const ushort *shorts = (global const ushort *)(in + in[ID] % n * ROW);
    uint sum = bytes[7] - bytes[5] * bytes[4] + bytes[6] * bytes[8];
    for (int i = 0; i < 70 + n % 32; i++)
        sum = sum * 3 + bytes[i];
    for (int i = 1; i < 40 + n % 8; i++)
        sum = sum * 5 + shorts[i] * shorts[i - 1];
    global uchar *own = (global uchar *)(out + ID * ROW);
    sum += own[0] + own[1];
    own[n % 4] = 7;
    out[ID * ROW + 1] = sum + own[2] + own[3];
}

KERNEL(torus) {
    int x = get_global_id(0) - get_global_offset(0), width = get_global_size(0);
    out[ID] = in[(x + width - 1) % width] + 3 * in[(x + width + 2) % width] + 5 * in[(ID + 190) % 100] + 7 * in[(ID * 2u) % 67];
}

// The parts of a table's index are needed in later regions than their sum.
KERNEL(tables_across_regions) {
    local uint table[256];
    int near = (in[ID] & 15) + n, far = (in[ID + 1] & 15) + in[0] % 8 * 16;
    uint sum = 0;
    for (int i = ID; i < 3 * n; i += get_global_size(0))
        sum += in[i] * in[near];
    for (int round = 0; round <= n % 3; round++) {
        for (int i = LID; i < 256; i += SIZE)
            table[i] = in[i + round];
        SYNC;
        sum = sum * 3 + table[far];
        SYNC;
    }
    out[ID] = sum + in[near + 1];
}

// An address drops the high bits of an index, and so must a comparison of two.
KERNEL(tagged_ends) {
    ulong tagged = (ulong)in[ID] << 62 | in[ID + 1] % 7;
    global const uint *end = (global const uint *)((global const char *)in + (tagged << 2));
    uint sum = 0;
    for (global const uint *p = in; p < end; p++)
        sum = sum * 3 + *p;
    for (global const uint *p = in + 9, *q = in; p > end && q != p; p--, q++)
        sum = sum * 5 + *p - *q;
    global const uint *p = in;
    for (ulong i = 0; i < 20 + n % 9; i++, p++)
        if (i % 3 == 0 && p <= in + i * 0x5555555555555556 + 5)
            sum = sum * 7 + *p;
    out[ID] = sum;
}

// A row of work-items that is cut into teams, each with loops and barriers of its own.
KERNEL(teams) {
    local uint sums[MAX_SIZE];
    int team = LID / 16, lane = LID % 16, first = ID & ~15;
    uint sum = get_local_id(1) + (ID + 32) / 48 + (LID + 8) / 16;
    for (int i = lane; i < 20 + in[first] % 30; i += 16)
        sum = sum * 3 + in[ID / 32 * ROW + i] + (i >> 4) + (ID & 47);
    for (int i = LID; i < 200; i += 32)
        sum = sum * 5 + in[i / 32] + in[i % 64];
    sums[LID] = sum;
    for (int distance = 8; distance > 0; distance /= 2) {
        SYNC;
        if (lane < distance && LID + distance < SIZE)
            sums[LID] += sums[LID + distance];
    }
    SYNC;
    out[ID] = sums[16 * team] + sum;
}

// The difference of two values with one stride is the same for all, but only in the same iteration.
KERNEL(lags) {
    int i = LID, lag = 0;
    uint sum = 0;
    for (; i < 70 + n % 5 && in[i] % 32; i++, lag = i - LID)
        sum = sum * 3 + in[i] * in[i - LID];
    int start = ID - LID;
    SYNC;
    out[ID] = sum + in[lag] + in[i - LID] + start;
}
