package dev.ranksum.scenario.sweep;

import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.matrix.Profile;
import java.util.List;

/**
 * What the user asked of a sweep.
 *
 * @param cases run in place of the profile, if there are any
 * @param arguments the options that select the same cases again, but for the soak's length
 */
public record SweepOptions(
    Profile profile, List<Case> cases, List<String> arguments, boolean failFast, boolean resume) {}
