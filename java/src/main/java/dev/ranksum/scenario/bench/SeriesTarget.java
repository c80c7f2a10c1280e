package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.timing.Contender;

/** What a series runs on. */
record SeriesTarget(Contender contender, RotatingBuffers slots) {}
