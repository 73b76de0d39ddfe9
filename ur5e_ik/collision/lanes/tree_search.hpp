// The search of a tree of bounding volumes, whose nodes are listed depth first and have an `after`.
#pragma once

#include "ur5e_ik/collision/lanes/proof.hpp"

namespace {

// The tables' nodes have at most a dozen children, and their trees are too shallow to fill the stack.
constexpr int MAX_CHILDREN = 32;
constexpr int MAX_PENDING_NODES = 256;

// Call `visit` with each leaf below `root` that `is_near`, as all the nodes above it are, until no lane is live.
//
// All children of a node are tested before any is opened. Then the tests do not wait for each other, and there is no
// branch on their results for the processor to mispredict, which would cost more than the tests do.
template <class Node, class IsNear, class Visit>
ALWAYS_INLINE void search_tree(const Node* nodes, int root, const Proof& proof, IsNear is_near, Visit visit) {
  int pending[MAX_PENDING_NODES];
  pending[0] = root;
  int count = is_near(nodes[root]);
  while (count > 0 && proof.live) {
    const int index = pending[--count];
    const int end = nodes[index].after;
    if (end == index + 1) {
      visit(nodes[index]);
    }
    int children[MAX_CHILDREN];
    unsigned near = 0;  // bit k stands for child k
    for (int k = 0, child = index + 1; child < end; ++k, child = nodes[child].after) {
      children[k] = child;
      near |= unsigned(is_near(nodes[child])) << k;
    }
    for (; near; near &= near - 1) {
      pending[count++] = children[__builtin_ctz(near)];
    }
  }
}

}  // namespace
