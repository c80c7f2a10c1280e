// Sends and receives between processes that share memory, for hostnccl.cpp.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "../../../../cuda/platform.cuh"

namespace ranksum {

// From one rank to another. It holds one piece, while `posted` is ahead of `taken`.
struct Mailbox {
  alignas(64) u64 posted;
  alignas(64) u64 taken;
  alignas(64) char piece[64 << 10];
};

// A send if it has `from`. Otherwise a receive, which drops the data unless it has `to`.
struct Transfer {
  Mailbox* box;
  const char* from;
  char* to;
  u64 bytes;
  u64 done = 0;

  bool step() {
    bool full = loadAcquire(&box->posted) != loadAcquire(&box->taken);
    if (full == (from != nullptr)) return false;
    u64 length = std::min<u64>(bytes - done, sizeof box->piece);
    if (from) memcpy(box->piece, from + done, length);
    if (to) memcpy(to + done, box->piece, length);
    __atomic_fetch_add(from ? &box->posted : &box->taken, 1, __ATOMIC_ACQ_REL);
    done += length;
    return true;
  }
};

// Runs all of them side by side, but those at the same end of a mailbox in their order.
inline void exchange(std::vector<Transfer>& transfers) {
  for (u32 turns = 0;; turns++) {
    std::set<std::pair<Mailbox*, bool>> busy;
    for (Transfer& transfer : transfers) {
      if (transfer.done == transfer.bytes) continue;
      if (busy.emplace(transfer.box, transfer.from).second && transfer.step()) turns = 0;
    }
    if (busy.empty()) return;
    spinPause(turns);
  }
}

}  // namespace ranksum
