// A second count of a shard of the cube, which shares no code or table with the package.
//
// It reads m = n + 1 and then points of {-1, 1}^m. It prints the number of threshold functions whose
// sorted weights make those points positive, as its quotient and remainder by 10^18, and then the
// shard's part of the count for n - 1 inputs.
//
// Unlike the package, it works on the weights themselves. It keeps one vertex and its edges, tests
// both sides of a point by the dual simplex method with no objective, settles other points by
// dominance, and reads each function's symmetries from its Chow parameters.
#include <algorithm>
#include <array>
#include <bitset>
#include <cassert>
#include <cstdint>
#include <iostream>
#include <vector>

constexpr int MAX_M = 11, HALF = 1 << (MAX_M - 1);
using Vector = std::array<int, 16>;
using Points = std::bitset<HALF>;  // Of the points with x_1 = 1. The others are their negatives.

struct Constraint { Vector normal; int bound; };  // normal . w >= bound
struct Side { Constraint constraint; Points settled, positive; };
struct Basis { Vector vertex{}; std::array<Vector, MAX_M> edges{}; Vector tight{}; int scale = 1; };

int m;
std::vector<std::array<Side, 2>> sides;
std::vector<int> order;
std::vector<Constraint> held;
std::array<Points, MAX_M> ones;
uint64_t low_total, high_total, idle_total;  // The total is high * 10^18 + low.
constexpr uint64_t BASE = 1000000000000000000;

int dot(const Vector& a, const Vector& b) {
  int sum = 0;
#pragma GCC unroll 1  // Left as loops, this one and the next become vector instructions.
  for (int i = 0; i < 16; i++) sum += a[i] * b[i];
  return sum;
}

// Entries are minors below 2^20, so the doubles are exact, and so is a quotient that is whole.
void eliminate(Vector& own, double pivot, const Vector edge, double slope, double scale) {
#pragma GCC unroll 1
  for (int i = 0; i < 16; i++) own[i] = (own[i] * pivot - edge[i] * slope) / scale;
}

// Move to a vertex that meets the constraints, of which only the last may be violated now.
bool restore(Basis& basis) {
  for (size_t k = held.size() - 1, pivots = 0; k < held.size();) {
    int slack = dot(held[k].normal, basis.vertex) - held[k].bound * basis.scale, best = -1;
    if (slack >= 0) { k++; continue; }
    Vector slopes;
    for (int j = 0; j < m; j++) {
      slopes[j] = dot(held[k].normal, basis.edges[j]);
      if (slopes[j] <= 0) continue;
      const bool by_bland = pivots > 30;  // Steep edges are quicker, but might cycle.
      if (best < 0 || (by_bland ? basis.tight[j] < basis.tight[best] : slopes[j] > slopes[best]))
        best = j;
    }
    if (best < 0) return false;
    const Vector edge = basis.edges[best];
    for (int j = 0; j < m; j++)
      if (j != best) eliminate(basis.edges[j], slopes[best], edge, slopes[j], basis.scale);
    eliminate(basis.vertex, slopes[best], edge, slack, basis.scale);
    basis.scale = slopes[best], basis.tight[best] = k, k = 0, pivots++;
  }
  return true;
}

// The number of signed rearrangements of the first `size` entries of a sorted vector.
uint64_t orbit(const Vector& chow, int size) {
  uint64_t result = 1;
  for (int i = 0, run = 0; i < size; i++) {
    run = i && chow[i] == chow[i - 1] ? run + 1 : 1;
    result = result * (i + 1) / run * (chow[i] ? 2 : 1);
  }
  return result;
}

void tally(const Points& positive) {
  Vector chow{};
  const int size = sides.size(), positives = positive.count();
  for (int i = 0; i < m; i++)
    chow[i] = 4 * (positive & ones[i]).count() - 2 * positives - (i ? 0 : size);
  low_total += orbit(chow, m);
  if (low_total >= BASE) low_total -= BASE, high_total++;
  if (!chow[m - 1]) idle_total += orbit(chow, m - 1);
}

void walk(const Basis& basis, const Points& settled, const Points& positive, size_t next) {
  while (next < order.size() && settled[order[next]]) next++;
  if (next == order.size()) return tally(positive);
  for (const Side& side : sides[order[next]]) {
    Basis moved = basis;
    held.push_back(side.constraint);
    if (restore(moved)) walk(moved, settled | side.settled, positive | side.positive, next);
    held.pop_back();
  }
}

Vector point(int index, int sign) {
  Vector x{};
  for (int i = 0; i < m; i++) x[i] = i && index >> (i - 1) & 1 ? -sign : sign;
  return x;
}

// Whether w . a >= w . b for all sorted weights w.
bool dominates(const Vector& a, const Vector& b) {
  for (int i = 0, excess = 0; i < m; i++)
    if ((excess += a[i] - b[i]) < 0) return false;
  return true;
}

int main() {
  std::cin >> m;
  assert(2 <= m && m <= MAX_M);
  sides.resize(1 << (m - 1));
  Points settled, positive;
  for (size_t p = 0; p < sides.size(); p++) {
    for (int i = 0; i < m; i++) ones[i][p] = point(p, 1)[i] > 0;
    settled[p] = positive[p] = dominates(point(p, 1), Vector{});
    for (int s : {0, 1}) {
      Side& side = sides[p][s];
      side.constraint = {point(p, 2 * s - 1), 1};
      for (size_t q = 0; q < sides.size(); q++) {
        side.positive[q] = dominates(point(q, 1), side.constraint.normal);
        side.settled[q] = side.positive[q] || dominates(point(q, -1), side.constraint.normal);
      }
    }
  }
  Basis basis;
  for (int j = 0; j < m; j++) {  // w_j >= w_(j+1), where w_(m+1) is 0.
    held.push_back({});
    held[j].normal[j] = 1, basis.tight[j] = j;
    if (j + 1 < m) held[j].normal[j + 1] = -1;
    std::fill_n(basis.edges[j].begin(), j + 1, 1);
  }
  for (int first; std::cin >> first;) {
    int index = 0;
    for (int i = 1, x; i < m && std::cin >> x; i++) index |= (x != first) << (i - 1);
    const Side& side = sides[index][first > 0];
    held.push_back(side.constraint);
    settled |= side.settled, positive |= side.positive;
    if (!restore(basis)) return std::cout << "0 0 0\n", 0;
  }
  auto reach = [&](int p) {
    return (sides[p][0].settled & ~settled).count() * (sides[p][1].settled & ~settled).count();
  };
  for (size_t p = 0; p < sides.size(); p++)
    if (!settled[p]) order.push_back(p);
  std::stable_sort(order.begin(), order.end(), [&](int p, int q) { return reach(p) > reach(q); });
  walk(basis, settled, positive, 0);
  std::cout << high_total << ' ' << low_total << ' ' << idle_total << '\n';
}
