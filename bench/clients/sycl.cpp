// Times kernels of the kinds in cmd/libweft/testdata/sycl on large inputs, and a walk
// along linked lists. Prints a name and a median in milliseconds for each.
#include <sycl/sycl.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

using sycl::memory_order, sycl::memory_scope;
using space = sycl::access::address_space;
template <class T, memory_scope S, space A = space::generic_space>
using relaxed = sycl::atomic_ref<T, memory_order::relaxed, S, A>;

constexpr size_t n = 1 << 22, group = 64;
sycl::queue q;

// measure times submit, whose first run must make isRight true.
void measure(const char *name, auto submit, auto isRight) {
  using clock = std::chrono::steady_clock;
  q.submit(submit).wait_and_throw();
  if (!isRight()) {
    std::fprintf(stderr, "%s: wrong result\n", name);
    std::exit(1);
  }
  std::vector<double> times;
  for (auto began = clock::now(); times.size() < 4 || clock::now() - began < std::chrono::milliseconds(500);) {
    auto start = clock::now();
    q.submit(submit).wait_and_throw();
    times.push_back(std::chrono::duration<double, std::milli>(clock::now() - start).count());
  }
  std::sort(times.begin() + times.size() / 2, times.end());
  std::printf("sycl/%s %.3f\n", name, times[times.size() * 3 / 4]);
}

void add(const std::vector<unsigned> &keys) {
  unsigned *a = sycl::malloc_shared<unsigned>(n, q), *b = sycl::malloc_shared<unsigned>(n, q), *c = sycl::malloc_shared<unsigned>(n, q);
  for (size_t i = 0; i < n; i++) a[i] = keys[i], b[i] = i, c[i] = 1;
  measure(
      "usm_vadd", [&](sycl::handler &h) { h.parallel_for(n - 3, [=](sycl::id<1> i) { c[i] += a[i] + b[i]; }); },
      [&] { return c[n - 4] == keys[n - 4] + n - 3 && c[n - 3] == 1; });
}

void count(const std::vector<unsigned> &keys, sycl::buffer<unsigned> &data) {
  constexpr size_t bins = 100;
  std::vector<unsigned> zeros(bins);
  sycl::buffer counts(zeros);
  measure(
      "groupby_count",
      [&](sycl::handler &h) {
        sycl::accessor in(data, h, sycl::read_only);
        sycl::accessor out(counts, h);
        sycl::local_accessor<unsigned> part(bins, h);
        h.parallel_for(sycl::nd_range<1>(24 * group, group), [=](sycl::nd_item<1> it) {
          for (size_t b = it.get_local_id(0); b < bins; b += group) part[b] = 0;
          sycl::group_barrier(it.get_group());
          for (size_t i = it.get_global_id(0); i < n; i += it.get_global_range(0))
            relaxed<unsigned, memory_scope::work_group, space::local_space>(part[in[i]])++;
          sycl::group_barrier(it.get_group());
          for (size_t b = it.get_local_id(0); b < bins; b += group)
            relaxed<unsigned, memory_scope::device, space::global_space>(out[b]) += part[b];
        });
      },
      [&] { return sycl::host_accessor(counts)[7] == std::count(keys.begin(), keys.end(), 7); });
}

void reduce(const std::vector<unsigned> &keys, sycl::buffer<unsigned> &data) {
  long long sum = 0, want = std::accumulate(keys.begin(), keys.end(), 0LL);
  unsigned most = 0;
  float ones = 0;
  sycl::buffer<long long> sums(&sum, 1);
  sycl::buffer<unsigned> maxima(&most, 1);
  sycl::buffer<float> floats(&ones, 1);
  measure(
      "reduction_range",
      [&](sycl::handler &h) {
        sycl::accessor in(data, h, sycl::read_only);
        h.parallel_for(n, sycl::reduction(sums, h, sycl::plus<long long>()), sycl::reduction(maxima, h, sycl::maximum<unsigned>()),
                       [=](sycl::id<1> i, auto &s, auto &m) { s += (long long)in[i], m.combine(in[i]); });
      },
      [&] { return sycl::host_accessor(sums)[0] == want && sycl::host_accessor(maxima)[0] == 99; });
  measure(
      "reduction_groups",
      [&](sycl::handler &h) {
        sycl::accessor in(data, h, sycl::read_only);
        h.parallel_for(sycl::nd_range<1>(n, group), sycl::reduction(floats, h, sycl::plus<float>()),
                       [=](sycl::nd_item<1> it, auto &s) { s += float(in[it.get_global_id(0)] < 100); });
      },
      [&] { return sycl::host_accessor(floats)[0] == n; });
}

void cooperate(const std::vector<unsigned> &keys, sycl::buffer<unsigned> &data) {
  struct Row {
    unsigned scan, next;
  };
  unsigned total = 0;
  sycl::buffer<unsigned> totals(&total, 1);
  sycl::buffer<Row> rows(n);
  measure(
      "subgroup_atomics",
      [&](sycl::handler &h) {
        sycl::accessor in(data, h, sycl::read_only);
        sycl::accessor out(rows, h, sycl::write_only, sycl::no_init);
        sycl::accessor all(totals, h);
        h.parallel_for(sycl::nd_range<1>(n, group), [=](sycl::nd_item<1> it) {
          auto sg = it.get_sub_group();
          unsigned x = in[it.get_global_id(0)], sum = sycl::reduce_over_group(sg, x, sycl::plus<>());
          out[it.get_global_id(0)] = {sycl::exclusive_scan_over_group(sg, x, sycl::plus<>()),
                                      sycl::select_from_group(sg, x, (sg.get_local_linear_id() + 1) % sg.get_local_linear_range())};
          if (sg.leader()) relaxed<unsigned, memory_scope::device>(all[0]) += sum;
        });
      },
      [&] { return sycl::host_accessor(totals)[0] == std::accumulate(keys.begin(), keys.end(), 0U); });
}

// chase has each work-item follow a random cycle through one allocation.
void chase(const char *name, size_t nodes) {
  struct Node {
    Node *next;
    unsigned value;
  };
  constexpr size_t walkers = 1 << 14, steps = 128;
  std::vector<size_t> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  Node *heap = sycl::malloc_shared<Node>(nodes, q), **heads = sycl::malloc_shared<Node *>(walkers, q);
  unsigned *sums = sycl::malloc_shared<unsigned>(walkers, q);
  for (size_t i = 0; i < nodes; i++) heap[order[i]] = {&heap[order[(i + 1) % nodes]], unsigned(i)};
  for (size_t i = 0; i < walkers; i++) heads[i] = &heap[order[i * steps % nodes]];
  measure(
      name,
      [&](sycl::handler &h) {
        h.parallel_for(walkers, [=](sycl::id<1> i) {
          unsigned sum = 0, left = steps;
          for (Node *p = heads[i]; p && left > 0; p = p->next, left--) sum += p->value;
          sums[i] = sum;
        });
      },
      [&] { return sums[0] == steps * (steps - 1) / 2; });
}

int main() {
  std::vector<unsigned> keys(n);
  std::mt19937 random(1);
  for (auto &k : keys) k = random() % 100;
  sycl::buffer data(keys);
  add(keys);
  count(keys, data);
  reduce(keys, data);
  cooperate(keys, data);
  chase("chase_32KiB", 1 << 11);
  chase("chase_64MiB", 1 << 22);
}
