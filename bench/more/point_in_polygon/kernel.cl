// Positive if p is left of the line from a to b. Exact: the products cannot overflow.
long side_of(int2 a, int2 b, int2 p)
{
    return (long)(b.x - a.x) * (p.y - a.y) - (long)(b.y - a.y) * (p.x - a.x);
}

int winding_number(__global const int2 *ring, int corners, int2 p)
{
    int winding = 0;
    int2 a = ring[corners - 1];
    for (int i = 0; i < corners; i++) {
        int2 b = ring[i];
        if (a.y <= p.y && b.y > p.y && side_of(a, b, p) > 0)
            winding++;
        else if (a.y > p.y && b.y <= p.y && side_of(a, b, p) < 0)
            winding--;
        a = b;
    }
    return winding;
}

// Vertices are relative to their polygon's origin, within a square of side extent.
__kernel void point_in_polygon(__global const int2 *points, __global const int2 *origin,
                               __global const int *first_vertex, __global const int2 *vertices,
                               __global int *owner, int extent, int polygons, uint count)
{
    const size_t i = get_global_id(0);
    if (i >= count)
        return;

    const int2 point = points[i];
    int found = -1;
    for (int k = 0; k < polygons && found < 0; k++) {
        int2 p = point - origin[k];
        if (any(p < 0) || any(p >= extent))
            continue;
        int first = first_vertex[k];
        if (winding_number(vertices + first, first_vertex[k + 1] - first, p) != 0)
            found = k;
    }
    owner[i] = found;
}
