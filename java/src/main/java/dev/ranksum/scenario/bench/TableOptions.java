package dev.ranksum.scenario.bench;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What nccl-tests' table and JSON show.
 *
 * @param standIn whether to be one of its programs in every detail, at the cost of ranksum's extras
 * @param threads {@code -t}, which like {@code gpus} and {@code parallelInit} is only reported
 * @param cpuTime whether the time column is the host's time to submit
 * @param skippedIterations left out of the statistics of single iterations
 * @param minBandwidth what the mean bus bandwidth is held to, in GB/s
 * @param json where to write nccl-tests' JSON, if anywhere
 */
public record TableOptions(
    boolean standIn,
    int threads,
    int gpus,
    boolean parallelInit,
    boolean cpuTime,
    boolean timestamps,
    int skippedIterations,
    boolean memory,
    @Nullable Double minBandwidth,
    @Nullable Path json) {}
