package dev.ranksum.scenario.doctor;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What {@code doctor} was asked for. A limit that is null takes its default.
 *
 * @param patience how long a link may stay silent before it counts as broken
 * @param passes how many times each link is tested
 * @param allPairs whether every two nodes meet, however many they are
 * @param retestRounds the most rounds for each kind of retest that keeps pairs apart
 * @param slowFactor how many times slower than others of its kind a link may be
 */
public record DoctorOptions(
    Duration patience,
    int passes,
    boolean allPairs,
    int retestRounds,
    @Nullable Double minBandwidthGbs,
    @Nullable Double maxLatencyUs,
    @Nullable Double slowFactor) {}
