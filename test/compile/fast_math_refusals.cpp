// What must not compile under -ffast-math, and must with -fno-finite-math-only after it.

// error: online_softmax, attention: they need infinities
#include <wavemma/attention.hpp>
