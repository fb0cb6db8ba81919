// The source of version1.bin, which stands for the binaries that users have
// stored. That file is never made again.
typedef struct { int scale; char bias; } line;
constant int primes[] = {2, 3, 5, 7};

__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void k(global int *p, line l)
{
    local float table[4];
    size_t i = get_local_id(0);
    table[i] = sqrt((float)p[i]) * 2 + primes[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_xchg(&p[i], convert_int_rte(table[3 - i]) * l.scale + l.bias);
}
