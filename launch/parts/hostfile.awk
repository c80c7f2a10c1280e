# See hostfile.sh. Takes the job's size in `ranks`, the output's `form`, and the file's name in the variable FILE.

function refuse(message) {
  print "ranksum: " ENVIRON["FILE"] message > "/dev/stderr"
  refused = 1
  exit 2
}

function refuse_line(message) { refuse(", line " number ": " message) }

function count(text) {
  if (text !~ /^[0-9]+$/ || text + 0 < 1 || text + 0 > 999999)
    refuse_line("'" text "' is not a number of slots from 1 to 999999.")
  return text + 0
}

function read_line(line,    words, n, host, given, i, pair) {
  number++
  if (line ~ /\001/) refuse_line("this is not UTF-8 or ASCII text. Save the file as UTF-8.")
  sub(/(#|\/\/).*/, "", line)
  gsub(/\302\240/, " ", line)
  gsub(/[ \t]*=[ \t]*/, "=", line)
  gsub(/[ \t]*:[ \t]*/, ":", line)
  if (!(n = split(line, words, " "))) return
  host = words[1]
  if (sub(/^\^/, "", host)) {
    excluded[tolower(host)] = 1
    return
  }
  if (split(host, pair, ":") == 2) {
    host = pair[1]
    given = count(pair[2])
  }
  if (host !~ /^([A-Za-z0-9_][A-Za-z0-9_.-]*@)?[A-Za-z0-9_][A-Za-z0-9_.-]*$/ && host !~ /^\+n[0-9]+$/)
    refuse_line("'" host "' is not a host name. Write one host a line, as 'node1 slots=8'.")
  if (!(tolower(host) in place)) names[place[tolower(host)] = ++hosts] = host
  host = place[tolower(host)]
  for (i = 2; i <= n; i++) {
    split(tolower(words[i]), pair, "=")
    if (words[i] ~ /=.*=/) pair[1] = ""
    if (pair[1] ~ /^(slots|cpu|count)$/) {
      if (given) refuse_line("the slots are given twice.")
      given = count(pair[2])
    } else if (pair[1] ~ /^(max[-_](slots|cpu|count)|(slots|cpu|count)[-_]max)$/) {
      most[host] += count(pair[2])
    } else if (pair[1] == "port" && pair[2] ~ /^[0-9]+$/) {
      port[host] = " port=" pair[2]
    } else if (pair[1] ~ /^user([-_]?name)?$/ && pair[2] ~ /^[a-z0-9_][a-z0-9_.-]*$/) {
      user[host] = " username=" substr(words[i], length(pair[1]) + 2)
    } else {
      refuse_line("'" words[i] "' is not understood. Write one host a line, as 'node1 slots=8'.")
    }
  }
  open[host] = !given && !(host in slots)
  slots[host] += given ? given : 1
  line_host[++entries] = host
  line_slots[entries] = given ? given : 1
  if (given) counted[host] = 1
  if (most[host] && given > most[host]) refuse_line("slots is above max_slots.")
}

{
  if (NR == 1) sub(/^\357\273\277/, "")
  sub(/\r+$/, "")
  parts = split($0, lines, "\r")
  if (!parts) number++
  for (part = 1; part <= parts; part++) read_line(lines[part])
}

function write_entry(host, given) {
  if (!slots[host]) return
  if (form == "ranks") {
    for (given = open[host] ? slots[host] : given; given > 0 && written++ < ranks; given--)
      print names[host] port[host] user[host]
  } else if (form == "ordered" && !open[host] && !counted[host]) {
    print names[host] port[host] user[host]
  } else if (!printed[host]++) {
    print names[host] " slots=" slots[host] port[host] user[host]
  }
}

# Hosts named once with no count share the ranks that are left evenly. Open MPI would give each as
# many as it has cores, which puts a two-node job on one node.
END {
  if (refused) exit 2
  if (!hosts) refuse(" names no host.")
  for (h = 1; h <= hosts; h++) {
    name = tolower(names[h])
    sub(/^.*@/, "", name)
    if (name in excluded) slots[h] = open[h] = 0
  }
  left = ranks
  for (h = 1; h <= hosts; h++) if (open[h]) sharing++; else left -= slots[h]
  for (h = 1; h <= hosts; h++) {
    if (open[h]) {
      slots[h] = left > 0 ? int((left + sharing - 1) / sharing) : 0
      if (most[h] && slots[h] > most[h]) slots[h] = most[h]
      left -= slots[h]
      sharing--
    }
  }
  if (left > 0) refuse(" has " (ranks - left) " slots, too few for -np " ranks ".")
  for (entry = 1; entry <= entries; entry++) write_entry(line_host[entry], line_slots[entry])
}
