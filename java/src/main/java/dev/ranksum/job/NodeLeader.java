package dev.ranksum.job;

import dev.ranksum.job.MonitorMessage.Beat;
import dev.ranksum.job.MonitorMessage.Mail;
import dev.ranksum.job.bootstrap.Connection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Passes messages between one machine's processes and the job's monitors, so that rank 0 has a few
 * sockets for each machine and not one for each process. Routine beats go up in batches.
 */
final class NodeLeader {
  private static final int ELSEWHERE = -1;

  private final List<Integer> processes;
  private final int ranksPerProcess;
  private final int reportMillis;
  private final Map<Integer, Connection> members = new HashMap<>();
  private final List<Connection> monitors = new ArrayList<>();
  private final Map<Integer, Beat> unreported = new HashMap<>();
  private final Set<Integer> failed = new HashSet<>();
  private final Set<Integer> finished = new HashSet<>();
  private int monitorsLost;
  private int waitedMillis;

  NodeLeader(List<Integer> processes, int ranksPerProcess, int reportMillis) {
    this.processes = processes;
    this.ranksPerProcess = ranksPerProcess;
    this.reportMillis = reportMillis;
  }

  synchronized void admit(Connection member, int process) {
    members.put(process, member);
    member.listen(
        bytes -> hearMember(MonitorMessage.decode(bytes)),
        () -> hearMember(new MonitorMessage.Gone(process)));
  }

  /** Rank 0's is added first. */
  synchronized void addMonitor(Connection monitor) {
    monitors.add(monitor);
    monitor.listen(bytes -> hearMonitor(MonitorMessage.decode(bytes)), this::loseMonitor);
  }

  synchronized void hearMember(MonitorMessage message) {
    switch (message) {
      case Mail mail -> route(mail);
      case Beat beat -> {
        if (beat.asked() || (beat.hasFailure() && failed.add(beat.process()))) {
          unreported.remove(beat.process());
          report(beat);
        } else {
          unreported.put(beat.process(), beat);
        }
      }
      case MonitorMessage.Bye(int process) -> finish(process, message);
      case MonitorMessage.Gone(int process) -> finish(process, message);
      default -> report(message);
    }
  }

  private void finish(int process, MonitorMessage last) {
    if (finished.add(process)) {
      Beat beat = unreported.remove(process);
      report(new MonitorMessage.Batch(beat == null ? List.of(last) : List.of(beat, last)));
    }
  }

  private synchronized void hearMonitor(MonitorMessage message) {
    if (message instanceof Mail mail) {
      route(mail);
    } else if (message instanceof MonitorMessage.Pulse) {
      members.values().forEach(member -> member.sendIfIdle(message.encode()));
    } else {
      members.values().forEach(member -> member.send(message.encode()));
    }
  }

  private void route(Mail mail) {
    mail.split(
        rank -> members.containsKey(rank / ranksPerProcess) ? rank / ranksPerProcess : ELSEWHERE,
        (process, part) -> members.getOrDefault(process, monitors.getFirst()).send(part.encode()));
  }

  /** With no monitor left, the members must find out that nobody hears them. */
  private synchronized void loseMonitor() {
    if (++monitorsLost == monitors.size()) {
      finished.addAll(processes);
      members.values().forEach(Connection::close);
    }
  }

  /** Lets time pass. */
  synchronized void step(int millis) {
    waitedMillis += millis;
    if (waitedMillis >= reportMillis && !unreported.isEmpty()) {
      byte[] batch = new MonitorMessage.Batch(List.copyOf(unreported.values())).encode();
      monitors.forEach(monitor -> monitor.sendIfIdle(batch));
      unreported.clear();
      waitedMillis = 0;
    }
  }

  /** Tells members and monitors at once, since this process is about to exit. */
  synchronized void announce(MonitorMessage.End end) {
    report(end);
    hearMonitor(end);
  }

  synchronized boolean allFinished() {
    return finished.size() == processes.size();
  }

  private void report(MonitorMessage message) {
    byte[] bytes = message.encode();
    monitors.forEach(monitor -> monitor.send(bytes));
  }
}
