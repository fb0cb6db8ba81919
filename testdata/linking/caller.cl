// It follows the declarations of callee.cl.
constant int seven = 7;

kernel void test(global int *rows) {
    local int tile[4];
    int i = get_global_id(0);
    global int *out = rows + 64 * i;
    tiny t = turn((tiny){1, 2, i});
    point p = scale(i, (point){1, 2, 3}, (short2)(4, -5));
    pair q = swap((pair){2.5, i}, (float2)(0.5f, 1.5f));
    big before = {{1, 2, 3, 4, i}}, after = reverse(before, (float8)(0, 1, 2, 3, 4, 5, 6, 70));
    short3 s = spread((uchar2)(200, i));
    tile[i] = i;
    out[0] = t.a + 10 * t.b + 100 * t.c;
    out[1] = p.x + 10 * p.y + 1000 * p.z;
    fill((span){out, 2}, (char3)(i, 2, 3));
    out[3] = 2 * q.d + 100 * q.l;
    out[4] = before.v[0] + 10 * after.v[0] + 1000 * after.v[3];
    out[5] = s.x + 1000 * s.y + 10000 * s.z;
    out[6] = first(tile + i, &seven);
}
