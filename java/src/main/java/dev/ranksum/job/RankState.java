package dev.ranksum.job;

import java.util.List;
import java.util.Optional;

/**
 * Where a rank is, as its process tells the monitor.
 *
 * @param peer the rank for whose message it waits, or -1
 * @param idleMillis the time since it last made progress
 * @param notes what its back ends and its stack say; empty unless the monitor has asked
 */
record RankState(
    String activity,
    Phase phase,
    int peer,
    int idleMillis,
    List<String> notes,
    Optional<RankFailure> failure) {

  static final RankState UNHEARD =
      new RankState("start-up", Phase.RUNNING, -1, 0, List.of(), Optional.empty());

  enum Phase {
    RUNNING,
    /** In a user's own code, which may take as long as it likes while nobody waits for it. */
    AWAY,
    AWAITING_DEVICE,
    AWAITING_RANKS
  }

  boolean isIn(Phase... phases) {
    return List.of(phases).contains(phase);
  }

  boolean failedWith(RankFailure.Kind kind) {
    return failure.isPresent() && failure.get().kind() == kind;
  }

  void writeTo(Codec.Writer out) {
    out.text(activity).text(phase.name()).number(peer).number(idleMillis);
    out.list(notes, Codec.Writer::text);
    out.list(failure.stream().toList(), (to, one) -> one.writeTo(to));
  }

  static RankState read(Codec.Reader in) {
    return new RankState(
        in.text(),
        Phase.valueOf(in.text()),
        in.number(),
        in.number(),
        in.list(Codec.Reader::text),
        in.list(RankFailure::read).stream().findFirst());
  }
}
