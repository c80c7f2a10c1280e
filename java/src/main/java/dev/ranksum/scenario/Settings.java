package dev.ranksum.scenario;

import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.job.JobSettings;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options that every command of a job takes.
 *
 * @param device auto, cuda or host
 * @param seed null for one that rank 0 draws
 * @param out null for a new directory under results/
 */
public record Settings(
    String command,
    List<String> commandLine,
    List<TypedOption> typed,
    JobSettings job,
    String device,
    boolean shareGpus,
    boolean noP2p,
    List<String> backends,
    @Nullable Path contract,
    CommunicatorOptions communicator,
    @Nullable Long seed,
    @Nullable Path out,
    boolean junit,
    boolean csv,
    @Nullable Path metrics) {}
