#define SPECIES 4
#define REACTIONS 8

// Species: the free gene, its messenger, the protein and the dimer that represses the gene.
__constant int change[REACTIONS][SPECIES] = {
    {0, 1, 0, 0},  {0, 0, 1, 0},  {0, -1, 0, 0},  {0, 0, -1, 0},
    {0, 0, -2, 1}, {0, 0, 2, -1}, {-1, 0, 0, -1}, {1, 0, 0, 1},
};

// Never 0, so its logarithm is finite.
static float uniform(uint *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) * 0x1p-24f;
}

__kernel void gillespie(__global const uint *seeds, __constant float *rate, __global int *counts,
                        __global int *events, int cells, int copies, float duration)
{
    const int cell = get_global_id(0);
    if (cell >= cells)
        return;

    uint state = seeds[cell];
    int x[SPECIES] = {copies, 0, 0, 0};
    int fired = 0;
    for (float t = 0.0f;; fired++) {
        const float propensity[REACTIONS] = {
            rate[0] * x[0], rate[1] * x[1], rate[2] * x[1], rate[3] * x[2],
            rate[4] * x[2] * (x[2] - 1) * 0.5f, rate[5] * x[3], rate[6] * x[0] * x[3], rate[7] * (copies - x[0]),
        };
        float total = 0.0f;
        for (int r = 0; r < REACTIONS; r++)
            total += propensity[r];
        t -= log(uniform(&state)) / total;
        if (t > duration)
            break;

        float pick = uniform(&state) * total;
        int r = 0;
        while (r < REACTIONS - 1 && pick > propensity[r])
            pick -= propensity[r++];
        // Rounding can carry the search on to a reaction that cannot fire.
        if (propensity[r] > 0.0f)
            for (int s = 0; s < SPECIES; s++)
                x[s] += change[r][s];
    }

    for (int s = 0; s < SPECIES; s++)
        counts[s * cells + cell] = x[s];
    events[cell] = fired;
}
