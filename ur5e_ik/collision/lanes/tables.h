/* What the collision kernel reads and answers. Lengths are in m, and angles in rad. tables.pxd repeats the fields. */
#pragma once

#include <stddef.h>

#include "ur5e_ik/numerics/lanes/instruction_sets.h"

enum {
  NO_INDEX = -1,
  SEVERAL = 0, /* a frame's collision bodies are its members, and are numbered from 1 */
};

/* Shapes */

enum ShapeKind { CAPSULE, BOX, CYLINDER, HALF_SPACE, MESH };

/* Has the layout of `ObbNode` in primitives/obb_tree.pxd, so that a mesh is read where it is. */
typedef struct {
  double centre[3];
  double axes[3][3];
  double half_size[3];
  int begin; /* its elements are those from here up to `end` */
  int end;
  int second_child; /* the first is the next node; 0 for a leaf */
} MeshNode;

typedef struct {
  const MeshNode* nodes;
  const double* elements;
  int element_size; /* 9 for a triangle, or 3 for a point */
  float origin[3];  /* of its frame, in the base */
  float axes[3][3];
} LaneMesh;

/* A primitive: a core, grown by `radius`. A capsule or a cylinder lies along the last axis. So does the way out of a
   half-space, whose centre is on its plane. The core of a mesh is `mesh`, and the box here encloses it.
   The half sizes of a cylinder are its radius, the radius of its prism's edges, and half its length. */
typedef struct {
  enum ShapeKind kind;
  float centre[3];
  float axes[3][3]; /* each row is a unit axis */
  float half_size[3];
  float radius;   /* for an obstacle, with its extra margin */
  float rounding; /* bounds the error that the size of these numbers gives a distance */
  LaneMesh mesh;  /* a cylinder has one too: the prism that the arm's boxes are measured against */
} LaneShape;

/* The arm */

/* A kinematic body, as `Kinematics` has it. */
typedef struct {
  int parent;
  int coordinate;
  int is_prismatic;
  float multiplier;
  float offset;
  float origin[3]; /* in its parent, when its joint's value is zero */
  float axes[3][3];
  int is_aligned; /* whether those axes are its parent's own */
  float length;   /* of `origin` */
  int root;     /* the node about all its shapes, or NO_INDEX */
  float reach;  /* how far their cores extend from its origin */
} LaneFrame;

/* A node of a frame's tree of bounding spheres. Nodes are listed depth first. */
typedef struct {
  float centre[3];
  float radius;
  float extent; /* how far the cores below it extend from the centre */
  int after;    /* the first node that is not below it */
  int member;   /* which of its frame's collision bodies it is part of, or SEVERAL */
  int shape;    /* for a leaf; otherwise NO_INDEX */
} SphereNode;

enum OtherKind { OTHER_TABLE, OTHER_FIXED, OTHER_ARM };

/* All pairs of one frame's collision bodies with one other body. */
typedef struct {
  int frame;
  int root;       /* the lowest node that is above all those bodies */
  int first_pair; /* in `member_pairs`, from where each member has its pair or NO_INDEX; SEVERAL has 0 */
  float margin;   /* the largest of those pairs' */
  enum OtherKind other_kind;
  int other_shape; /* encloses the other body, unless that is the table */
  int other_frame; /* these three are only for a body of the arm */
  int other_root;
  int is_other_above; /* whether its frame is an ancestor of `frame` */
} LanePairs;

typedef struct {
  int nq;
  int frame_count;
  int group_count;
  const LaneFrame* frames;
  const SphereNode* nodes;
  const LaneShape* shapes; /* each in its body's frame */
  const LanePairs* groups;
  const int* member_pairs;
  const int* pair_bodies; /* for each pair of the collision model, its first body */
  const double* pair_margins;
} LaneArm;

/* The obstacles of an `ObstacleTable` */

/* A node of its tree of boxes along the base's axes. Nodes are listed depth first. */
typedef struct {
  float centre[3];
  float half_size[3];
  int after;    /* the first node that is not below it */
  int obstacle; /* for a leaf; otherwise NO_INDEX */
} BoxNode;

typedef struct {
  int node_count;
  int arm_body_count;
  const BoxNode* nodes;
  const LaneShape* shapes;
  const unsigned char* is_exempt; /* obstacles x the arm's bodies */
} LaneObstacles;

/* A check */

/* By how much less clearance one pair needs from one obstacle of the table. */
typedef struct {
  int pair;
  int obstacle;
  double amount;
} LaneAllowance;

/* All that a check reads. The clearances are those of `ContinuousCheck`. */
typedef struct {
  LaneArm arm;
  LaneObstacles obstacles;
  double padding;         /* the most clearance that any pair requires; not negative */
  const double* required; /* for each pair; NULL if all require the padding */
  const LaneAllowance* allowances;
  int allowance_count;
  double slack_fraction; /* of its clearance, which a pair may lose between samples */
  double min_slack;
  void* scratch; /* `scratch_size` bytes */
} LaneProblem;

/* The first two are 0 and 1, so that an array of them can be read as booleans. */
enum Verdict { BLOCKED, CLEAR, DOUBTFUL };

typedef struct {
  size_t (*scratch_size)(const LaneArm* arm);
  /* Call it once, when the problem has its arm and its scratch. */
  void (*prepare)(const LaneProblem* problem);
  /* Fills a `Verdict` for each of `count` rows of joints. */
  void (*check_rows)(const LaneProblem* problem, const double* rows, size_t count, unsigned char* verdicts);
  /* Checks the straight lines between `count` rows, two or more. If they are blocked, it fills where, in rows. */
  enum Verdict (*check_motion)(const LaneProblem* problem, const double* rows, int count, double* blocked_at);
} CollisionKernels;

DECLARE_KERNELS(CollisionKernels, collision_kernels)
