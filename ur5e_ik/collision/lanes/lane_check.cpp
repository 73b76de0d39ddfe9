// The kernel's entry points: batches of configurations, and motions.
//
// A motion is proven breadth first. Each lane takes the middle of a span of it, so the first block is spread over the
// whole motion, and finds most collisions. What a lane leaves unproven at the two ends of its span joins a queue.

#include "ur5e_ik/collision/lanes/block_check.hpp"

namespace {

constexpr double MAX_JOINT_VALUE = 1e4;  // rad or m; beyond it, single precision says nothing
constexpr int QUEUE_CAPACITY = 2048;     // spans
// A proof that takes more blocks than these is given up as doubtful.
constexpr int MAX_BLOCKS = 256;
constexpr int MAX_BLOCKS_PER_ROW = 4;

// Part of the line from one row to the next, in fractions of it.
struct Span {
  int row;
  float begin;
  float end;
};

// The parts of a problem's scratch memory.
struct Scratch {
  explicit Scratch(const LaneProblem& problem) {
    const size_t address = reinterpret_cast<size_t>(problem.scratch);
    const size_t to_aligned = (sizeof(Floats) - address % sizeof(Floats)) % sizeof(Floats);
    frames = reinterpret_cast<Frame*>(address + to_aligned);
    q = reinterpret_cast<Floats*>(frames + problem.arm.frame_count);
    dq = q + problem.arm.nq;
    spans = reinterpret_cast<Span*>(dq + problem.arm.nq);
  }

  static size_t size(const LaneArm* arm) {
    return sizeof(Frame) * arm->frame_count + sizeof(Floats) * (2 * arm->nq + 1) + sizeof(Span) * QUEUE_CAPACITY;
  }

  Frame* frames;
  Floats* q;   // nq
  Floats* dq;  // nq
  Span* spans;
};

class SpanQueue {
 public:
  explicit SpanQueue(Span* memory) : spans_(memory) {}

  int size() const { return pushed_ - popped_; }
  void push(const Span& span) { spans_[pushed_++ % QUEUE_CAPACITY] = span; }
  Span pop() { return spans_[popped_++ % QUEUE_CAPACITY]; }

 private:
  Span* spans_;
  unsigned pushed_ = 0;
  unsigned popped_ = 0;
};

bool are_in_range(const double* values, size_t count) {
  bool holds = true;
  for (size_t index = 0; index < count; ++index) {
    holds &= __builtin_fabs(values[index]) <= MAX_JOINT_VALUE;
  }
  return holds;
}

void prepare(const LaneProblem* problem) { place_base(problem->arm, Scratch(*problem).frames[0]); }

void check_block(const LaneProblem& problem, const Scratch& scratch, Proof& proof) {
  place_frames(problem.arm, scratch.q, scratch.dq, proof.proven, scratch.frames);
  BlockCheck(problem, scratch.frames, proof).run();
}

void check_rows(const LaneProblem* problem, const double* rows, size_t count, unsigned char* verdicts) {
  const int nq = problem->arm.nq;
  const Scratch scratch(*problem);
  for (size_t first = 0; first < count; first += LANES) {
    const int used = count - first < LANES ? count - first : LANES;
    for (int joint = 0; joint < nq; ++joint) {
      scratch.q[joint] = spread(0);
      scratch.dq[joint] = spread(0);
    }
    LaneSet in_range = 0;
    for (int lane = 0; lane < used; ++lane) {
      const double* row = rows + nq * (first + lane);
      if (are_in_range(row, nq)) {
        in_range |= 1u << lane;
        for (int joint = 0; joint < nq; ++joint) {
          scratch.q[joint][lane] = row[joint];
        }
      }
    }

    Proof proof(in_range);
    check_block(*problem, scratch, proof);
    for (int lane = 0; lane < used; ++lane) {
      const LaneSet own = 1u << lane;
      verdicts[first + lane] = proof.hit & own ? BLOCKED : proof.live & ~proof.doubtful & own ? CLEAR : DOUBTFUL;
    }
  }
}

// A span for each lane.
struct Block {
  int rows[LANES];
  float begins[LANES];
  float ends[LANES];

  void set(int lane, const Span& span) {
    rows[lane] = span.row;
    begins[lane] = span.begin;
    ends[lane] = span.end;
  }

