package dev.ranksum.job;

import static java.util.stream.Collectors.groupingBy;

import dev.ranksum.data.Status;
import dev.ranksum.job.RankState.Phase;
import dev.ranksum.job.bootstrap.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hears from every process, and decides when the job must end and why. Rank 0's process runs one.
 * Another runs a deputy, which acts only when rank 0's process is lost or silent.
 */
final class JobMonitor {
  /** Time for the other ranks to meet the same trouble, so that one message covers them. */
  private static final int GRACE_MILLIS = 400;

  private static final int ANSWER_MILLIS = 1400;

  private final List<Place> places;
  private final int ranksPerProcess;
  private final Duration timeout;
  private final boolean deputy;
  private final List<Member> members;
  private Status soFar = Status.PASS;
  private int troubleMillis = -1;
  private int askedMillis = -1;
  private boolean over;

  private static final class Member {
    @Nullable Connection link;
    List<RankState> ranks = List.of();
    int silentMillis;
    boolean answered;
    boolean finished;
    boolean lost;
  }

  JobMonitor(List<Place> places, int ranksPerProcess, Duration timeout, boolean deputy) {
    this.places = places;
    this.ranksPerProcess = ranksPerProcess;
    this.timeout = timeout;
    this.deputy = deputy;
    members = Stream.generate(Member::new).limit(places.size() / ranksPerProcess).toList();
    members.forEach(m -> m.ranks = Collections.nCopies(ranksPerProcess, RankState.UNHEARD));
  }

  synchronized void admit(Connection link, int process) {
    members.get(process).link = link;
    link.listen(bytes -> hear(process, MonitorMessage.decode(bytes)), () -> lose(process));
  }

  void hear(int process, MonitorMessage message) {
    if (message instanceof MonitorMessage.Handles handles) {
      handles.to.stream()
          .collect(groupingBy(rank -> rank / ranksPerProcess))
          .forEach(
              (to, ranks) ->
                  tell(to, new MonitorMessage.Handles(handles.from, ranks, handles.bytes)));
    } else {
      note(members.get(process), message);
    }
  }

  private synchronized void note(Member member, MonitorMessage message) {
    member.silentMillis = 0;
    if (message instanceof MonitorMessage.Beat beat && !member.answered) {
      member.ranks = beat.ranks();
      member.answered = beat.asked();
      soFar = soFar.worst(beat.soFar());
    }
    member.finished |= message instanceof MonitorMessage.Bye;
    over |= message instanceof MonitorMessage.End;
  }

  synchronized void lose(int process) {
    Member member = members.get(process);
    member.lost = !member.finished;
  }

  /** Whether every process has connected. */
  synchronized boolean isComplete() {
    return members.stream().allMatch(member -> member.link != null);
  }

  synchronized boolean allFinished() {
    return members.stream().allMatch(member -> member.finished);
  }

  /** Lets time pass. Gives the job's ending once, when it is known. */
  Optional<Ending> step(int millis) {
    Optional<Ending> ending = Optional.empty();
    MonitorMessage message = new MonitorMessage.Pulse();
    synchronized (this) {
      members.forEach(member -> member.silentMillis += member.finished ? 0 : millis);
      if (over) {
        return ending;
      } else if (askedMillis >= 0) {
        askedMillis += millis;
        over = askedMillis >= ANSWER_MILLIS || all(member -> member.answered || isAbsent(member));
        ending = over ? Optional.of(explain()) : ending;
      } else if (troubleMillis >= 0 || isInTrouble()) {
        troubleMillis = troubleMillis < 0 ? 0 : troubleMillis + millis;
        if (troubleMillis >= GRACE_MILLIS || any(this::isAbsent) || all(JobMonitor::hasFailed)) {
          askedMillis = 0;
          message = new MonitorMessage.Ask();
        }
      }
    }
    for (int process = 0; process < members.size(); process++) {
      tell(process, message);
    }
    return ending;
  }

  /** Whether the next step should come quickly. */
  synchronized boolean isInquiring() {
    return troubleMillis >= 0;
  }

  private boolean isInTrouble() {
    Member first = members.getFirst();
    if (deputy) {
      return first.lost || isPast(first.silentMillis);
    }
    List<RankState> active =
        members.stream().filter(m -> !m.finished).flatMap(m -> m.ranks.stream()).toList();
    List<RankState> stalled = active.stream().filter(rank -> isPast(rank.idleMillis())).toList();
    // A rank may wait in a collective for as long as another is making progress.
    return any(member -> member.lost || isPast(member.silentMillis) || hasFailed(member))
        || stalled.stream().anyMatch(rank -> rank.isIn(Phase.RUNNING, Phase.AWAITING_DEVICE))
        || (stalled.size() == active.size()
            && stalled.stream().anyMatch(rank -> rank.isIn(Phase.AWAITING_RANKS)));
  }

  private boolean isPast(int millis) {
    return !timeout.isZero()
        && millis >= Math.max(timeout.toMillis(), 2 * ProcessMonitor.BEAT_MILLIS);
  }

  private boolean isAbsent(Member member) {
    return member.lost
        || member.finished
        || (isPast(member.silentMillis) && member.silentMillis >= ANSWER_MILLIS);
  }

  private static boolean hasFailed(Member member) {
    return member.ranks.stream().anyMatch(rank -> rank.failure().isPresent());
  }

  private Ending explain() {
    List<RankState> states = new ArrayList<>();
    Set<Integer> lost = new HashSet<>();
    Set<Integer> silent = new HashSet<>();
    for (Member member : members) {
      for (RankState state : member.ranks) {
        // A launcher that has signalled a process kills it soon after.
        if (member.lost && !state.failedWith(RankFailure.Kind.SIGNAL)) {
          lost.add(states.size());
        } else if (!member.answered && !member.finished && state.failure().isEmpty()) {
          silent.add(states.size());
        }
        states.add(state);
      }
    }
    return new EndingDiagnosis(places, states, lost, silent, timeout).ending().after(soFar);
  }

  /** Tells every process but {@code own}, which must outlive this call. */
  void announce(Ending ending, int own) {
    for (int process = 0; process < members.size(); process++) {
      if (process != own) {
        tell(process, new MonitorMessage.End(ending));
      }
    }
  }

  private void tell(int process, MonitorMessage message) {
    Connection link;
    synchronized (this) {
      Member member = members.get(process);
      // Pulses would fill the buffers of a process that stays stopped.
      boolean futile =
          message instanceof MonitorMessage.Pulse && member.silentMillis > ANSWER_MILLIS;
      link = futile ? null : member.link;
    }
    if (link != null) {
      link.send(message.encode());
    }
  }

  private boolean any(Predicate<Member> test) {
    return members.stream().anyMatch(test);
  }

  private boolean all(Predicate<Member> test) {
    return members.stream().allMatch(test);
  }
}
