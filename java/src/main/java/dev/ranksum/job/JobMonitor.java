package dev.ranksum.job;

import dev.ranksum.data.Status;
import dev.ranksum.job.RankState.Phase;
import dev.ranksum.job.bootstrap.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Hears from every process, through the leaders of its machine, and decides when the job must end
 * and why. Rank 0's process runs one. Another runs a deputy, which acts only when rank 0's process
 * is lost or silent.
 */
final class JobMonitor {
  /** Time for the other ranks to meet the same trouble, so that one message covers them. */
  private static final int GRACE_MILLIS = 400;

  /** How long processes have to answer, in periods between reports. */
  private static final int REPORTS_TO_ANSWER = 7;

  private final List<Place> places;
  private final int ranksPerProcess;
  private final Duration timeout;
  private final boolean deputy;
  private final List<Member> members;
  private final MonitorTree tree;
  private final int reportMillis;
  private final Map<Integer, Connection> leaders = new HashMap<>();
  private int pulseMillis;
  private Status soFar = Status.PASS;
  private int troubleMillis = -1;
  private int askedMillis = -1;
  private boolean over;

  private static final class Member {
    List<RankState> ranks = List.of();
    int silentMillis;
    boolean answered;
    boolean finished;
    boolean lost;
    boolean cutOff;
  }

  JobMonitor(List<Place> places, MonitorTree tree, Duration timeout, boolean deputy) {
    this.places = places;
    this.tree = tree;
    this.timeout = timeout;
    this.deputy = deputy;
    ranksPerProcess = places.size() / tree.processes();
    reportMillis = tree.reportMillis(timeout);
    members = Stream.generate(Member::new).limit(tree.processes()).toList();
    members.forEach(m -> m.ranks = Collections.nCopies(ranksPerProcess, RankState.UNHEARD));
  }

  synchronized void admit(Connection leader, int process) {
    leaders.put(process, leader);
    leader.listen(bytes -> hear(MonitorMessage.decode(bytes)), () -> loseLeader(process));
  }

  synchronized void hear(MonitorMessage message) {
    switch (message) {
      case MonitorMessage.Batch batch -> batch.messages().forEach(this::hear);
      case MonitorMessage.Beat beat -> note(members.get(beat.process()), beat);
      case MonitorMessage.Bye(int process) -> members.get(process).finished = true;
      case MonitorMessage.Gone(int process) -> lose(members.get(process));
      case MonitorMessage.End _ -> over = true;
      case MonitorMessage.Mail mail ->
          mail.split(rank -> tree.leadersOf(rank / ranksPerProcess).getFirst(), this::forward);
      case MonitorMessage.Pulse _, MonitorMessage.Ask _ -> {}
    }
  }

  private void forward(int leader, MonitorMessage.Mail mail) {
    Connection connection = leaders.get(leader);
    if (connection != null) {
      connection.send(mail.encode());
    }
  }

  /** Each beat comes through two leaders, so an older one may follow a newer. */
  private void note(Member member, MonitorMessage.Beat beat) {
    member.silentMillis = 0;
    soFar = soFar.worst(beat.soFar());
    if (!member.answered && (beat.hasFailure() || !hasFailed(member))) {
      member.ranks = beat.ranks();
    }
    member.answered |= beat.asked();
  }

  private static void lose(Member member) {
    member.lost = !member.finished;
  }

  private synchronized void loseLeader(int process) {
    leaders.remove(process);
    lose(members.get(process));
    if (tree.leadersOf(process).stream().noneMatch(leaders::containsKey)) {
      tree.neighboursOf(process).forEach(unheard -> members.get(unheard).cutOff = true);
    }
  }

  synchronized boolean allFinished() {
    return members.stream().allMatch(member -> member.finished);
  }

  /** Lets time pass. Gives the job's ending once, when it is known. */
  synchronized Optional<Ending> step(int millis) {
    members.forEach(member -> member.silentMillis += member.finished ? 0 : millis);
    pulseMillis += millis;
    if (pulseMillis >= reportMillis) {
      pulseMillis = 0;
      byte[] pulse = new MonitorMessage.Pulse().encode();
      leaders.values().forEach(leader -> leader.sendIfIdle(pulse));
    }
    if (over) {
      return Optional.empty();
    }
    if (askedMillis >= 0) {
      askedMillis += millis;
      over = askedMillis >= answerMillis() || all(member -> member.answered || isAbsent(member));
    } else if (troubleMillis >= 0 || isInTrouble()) {
      troubleMillis = troubleMillis < 0 ? 0 : troubleMillis + millis;
      if (troubleMillis >= GRACE_MILLIS || any(this::isAbsent) || all(JobMonitor::hasFailed)) {
        askedMillis = 0;
        announce(new MonitorMessage.Ask());
      }
    }
    return over ? Optional.of(explain()) : Optional.empty();
  }

  private int answerMillis() {
    return REPORTS_TO_ANSWER * reportMillis;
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
    return !timeout.isZero() && millis >= Math.max(timeout.toMillis(), 4L * reportMillis);
  }

  private boolean isAbsent(Member member) {
    return member.lost
        || member.finished
        || member.cutOff
        || (isPast(member.silentMillis) && member.silentMillis >= answerMillis());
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

  synchronized void announce(MonitorMessage message) {
    byte[] bytes = message.encode();
    leaders.values().forEach(leader -> leader.send(bytes));
  }

  private boolean any(Predicate<Member> test) {
    return members.stream().anyMatch(test);
  }

  private boolean all(Predicate<Member> test) {
    return members.stream().allMatch(test);
  }
}
