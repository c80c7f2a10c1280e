// The collectives that `ll` has.
#pragma once

#include "../shared.cuh"

namespace ranksum {

enum Route : u32 { kAllReduce, kAllGather, kReduceScatter, kAllToAll, kBroadcast, kReduce };
RS_CONSTANTS(Route, kAllReduce, kAllGather, kReduceScatter, kAllToAll, kBroadcast, kReduce)

RS_INLINE bool hasRoot(Route route) { return route == kBroadcast || route == kReduce; }

}  // namespace ranksum
