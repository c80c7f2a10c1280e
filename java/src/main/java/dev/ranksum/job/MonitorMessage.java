package dev.ranksum.job;

import static java.util.stream.Collectors.groupingBy;

import dev.ranksum.data.Status;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** What travels on the bootstrap sockets. */
sealed interface MonitorMessage {
  /** From a process, several times a second. {@code asked} marks the answer to an {@link Ask}. */
  record Beat(int process, boolean asked, Status soFar, List<RankState> ranks)
      implements MonitorMessage {
    boolean hasFailure() {
      return ranks.stream().anyMatch(rank -> rank.failure().isPresent());
    }
  }

  /** From a process that has finished, so that its going is not a loss. */
  record Bye(int process) implements MonitorMessage {}

  /** From a leader, whose connection to a process has closed. */
  record Gone(int process) implements MonitorMessage {}

  /** From a leader: what its machine's processes have said, in order. */
  record Batch(List<MonitorMessage> messages) implements MonitorMessage {}

  /** From a monitor, to show that it is alive. */
  record Pulse() implements MonitorMessage {}

  /** From a monitor that is about to end the job. */
  record Ask() implements MonitorMessage {}

  /** From the monitor that ends the job, and from each process to the other monitor. */
  record End(Ending ending) implements MonitorMessage {}

  /** One rank's bytes for other ranks, such as its memory handles. */
  @SuppressWarnings("ArrayRecordComponent") // Mail is never compared.
  record Mail(int from, List<Integer> to, byte[] bytes) implements MonitorMessage {

    /** Makes one copy for each next step that {@code route} gives its recipients. */
    <T> void split(Function<Integer, T> route, BiConsumer<T, Mail> send) {
      to.stream()
          .collect(groupingBy(route))
          .forEach((next, ranks) -> send.accept(next, new Mail(from, ranks, bytes)));
    }
  }

  default byte[] encode() {
    Codec.Writer out = new Codec.Writer();
    writeTo(out);
    return out.done();
  }

  private void writeTo(Codec.Writer out) {
    switch (this) {
      case Beat beat ->
          out.number('B')
              .number(beat.process())
              .number(beat.asked() ? 1 : 0)
              .text(beat.soFar().name())
              .list(beat.ranks(), (to, state) -> state.writeTo(to));
      case Bye bye -> out.number('Y').number(bye.process());
      case Gone gone -> out.number('G').number(gone.process());
      case Batch batch -> out.number('L').list(batch.messages(), (to, one) -> one.writeTo(to));
      case Pulse _ -> out.number('P');
      case Ask _ -> out.number('A');
      case End end -> end.ending().writeTo(out.number('E'));
      case Mail mail ->
          out.number('M')
              .number(mail.from())
              .list(mail.to(), Codec.Writer::number)
              .bytes(mail.bytes());
    }
  }

  static MonitorMessage decode(byte[] bytes) {
    return read(new Codec.Reader(bytes));
  }

  private static MonitorMessage read(Codec.Reader in) {
    return switch (in.number()) {
      case 'B' ->
          new Beat(
              in.number(), in.number() == 1, Status.valueOf(in.text()), in.list(RankState::read));
      case 'Y' -> new Bye(in.number());
      case 'G' -> new Gone(in.number());
      case 'L' -> new Batch(in.list(MonitorMessage::read));
      case 'P' -> new Pulse();
      case 'A' -> new Ask();
      case 'E' -> new End(Ending.read(in));
      case 'M' -> new Mail(in.number(), in.list(Codec.Reader::number), in.bytes());
      default -> throw new IllegalArgumentException("an unknown message");
    };
  }
}
