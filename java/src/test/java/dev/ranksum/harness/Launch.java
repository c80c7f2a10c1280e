package dev.ranksum.harness;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.OperatingSystemMXBean;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs the real launcher for a test.
 *
 * <p>A ranksum job gets {@code --device} (from {@code RANKSUM_TEST_DEVICE}, default {@code host})
 * and a temporary {@code --out}, unless the test gives its own. A test's own main class gets its
 * arguments unchanged, and finds the device in {@link Installation#device()}.
 */
public final class Launch {
  private static final Set<String> WITHOUT_DEVICE = Set.of("plan", "report", "compare", "nightly");

  private final List<String> prefix = new ArrayList<>();
  private final List<String> launcherOptions = new ArrayList<>();
  private final Map<String, String> environment = new LinkedHashMap<>();
  private Path program = Installation.launcher();
  private Path directory = Scratch.directory();
  private Duration timeout = Duration.ofMinutes(3);
  private boolean commonOptions = true;

  private Launch() {
    environment.put("RANKSUM_TEST_DEVICE", Installation.device());
    // Short jobs end before the optimizing compiler has repaid its processor time.
    environment.put("RANKSUM_JAVA_OPTS", "-ea -XX:TieredStopAtLevel=1");
  }

  /** A job of {@code count} ranks, started with {@code -np}. */
  public static Launch ranks(int count) {
    return new Launch().launcherOptions("-np", Integer.toString(count));
  }

  /** One JVM and no mpirun. */
  public static Launch direct() {
    return new Launch();
  }

  /** The launcher as the last word of another command, such as {@code mpirun -np 2}. */
  public static Launch under(String... command) {
    Launch launch = new Launch();
    launch.prefix.addAll(List.of(command));
    return launch.env("OMPI_ALLOW_RUN_AS_ROOT", "1").env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  }

  /**
   * A {@code --timeout} for a job that is meant to hang: short, yet long enough for each step of
   * its start-up under the machine's present load, and beside another test's ranks.
   */
  public static int shortTimeoutSeconds() {
    OperatingSystemMXBean machine = ManagementFactory.getOperatingSystemMXBean();
    double busy = machine.getSystemLoadAverage() / machine.getAvailableProcessors();
    return (int) Math.ceil(Math.max(6, 1.5 * busy));
  }

  /** Runs another program of the launch directory in place of the launcher. */
  public Launch program(String path) {
    program = Installation.launcher().resolveSibling(path);
    return this;
  }

  public Launch env(String name, String value) {
    environment.put(name, value);
    return this;
  }

  /** Runs a test's main class as the ranks, with no options added. */
  public Launch main(Class<?> mainClass) {
    commonOptions = false;
    return env("RANKSUM_MAIN", mainClass.getName()).env("RANKSUM_CLASSPATH", testClasspath());
  }

  /** Says whether to add {@code --device} and {@code --out}; call it after {@link #main}. */
  public Launch commonOptions(boolean add) {
    commonOptions = add;
    return this;
  }

  /** Adds options of the launcher itself, such as {@code --hostfile}. */
  public Launch launcherOptions(String... options) {
    launcherOptions.addAll(List.of(options));
    return this;
  }

  public Launch mpirunArgs(String... args) {
    for (String arg : args) {
      launcherOptions("--mpirun-arg", arg);
    }
    return this;
  }

  /** Sets the working directory, which is otherwise a temporary one. */
  public Launch in(Path workingDirectory) {
    directory = workingDirectory;
    return this;
  }

  /** Sets how long a stuck job may hold up the tests. */
  public Launch timeout(Duration limit) {
    timeout = limit;
    return this;
  }

  public Outcome run(String... args) {
    return start(args).finish();
  }

  /** Starts the job and returns at once, for tests that signal it or its ranks. */
  public Running start(String... args) {
    List<String> command = new ArrayList<>(prefix);
    command.add(program.toString());
    command.addAll(launcherOptions);
    command.addAll(List.of(args));
    if (commonOptions && args.length > 0 && isJob(args[0])) {
      addUnlessGiven(command, "--device", Installation.device());
      addUnlessGiven(command, "--out", Scratch.directory().resolve("out").toString());
    }
    int out = command.lastIndexOf("--out") + 1;
    boolean hasOut = out > 0 && out < command.size();
    Path results = hasOut ? directory.resolve(command.get(out)) : directory;
    return Running.start(command, environment, directory, results, timeout);
  }

  private static boolean isJob(String command) {
    return !command.startsWith("-") && !WITHOUT_DEVICE.contains(command);
  }

  private static void addUnlessGiven(List<String> command, String option, String value) {
    if (command.stream().noneMatch(arg -> arg.equals(option) || arg.startsWith(option + "="))) {
      command.addAll(List.of(option, value));
    }
  }

  private static String testClasspath() {
    List<String> entries = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      entries.add(Path.of(entry).toAbsolutePath().toString());
    }
    return String.join(File.pathSeparator, entries);
  }
}
