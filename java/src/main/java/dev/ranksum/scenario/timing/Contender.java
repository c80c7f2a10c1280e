package dev.ranksum.scenario.timing;

import dev.ranksum.call.Accuracy;
import dev.ranksum.collective.Communicator;

/** A back end that is being timed, under its name on the command line. */
public record Contender(
    String name, Communicator communicator, Accuracy accuracy, Stopwatch stopwatch) {}
