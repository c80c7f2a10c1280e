package dev.ranksum.plan.format;

import dev.ranksum.plan.Plan;

/** A plan, and the hash of the very bytes that it was read from. */
public record PlanFile(Plan plan, String sha256) {}
