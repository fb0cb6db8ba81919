// The parts of atomics, asynchronous copies and printf that need control flow.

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

#pragma for char

ulong string_length(const SPACE T *s, int wanted) {
    ulong n = 0;
    if (wanted && s)
#pragma unroll 1
        while (s[n])
            n++;
    return n;
}

void copy_string(const SPACE T *from, global T *to, ulong n) {
#pragma unroll 1
    for (ulong i = 0; i < n; i++)
        to[i] = from[i];
}

// Whether printf takes an argument with %s. What else a pointer leads to must not be read.
int takes_string(const SPACE T *format, int argument) {
    bool open = false;
#pragma unroll 1
    for (int c; (c = *format); format++) {
        bool number = (c >= '0') & (c <= '9') | (c == '.') | (c == '*') | (c == 'v');
        bool flag = (c == '-') | (c == '+') | (c == ' ') | (c == '#');
        bool length = (c == 'h') | (c == 'l') | (c == 'z') | (c == 'j') | (c == 't') | (c == 'L');
        bool verb = open & !(number | flag | length | (c == '%'));
        if (verb & (argument == 0))
            return c == 's';
        argument -= verb | open & (c == '*');
        open = (open & !verb) ^ (c == '%');
    }
    return false;
}
