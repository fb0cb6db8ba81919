// The parts of atomics and asynchronous copies that need control flow.

#pragma for uint ulong

void store_if_changed(SPACE T *p, T expected, T found) {
    if (found != expected)
        *p = found;
}

#pragma for uchar ushort uint ulong

#define group_size() (get_local_size(0) * get_local_size(1) * get_local_size(2))

void copy_to_local(local V *to, const global V *from, ulong count, ulong stride) {
    for (ulong i = get_local_linear_id(); i < count; i += group_size())
        to[i] = from[i * stride];
}

void copy_from_local(global V *to, const local V *from, ulong count, ulong stride) {
    for (ulong i = get_local_linear_id(); i < count; i += group_size())
        to[i * stride] = from[i];
}
