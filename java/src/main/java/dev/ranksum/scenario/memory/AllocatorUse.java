package dev.ranksum.scenario.memory;

import java.util.Map;

/** One rank's figures from the back end's own allocator, by name; most back ends have none. */
record AllocatorUse(Map<String, Long> bytes) {}
