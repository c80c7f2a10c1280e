package dev.ranksum.scenario.timing;

/**
 * One rank's times for one run of some work.
 *
 * @param deviceMicros between two device events around the work
 * @param hostMicros what the host took to submit it
 * @param totalMicros on the host's clock, from the first submission until the stream was idle
 */
public record Lap(double deviceMicros, double hostMicros, double totalMicros) {}
