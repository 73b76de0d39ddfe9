// A solved hop, held here so that sampling it needs no Python.

#ifndef UR5E_IK__HOP_HPP_
#define UR5E_IK__HOP_HPP_

#include <vector>

#include "ur5e_ik.h"

namespace ur5e_ik
{

// The piecewise cubics of ur5e_ik.hopper.Hop, which describes the arrays.
class Hop
{
public:
  // From the number of segments, followed by the three arrays.
  explicit Hop(const std::vector<double> & numbers);

  Solution sample(double t) const;

private:
  std::vector<double> times_;
  std::vector<double> coefficients_;
  std::vector<double> contacts_;
};

}  // namespace ur5e_ik

#endif  // UR5E_IK__HOP_HPP_
