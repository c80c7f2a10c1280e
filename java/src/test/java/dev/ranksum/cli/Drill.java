package dev.ranksum.cli;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Running;
import dev.ranksum.job.Exit;
import dev.ranksum.job.RanksContract;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command that misbehaves on request, inside the real frame. */
@Command(name = "drill")
public final class Drill extends JobCommand {
  /** What the last rank does, after a first case has ended. */
  enum Act {
    CONTRACT,
    LOOP,
    STALL,
    THROW_WHILE_OPEN,
    BUG_WHILE_OPEN,
    OUT_OF_STEP,
    HIDE_WRONG
  }

  public static final String LOOPING = "looping";
  static final String STOP_FILE = "stop";

  @Parameters Act act = Act.CONTRACT;

  @Option(names = "--wrong-first")
  boolean wrongFirst;

  public static void main(String[] arguments) {
    int exitCode = new Invocation(Main.commandLine(List.of(Drill.class))).run(arguments);
    Exit.tellLauncher(exitCode);
    System.exit(exitCode);
  }

  /** Starts the job with these words after the command's name. */
  public static Running start(Launch launch, String... arguments) {
    List<String> words = new ArrayList<>(List.of("drill"));
    words.addAll(List.of(arguments));
    return launch.main(Drill.class).commonOptions(true).start(words.toArray(String[]::new));
  }

  @Override
  Scenario scenario() {
    return session -> {
      String backend = session.backends().getFirst().name();
      CaseResult.Builder first = CaseResult.of(backend).name("first").status(Status.PASS);
      if (wrongFirst) {
        first.failure(Status.WRONG, Failure.of("planted", "planted", null));
      }
      session.results().add(first.build());
      session.enter(backend, "second");
      perform(session, session.ranks().rank() == session.ranks().size() - 1);
      session.results().add(CaseResult.of(backend).name("second").status(Status.PASS).build());
    };
  }

  private void perform(Session session, boolean last) {
    switch (act) {
      case CONTRACT -> RanksContract.check(session.ranks(), common.gpusPerProcess == 1);
      case LOOP -> loop(session);
      case STALL -> reduceWhile(session, () -> !last || stall());
      case THROW_WHILE_OPEN ->
          throwWhileOpen(session, last, () -> RanksumException.unfit("no memory", "Buy some"));
      case BUG_WHILE_OPEN ->
          throwWhileOpen(session, last, () -> new IllegalStateException("a planted bug"));
      case OUT_OF_STEP -> {
        if (last) {
          session.ranks().barrier();
        }
      }
      case HIDE_WRONG -> {
        if (last) {
          session.results().add(CaseResult.named("hidden").checked(1, 1).build());
        }
      }
    }
  }

  private static void loop(Session session) {
    Path stop = session.outDirectory().resolve(STOP_FILE);
    boolean[] announced = {false};
    reduceWhile(
        session,
        () -> {
          LockSupport.parkNanos(20_000_000);
          boolean stopping = session.gather(Files.exists(stop)).getFirst();
          if (!announced[0]) {
            session.out().println(LOOPING);
            announced[0] = true;
          }
          return !stopping;
        });
  }

  private static boolean stall() {
    while (!Thread.interrupted()) {
      LockSupport.parkNanos(Long.MAX_VALUE);
    }
    return false;
  }

  private static void reduceWhile(Session session, BooleanSupplier again) {
    try (Communicator communicator =
            session
                .backends()
                .getFirst()
                .open(session.ranks(), session.device(), session.communicatorOptions());
        Stream stream = session.device().createStream();
        Buffer buffer = session.device().allocate(Integer.BYTES)) {
      long at = buffer.address();
      while (again.getAsBoolean()) {
        communicator.allReduce(at, at, 1, ElementType.INT32, ReduceOp.MAX, stream);
        session.await(stream, communicator);
      }
    }
  }

  private interface Collective extends AutoCloseable {
    @Override
    void close();
  }

  /** The others wait on their devices, so nothing answers the barrier in the last rank's close. */
  private static void throwWhileOpen(
      Session session, boolean last, Supplier<RuntimeException> problem) {
    Collective resource =
        new Collective() {
          @Override
          public void close() {
            session.ranks().barrier();
          }
        };
    try (resource) {
      if (last) {
        throw problem.get();
      }
      Stream stream = session.device().createStream();
      stream.hostCall(Drill::stall);
      session.await(stream);
    }
  }
}
