package dev.ranksum.scenario.sweep;

import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Profile;
import java.util.List;
import java.util.Optional;

/**
 * What the user asked of a sweep.
 *
 * @param cases run first
 * @param profile run next, if there is one
 * @param arguments the options that select the same cases again, but for the soak's length
 */
public record SweepOptions(
    Optional<Profile> profile,
    List<Case> cases,
    List<String> arguments,
    boolean failFast,
    boolean resume) {}
