package dev.ranksum.scenario.locate;

import dev.ranksum.report.ReportFormat;
import dev.ranksum.scenario.jobs.JobLauncher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a search is to do.
 *
 * @param job ranksum's command and options for every job, less its nodes, seed and directory
 * @param silence how long a job may write nothing before it is ended as hung; zero for ever
 * @param parallel how many jobs may run at once
 * @param slowLimit how many times the usual time is still not slow
 * @param risk the chance that is allowed of naming a node by luck
 * @param budget after which no further round of retests starts
 * @param mostDrained how many nodes may be drained; null if none is to be
 */
public record LocateOptions(
    Fleet fleet,
    JobLauncher launcher,
    List<String> job,
    List<String> backends,
    @Nullable Long seed,
    Duration silence,
    int parallel,
    double slowLimit,
    double risk,
    Duration budget,
    @Nullable Integer mostDrained,
    @Nullable Path out,
    boolean resume,
    List<String> commandLine,
    Set<ReportFormat> forms,
    @Nullable Path metrics) {}
