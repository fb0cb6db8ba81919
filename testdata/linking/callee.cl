// With caller.cl: values of each kind that the x86-64 C ABI passes in its own way.
typedef struct { char a, b, c; } tiny;
typedef struct { float x, y, z; } point;
typedef struct { global int *p; int n; } span;
typedef struct { double d; long l; } pair;
typedef struct { int v[5]; } big;

#ifdef DECLARE
#define BODY(...) ;
#else
#define BODY(...) { __VA_ARGS__ }
#endif

tiny turn(tiny t) BODY(return (tiny){t.c, t.a, t.b};)
point scale(int k, point p, short2 by) BODY(return (point){p.x * k, p.y * by.x, p.z * by.y};)
void fill(span s, char3 c) BODY(s.p[s.n] = c.x + 10 * c.y + 100 * c.z;)
pair swap(pair p, float2 f) BODY(return (pair){p.l + f.x, p.d + f.y};)
big reverse(big b, float8 f) BODY(b.v[0] = b.v[4] + f.s7; return b;)
short3 spread(uchar2 u) BODY(return (short3)(u.x, u.y, -1);)
__attribute__((overloadable)) int first(local int *p, constant int *q) BODY(return *p + *q;)
