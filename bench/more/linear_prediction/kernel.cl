#define MAX_FRAME 512
#define MAX_ORDER 31

// A group of MAX_ORDER + 1 work-items analyses one frame. Frames start hop samples apart.
__kernel void linear_prediction(__global const short *samples, __constant float *window,
                                __global float *coefficients, __global float *gain,
                                int frame_length, int hop, int order, float emphasis)
{
    __local float frame[MAX_FRAME], correlation[MAX_ORDER + 1], a[MAX_ORDER + 1];
    const int t = get_local_id(0), id = get_group_id(0);
    samples += id * hop;

    for (int i = t; i < frame_length; i += get_local_size(0)) {
        float before = i > 0 ? samples[i - 1] : 0.0f;
        frame[i] = (samples[i] - emphasis * before) * window[i] / 32768.0f;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (t <= order) {
        float sum = 0.0f;
        for (int i = t; i < frame_length; i++)
            sum += frame[i] * frame[i - t];
        correlation[t] = sum;
        a[t] = 0.0f;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Levinson-Durbin. The noise floor keeps silent frames from dividing by zero.
    float error = correlation[0] * 1.0001f + 1e-9f;
    for (int m = 1; m <= order; m++) {
        float residual = correlation[m];
        for (int j = 1; j < m; j++)
            residual -= a[j] * correlation[m - j];
        float reflection = residual / error;
        float updated = t > 0 && t < m ? a[t] - reflection * a[m - t] : reflection;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t > 0 && t <= m)
            a[t] = updated;
        error *= 1.0f - reflection * reflection;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (t < order)
        coefficients[id * order + t] = a[t + 1];
    if (t == 0)
        gain[id] = sqrt(error / frame_length);
}
