package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.timing.Contender;
import org.jspecify.annotations.Nullable;

/** What a series runs on. */
record SeriesTarget(Contender contender, RotatingBuffers slots, @Nullable LeadInBuffers leadIn) {}