  // Fill the first `lanes` from the queue. If it has too few spans for that, they are cut into equal pieces.
  void fill(int lanes, SpanQueue& queue) {
    int lane = 0;
    while (lane < lanes) {
      const int pieces = queue.size() >= lanes - lane ? 1 : (lanes - lane) / queue.size();
      const Span span = queue.pop();
      const float length = (span.end - span.begin) / pieces;
      for (int piece = 0; piece < pieces; ++piece) {
        set(lane++, {span.row, span.begin + length * piece, span.begin + length * (piece + 1)});
      }
      ends[lane - 1] = span.end;
    }
  }
};

// The proof of the straight lines between `count` rows of joints.
class MotionCheck {
 public:
  MotionCheck(const LaneProblem& problem, const double* rows, int count)
      : problem_(problem), rows_(rows), count_(count), scratch_(problem), queue_(scratch_.spans) {}

  Verdict run(double* blocked_at) {
    const long max_blocks = MAX_BLOCKS + long(MAX_BLOCKS_PER_ROW) * count_;
    int next_row = 0;
    Verdict verdict = CLEAR;
    for (long blocks = 0; next_row < count_ - 1 || queue_.size() > 0; ++blocks) {
      if (blocks == max_blocks || queue_.size() + 2 * LANES > QUEUE_CAPACITY) {
        return DOUBTFUL;
      }
      while (queue_.size() < LANES && next_row < count_ - 1) {
        queue_.push({next_row++, 0, 1});
      }
      // The next motion starts at this one's end, so one lane of the first block looks at the end itself.
      block_.set(LANES - 1, {count_ - 2, 1, 1});
      block_.fill(blocks == 0 ? LANES - 1 : LANES, queue_);

      const Proof proof = check_spans();
      if (proof.hit) {
        const int lane = first_lane(proof.hit);
        *blocked_at = block_.rows[lane] + 0.5 * (block_.begins[lane] + block_.ends[lane]);
        return BLOCKED;
      }
      if (proof.doubtful) {
        verdict = DOUBTFUL;  // unless a hit elsewhere settles it
      }
    }
    return verdict;
  }

 private:
  // Check the middle of each span of the block, and queue what that leaves unproven.
  Proof check_spans() {
    const Floats middles = 0.5f * (load(block_.begins) + load(block_.ends));
    const Floats half_lengths = 0.5f * (load(block_.ends) - load(block_.begins)) + EPSILON;  // so that spans overlap
    sample(middles);
    Proof proof(half_lengths);
    check_block(problem_, scratch_, proof);
    LaneSet unproven = proof.live & ~proof.doubtful & ~at_least(proof.proven, half_lengths);
    for (; unproven; unproven &= unproven - 1) {
      const int lane = first_lane(unproven);
      queue_.push({block_.rows[lane], block_.begins[lane], middles[lane] - proof.proven[lane]});
      queue_.push({block_.rows[lane], middles[lane] + proof.proven[lane], block_.ends[lane]});
    }
    return proof;
  }

  // Fill the joints and their rates, at a fraction of its row for each lane.
  void sample(Floats fractions) const {
    const int nq = problem_.arm.nq;
    for (int joint = 0; joint < nq; ++joint) {
      Floats start = spread(rows_[joint]);
      Floats step = spread(rows_[nq + joint] - rows_[joint]);
      if (count_ > 2) {
        for (int lane = 0; lane < LANES; ++lane) {
          const double* row = rows_ + size_t(nq) * block_.rows[lane];
          start[lane] = row[joint];
          step[lane] = row[nq + joint] - row[joint];
        }
      }
      scratch_.q[joint] = start + fractions * step;
      scratch_.dq[joint] = step;
    }
  }

  const LaneProblem& problem_;
  const double* rows_;
  const int count_;
  const Scratch scratch_;
  SpanQueue queue_;
  Block block_;
};

Verdict check_motion(const LaneProblem* problem, const double* rows, int count, double* blocked_at) {
  if (!are_in_range(rows, size_t(problem->arm.nq) * count)) {
    return DOUBTFUL;
  }
  return MotionCheck(*problem, rows, count).run(blocked_at);
}

}  // namespace

const CollisionKernels KERNELS(collision_kernels) = {Scratch::size, prepare, check_rows, check_motion};
