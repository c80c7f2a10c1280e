package dev.ranksum.job;

import dev.ranksum.data.Status;
import java.util.List;

/** What travels on the bootstrap socket. */
sealed interface MonitorMessage {
  /** From a process, several times a second. {@code asked} marks the answer to an {@link Ask}. */
  record Beat(boolean asked, Status soFar, List<RankState> ranks) implements MonitorMessage {}

  /** From a monitor, to show that it is alive. */
  record Pulse() implements MonitorMessage {}

  /** From a monitor that is about to end the job. */
  record Ask() implements MonitorMessage {}

  /** From the monitor that ends the job, and from each process to the other monitor. */
  record End(Ending ending) implements MonitorMessage {}

  /** From a process that has finished, so that its going is not a loss. */
  record Bye() implements MonitorMessage {}

  /** One rank's handles, which the first monitor passes on to the ranks they are for. */
  final class Handles implements MonitorMessage {
    final int from;
    final List<Integer> to;
    final byte[] bytes;

    Handles(int from, List<Integer> to, byte[] bytes) {
      this.from = from;
      this.to = to;
      this.bytes = bytes;
    }
  }

  default byte[] encode() {
    Codec.Writer out = new Codec.Writer();
    switch (this) {
      case Beat beat ->
          out.number('B')
              .number(beat.asked() ? 1 : 0)
              .text(beat.soFar().name())
              .list(beat.ranks(), (to, state) -> state.writeTo(to));
      case Pulse _ -> out.number('P');
      case Ask _ -> out.number('A');
      case End end -> end.ending().writeTo(out.number('E'));
      case Bye _ -> out.number('Y');
      case Handles handles ->
          out.number('H')
              .number(handles.from)
              .list(handles.to, Codec.Writer::number)
              .bytes(handles.bytes);
    }
    return out.done();
  }

  static MonitorMessage decode(byte[] bytes) {
    Codec.Reader in = new Codec.Reader(bytes);
    return switch (in.number()) {
      case 'B' -> new Beat(in.number() == 1, Status.valueOf(in.text()), in.list(RankState::read));
      case 'P' -> new Pulse();
      case 'A' -> new Ask();
      case 'E' -> new End(Ending.read(in));
      case 'Y' -> new Bye();
      case 'H' -> new Handles(in.number(), in.list(Codec.Reader::number), in.bytes());
      default -> throw new IllegalArgumentException("an unknown message");
    };
  }
}
