// What every function of ur5e_ik.h shares: the checks of its arguments, and the way from an exception to last_error.

#ifndef UR5E_IK__CALLS_HPP_
#define UR5E_IK__CALLS_HPP_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ur5e_ik
{

using Error = std::runtime_error;

// Set this thread's last_error. A null `message` clears it.
void set_last_error(const char * function, const char * message) noexcept;

// What `body` returns. If it throws, that is false or 0, and last_error says why.
template<typename Body>
auto guarded(const char * function, Body body) -> decltype(body())
{
  try {
    const auto result = body();
    set_last_error(function, nullptr);  // not before, since an argument may be the last error's text
    return result;
  } catch (const std::exception & error) {
    set_last_error(function, error.what());
    return {};
  }
}

template<typename Value>
Value * not_null(Value * pointer, const char * name)
{
  if (pointer == nullptr) {
    throw Error(std::string(name) + " is a null pointer");
  }
  return pointer;
}

inline double checked_finite(double value, const char * name)
{
  if (!std::isfinite(value)) {
    throw Error(std::string(name) + " must be finite, not " + std::to_string(value));
  }
  return value;
}

// Add a caller's array to `numbers`, checked.
inline void append(std::vector<double> & numbers, const double * values, std::size_t count, const char * name)
{
  not_null(values, name);
  for (std::size_t i = 0; i < count; ++i) {
    numbers.push_back(checked_finite(values[i], name));
  }
}

// Copy as many whole characters of UTF-8 as fit into `size` bytes, with the zero that ends them.
inline void copy_text(std::string_view text, char * target, std::size_t size)
{
  const auto is_inside_character = [&](std::size_t i) {return i < text.size() && (text[i] & 0xC0) == 0x80;};
  std::size_t length = std::min(text.size(), size - 1);
  while (length > 0 && is_inside_character(length)) {
    --length;
  }
  text.copy(target, length);
  target[length] = '\0';
}

}  // namespace ur5e_ik

#endif  // UR5E_IK__CALLS_HPP_
